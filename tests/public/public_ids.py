"""Public IDs as docs/public.md states them, with none of idwell's code. An ID is its type and its value."""

import hmac

import ff1

ALPHABET = "0123456789abcdefghjkmnpqrstvwxyz"
# Each type's tag, bits and digits.
TYPES = {"integer": (1, 64, 20), "objectid": (2, 96, 27), "uuid": (3, 128, 33), "ulid": (4, 128, 33)}


def key(secret: bytes, form: str, prefix: str) -> bytes:
    return hmac.digest(secret, f"idwell 1 {form} {prefix}".encode("ascii"), "sha256")


def seal(secret: bytes, prefix: str, number: int, length: int) -> str:
    digits = ff1.encrypt(key(secret, "token", prefix), 32, ff1.digits_of(number, 32, length))
    return prefix + "_" + "".join(ALPHABET[digit] for digit in digits)


def hide_token(secret: bytes, prefix: str, type_: str, value: int) -> str:
    tag, bits, length = TYPES[type_]
    return seal(secret, prefix, tag * 2**bits + value, length)


def reveal_token(secrets: list[bytes], prefix: str, token: str) -> tuple[str, int] | None:
    text = token[len(prefix) + 1 :]
    types = {name: row for name, row in TYPES.items() if row[2] == len(text)}
    if not (token.startswith(prefix + "_") and types and set(text) <= set(ALPHABET)):
        return None
    for secret in secrets:
        number = ff1.number(ff1.decrypt(key(secret, "token", prefix), 32, [ALPHABET.index(c) for c in text]), 32)
        for name, (tag, bits, _) in types.items():
            if number // 2**bits == tag:
                return name, number % 2**bits
    return None


def shape(secret: bytes, prefix: str, bits: int, value: int, *, reveal: bool = False) -> int:
    work = ff1.decrypt if reveal else ff1.encrypt
    return ff1.number(work(key(secret, "shape", prefix), 2, ff1.digits_of(value, 2, bits)), 2)


def shape_uuid(secret: bytes, prefix: str, value: int, version: int, *, reveal: bool = False) -> int:
    """`version` is that of the result."""
    whole = f"{value:0128b}"
    free = int(whole[:48] + whole[52:64] + whole[66:], 2)
    out = f"{shape(secret, prefix, 122, free, reveal=reveal):0122b}"
    return int(f"{out[:48]}{version:04b}{out[48:60]}10{out[60:]}", 2)
