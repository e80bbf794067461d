"""How an ID crosses to a client and back: as decimal text, or as a public ID."""

import re
from typing import Any

from idwell._errors import InvalidId
from idwell.public import Tokens

# The largest values of a BIGINT column, and of a double that no other integer rounds to.
_MAX_ID = 2**63 - 1
_MAX_EXACT = 2**53 - 1
_DECIMAL = "(?:0|[1-9][0-9]{0,18})"


class Wire:
    """Writes IDs as text, and reads what a client sends back. Each refusal is an `InvalidId`."""

    def __init__(self, tokens: Tokens | None) -> None:
        check_tokens(tokens)
        self.tokens = tokens
        self.pattern = _DECIMAL if tokens is None else f"{tokens.prefix}_[0-9a-z]+"

    def write(self, id: Any) -> str:  # noqa: ANN401
        """The text of an ID that the program holds. Django keeps a key that was assigned as a string, so that is one too."""
        refuse_float(id)
        if self.tokens is None:
            return str(self.read(id) if isinstance(id, str) else _integer(id))
        try:
            return self.tokens.hide(id)
        except TypeError as error:
            raise InvalidId(str(error)) from None

    def read(self, sent: object) -> Any:  # noqa: ANN401
        """The ID that a client sent."""
        if self.tokens is not None:
            if not isinstance(sent, str):
                raise InvalidId(f"expected a string that begins with {self.tokens.prefix}_, not {_type(sent)}")
            return self.tokens.reveal(sent)
        if isinstance(sent, str):
            if not re.fullmatch(_DECIMAL, sent):
                raise InvalidId("an ID has 1 to 19 decimal digits, with no sign, space or leading zero")
            return _integer(int(sent))
        refuse_float(sent)
        if isinstance(sent, int) and sent > _MAX_EXACT:
            raise InvalidId("a number of 2^53 or more may have been rounded on its way; send the ID as a string")
        return _integer(sent)


def check_tokens(tokens: object) -> None:
    # The value is not shown, since a likely mistake is to pass the secret itself.
    if tokens is not None and not isinstance(tokens, Tokens):
        raise TypeError(f"tokens must be an idwell.public.Tokens, not {_type(tokens)}")


def refuse_float(value: object) -> None:
    if isinstance(value, float):
        raise InvalidId("a float is no ID, since it may have lost digits; keep the ID as an integer or a string")


def _integer(value: object) -> int:
    if not isinstance(value, int) or isinstance(value, bool):
        raise InvalidId(f"expected an integer ID, not {_type(value)}")
    if not 0 <= value <= _MAX_ID:
        raise InvalidId("an ID must be from 0 to 2^63 - 1")
    return value


def _type(value: object) -> str:
    return type(value).__name__
