"""A secret for the tests, and tokens under it."""

from idwell.public import Secrets, Tokens

SECRET = "59d73c65c11bfb1224c4d4883df514dc9158f7405050ce482da170eef449169a"


def tokens(prefix: str) -> Tokens:
    return Tokens(Secrets(SECRET), prefix)


def mistyped(token: str) -> str:
    return token[:-1] + ("1" if token.endswith("0") else "0")
