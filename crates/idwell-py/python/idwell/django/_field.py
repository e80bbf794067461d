# mypy: allow-subclassing-any, disable-error-code="import-untyped"
"""The model field."""

from typing import Any

from django.core.exceptions import ValidationError
from django.db import models

from idwell import InvalidId, Pool
from idwell._wire import check_tokens, refuse_float
from idwell.public import Tokens


def _no_id_yet() -> None:
    """A key's default. Before 5.2, Django takes a plain None for no default at all."""


class PoolField(models.BigIntegerField):
    """A BIGINT column that takes an ID from `pool` when its row is first saved, unless it has one.

    Until then the value is None, so checks, migrations and unsaved instances need no store. With `tokens`,
    `idwell.django.rest.IdModelSerializer` shows this field, and each relation to it, as a public ID.
    """

    description = "ID from an idwell pool"

    def __init__(self, pool: Pool, *, tokens: Tokens | None = None, **options: Any) -> None:  # noqa: ANN401
        if not isinstance(pool, Pool):
            raise TypeError(f"PoolField takes a pool from idwell.pool(name), not {type(pool).__name__}")
        if "default" in options or "db_default" in options:
            raise TypeError("PoolField takes no default: each new row gets an ID from the pool")
        check_tokens(tokens)
        self.pool = pool
        self.tokens = tokens
        # With some default, Django inserts a new row without trying an UPDATE first, and makemigrations does not ask
        # for one value to give to all the rows of a table. It would ask about a function on a new unique field.
        default = _no_id_yet if options.get("primary_key") else None
        super().__init__(default=default, **{"blank": True, "editable": False, **options})

    def deconstruct(self) -> tuple[str, str, list[Any], dict[str, Any]]:
        name, path, _, options = super().deconstruct()
        del options["default"]
        options.pop("blank", None)
        options.pop("editable", None)
        if not self.blank:
            options["blank"] = False
        if self.editable:
            options["editable"] = True
        return name, path, [], {"pool": self.pool, **options}

    def get_pk_value_on_save(self, instance: models.Model) -> int:
        id = self.pool()
        # Django would save a copy (`pk = None`) with an UPDATE first, over any row that has this ID.
        instance._state.adding = True
        return id

    def save_form_data(self, instance: models.Model, data: object) -> None:
        # An empty box must not take a row's ID away.
        if data is not None:
            super().save_form_data(instance, data)

    def pre_save(self, model_instance: models.Model, add: bool) -> object:
        if getattr(model_instance, self.attname) is None:
            if not add:
                # The row may have an ID that this instance does not know of, and keeps it.
                return models.F(self.name)
            setattr(model_instance, self.attname, self.pool())
        return super().pre_save(model_instance, add)

    def get_prep_value(self, value: object) -> object:
        refuse_float(value)
        return super().get_prep_value(value)

    def to_python(self, value: object) -> object:
        try:
            refuse_float(value)
        except InvalidId as error:
            raise ValidationError(str(error), code="invalid") from None
        return super().to_python(value)
