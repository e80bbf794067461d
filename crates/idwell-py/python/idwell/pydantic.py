"""An annotation for Pydantic 2 that sends IDs as strings or as public IDs, and reads them back."""

from collections.abc import Callable
from numbers import Integral
from typing import Any, final
from uuid import UUID

from pydantic import GetCoreSchemaHandler, GetJsonSchemaHandler, ValidationError
from pydantic_core import core_schema

from idwell import InvalidId
from idwell._wire import Wire
from idwell.public import Tokens

__all__ = ["AsText"]


@final
class AsText:
    """For `Annotated[int, AsText()]`: the model holds the ID, and its JSON has decimal text, or a token of `tokens`.

    Input is taken to come from a client, even in Python mode, since web frameworks parse the JSON before Pydantic sees
    it. With `trusted`, Python mode also takes the ID itself: use that for models that you fill from your own rows.
    """

    def __init__(self, tokens: Tokens | None = None, *, trusted: bool = False) -> None:
        self._wire = Wire(tokens)
        self._is_trusted = trusted

    def __get_pydantic_core_schema__(self, source: object, handler: GetCoreSchemaHandler) -> core_schema.CoreSchema:
        wire = self._wire
        if not isinstance(source, type) or (source is not int and wire.tokens is None):
            raise TypeError(f"AsText annotates int, or with tokens the class of any ID that they hide, not {source}")

        def validate(value: object, check: Callable[[object], object], info: core_schema.ValidationInfo) -> object:
            if self._is_trusted and info.mode == "python" and not isinstance(value, str):
                value = wire.write(value)
            id = wire.read(value)
            if not isinstance(id, source):
                raise InvalidId(f"the ID is of another kind than {source.__name__}")
            try:
                return check(id)
            except ValidationError as error:
                # Pydantic's own error has the revealed ID as its input.
                raise InvalidId(error.errors()[0]["msg"]) from None

        def write(id: object) -> str:
            # In a union with str, a client's own digits would come back as the token of that ID.
            if not isinstance(id, Integral if source is int else source):
                raise InvalidId(f"expected {source.__name__}, not {type(id).__name__}")
            return wire.write(id)

        # This has the constraints and validators that come before AsText. Pydantic has no schema for the other types.
        inner = handler(source if source in (int, UUID) else Any)
        as_text = core_schema.plain_serializer_function_ser_schema(write, when_used="json")
        return core_schema.with_info_wrap_validator_function(validate, inner, serialization=as_text)

    def __get_pydantic_json_schema__(self, schema: object, handler: GetJsonSchemaHandler) -> dict[str, Any]:
        return {"type": "string", "pattern": f"^{self._wire.pattern}$"}
