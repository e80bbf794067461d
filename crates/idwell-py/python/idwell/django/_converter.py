"""IDs in URLs."""

from idwell._wire import Wire
from idwell.public import Tokens


def id_converter(tokens: Tokens | None = None) -> type:
    """A class for `django.urls.register_converter`. The view gets the ID, and the URL has its token or its digits.

    Text that is no such ID does not match, so it ends in a 404.
    """
    wire = Wire(tokens)

    class IdConverter:
        regex = wire.pattern

        def to_python(self, text: str) -> object:
            return wire.read(text)

        def to_url(self, id: object) -> str:
            return wire.write(wire.read(id) if isinstance(id, str) else id)

    return IdConverter
