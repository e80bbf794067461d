"""An annotation for Pydantic 2 that sends IDs as strings or as public IDs, and reads them back."""

from typing import Any, final

from pydantic import GetCoreSchemaHandler, GetJsonSchemaHandler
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

        def validate(value: object, info: core_schema.ValidationInfo) -> object:
            if self._is_trusted and info.mode == "python" and not isinstance(value, str):
                value = wire.write(value)
            id = wire.read(value)
            if not isinstance(id, source):
                raise InvalidId(f"the ID is of another kind than {source.__name__}")
            return id

        as_text = core_schema.plain_serializer_function_ser_schema(wire.write, when_used="json")
        return core_schema.with_info_plain_validator_function(validate, serialization=as_text)

    def __get_pydantic_json_schema__(self, schema: object, handler: GetJsonSchemaHandler) -> dict[str, Any]:
        return {"type": "string", "pattern": f"^{self._wire.pattern}$"}
