# mypy: allow-subclassing-any, disable-error-code="import-untyped"
# ruff: noqa: ANN401
"""Serializers for Django REST framework that send IDs as strings or as public IDs, and read them back."""

from typing import Any

from django.core.exceptions import ImproperlyConfigured, ObjectDoesNotExist, ValidationError
from django.db.models import Model
from rest_framework import serializers

from idwell import InvalidId
from idwell._wire import Wire
from idwell.django import PoolField
from idwell.public import Tokens

__all__ = ["IdField", "IdModelSerializer", "IdRelatedField"]


class _WithWire:
    def __init__(self, *, tokens: Tokens | None = None, **options: Any) -> None:
        self._wire = Wire(tokens)
        super().__init__(**options)

    def _read(self, sent: object) -> object:
        try:
            return self._wire.read(sent)
        except InvalidId as error:
            raise serializers.ValidationError(str(error), code="invalid") from None


class _WithLabel(serializers.RelatedField):
    def display_value(self, instance: Model) -> object:
        # The browsable API labels each choice with str(), which by default shows the key.
        if type(instance).__str__ is Model.__str__:
            return self.to_representation(instance)
        return super().display_value(instance)


class _Hyperlink(_WithLabel, serializers.HyperlinkedRelatedField):
    pass


class _Slug(_WithLabel, serializers.SlugRelatedField):
    pass


class IdField(_WithWire, serializers.Field):
    """An integer ID as a decimal string; or with `tokens`, any ID that they can hide as its public ID."""

    def to_representation(self, value: object) -> str:
        return self._wire.write(value)

    def to_internal_value(self, data: object) -> object:
        return self._read(data)


class _PoolId(IdField):
    """For a `PoolField` itself."""

    def validate_empty_values(self, data: object) -> Any:
        # A null or an empty box counts as not sent, so that a row keeps its ID.
        return super().validate_empty_values(serializers.empty if data is None and self.allow_null else data)

    def to_internal_value(self, data: object) -> object:
        id = self._read(data)
        if not isinstance(id, int) or id > PoolField.MAX_BIGINT:
            raise serializers.ValidationError("the token holds another kind of ID", code="invalid")
        return id


class IdRelatedField(_WithWire, _WithLabel):
    """A related object, named as `IdField` would name its primary key, or its field `to_field`."""

    default_error_messages = {"does_not_exist": 'No object has the ID "{sent}".'}  # noqa: RUF012

    def __init__(self, *, tokens: Tokens | None = None, to_field: str = "pk", **options: Any) -> None:
        self._to_field = to_field
        super().__init__(tokens=tokens, **options)

    def use_pk_only_optimization(self) -> bool:
        return self._to_field == "pk"

    def to_representation(self, value: object) -> str | None:
        key = getattr(value, self._to_field)
        return None if key is None else self._wire.write(key)

    def to_internal_value(self, data: object) -> object:
        try:
            return self.get_queryset().get(**{self._to_field: self._read(data)})
        except (ObjectDoesNotExist, TypeError, ValidationError):
            # The last two mean an ID of another kind than the key's. A stock error would quote the revealed ID.
            return self.fail("does_not_exist", sent=data)


class IdModelSerializer(serializers.ModelSerializer):
    """A `ModelSerializer` that uses the fields above for each `PoolField` and each relation to one, at any depth."""

    def build_standard_field(self, field_name: str, model_field: Any) -> tuple[type, dict[str, Any]]:
        field_class, options = super().build_standard_field(field_name, model_field)
        if model_field.is_relation:
            return _related(field_class, options, model_field.target_field)
        if _pool_field(model_field) is None:
            return field_class, options
        options.pop("min_value", None)
        options.pop("max_value", None)
        return _PoolId, {**options, "tokens": model_field.tokens}

    def build_relational_field(self, field_name: str, relation_info: Any) -> tuple[type, dict[str, Any]]:
        field_class, options = super().build_relational_field(field_name, relation_info)
        meta = relation_info.related_model._meta
        target = meta.get_field(options["slug_field"]) if "slug_field" in options else meta.pk
        return _related(field_class, options, target)

    def build_nested_field(self, field_name: str, relation_info: Any, nested_depth: int) -> tuple[type, dict[str, Any]]:
        nested, options = super().build_nested_field(field_name, relation_info, nested_depth)
        return type(nested.__name__, (IdModelSerializer, nested), {}), options

    def build_property_field(self, field_name: str, model_class: Any) -> tuple[type, dict[str, Any]]:
        # A foreign key's own column, such as order_id, counts as a property.
        for field in model_class._meta.concrete_fields:
            if field.attname == field_name and (source := _pool_field(field)):
                return IdField, {"read_only": True, "tokens": source.tokens}
        field_class, options = super().build_property_field(field_name, model_class)
        return field_class, options

    def get_uniqueness_extra_kwargs(self, *arguments: Any) -> tuple[dict[str, Any], dict[str, Any]]:
        # Each field of a unique constraint is given the model's default, which an update would write over the ID.
        extra, hidden = super().get_uniqueness_extra_kwargs(*arguments)
        defaults = {field.name: field.default for field in self.Meta.model._meta.fields if isinstance(field, PoolField)}
        for name, default in defaults.items():
            if name in hidden:
                hidden[name] = serializers.HiddenField(default=_Unchanged())
            elif "default" in extra.get(name, {}) and extra[name]["default"] is default:
                extra[name]["default"] = _Unchanged()
        return extra, hidden


class _Unchanged:
    """A default: the value that the instance has, or None for a new one."""

    requires_context = True

    def __call__(self, field: Any) -> object:
        return getattr(field.parent.instance, field.source, None)


def _pool_field(field: Any) -> PoolField | None:
    """The field whose IDs `field` holds, at the end of any chain of keys."""
    while field.is_relation:
        field = field.target_field
    if any(_pool_field(part) for part in getattr(field, "fields", ())):
        raise ImproperlyConfigured(
            f"the composite key of {field.model.__name__} would show its IDs as numbers;"
            " list its parts in the serializer's fields instead, and nest a relation to it"
        )
    return field if isinstance(field, PoolField) else None


def _related(field_class: type, options: dict[str, Any], target: Any) -> tuple[type, dict[str, Any]]:
    """Puts one of this module's fields in the place of a stock field. A class of the user's stays."""
    if field_class is serializers.HyperlinkedRelatedField:
        return _Hyperlink, options
    if field_class not in (serializers.PrimaryKeyRelatedField, serializers.SlugRelatedField):
        return field_class, options
    source = _pool_field(target)
    if source is None:
        return (_Slug if field_class is serializers.SlugRelatedField else field_class), options
    options.pop("slug_field", None)
    to_field = "pk" if target.primary_key else target.name
    if options.get("read_only"):
        options.pop("queryset", None)
    return IdRelatedField, {**options, "tokens": source.tokens, "to_field": to_field}
