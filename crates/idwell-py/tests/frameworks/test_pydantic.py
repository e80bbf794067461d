"""The annotation for Pydantic."""

import json
import re
import uuid
from typing import Annotated

import numpy as np
import pytest
from pydantic import AfterValidator, BaseModel, Field, TypeAdapter, ValidationError
from pydantic_core import PydanticSerializationError

import idwell
from idwell.pydantic import AsText

from .keys import mistyped, tokens

ID = 1926791234567890123
ORDERS = tokens("ord")


@pytest.mark.parametrize(
    ("id", "is_public"),
    [(ID, False), (ID, True), (idwell.uuid7(), True), (idwell.ulid(), True), (idwell.objectid(), True)],
    ids=["digits", "integer", "uuid", "ulid", "objectid"],
)
def test_an_id_is_text_in_json_and_in_the_schema_and_itself_in_python(id: object, is_public: bool) -> None:
    adapter = TypeAdapter(Annotated[type(id), AsText(ORDERS if is_public else None)])
    text = ORDERS.hide(id) if is_public else str(id)
    assert json.loads(adapter.dump_json(id)) == adapter.dump_python(id, mode="json") == text
    assert adapter.validate_json(f'"{text}"', strict=True) == adapter.validate_python(text) == id
    assert adapter.dump_python(id) == id
    schema = adapter.json_schema()
    assert schema == adapter.json_schema(mode="serialization") == {"type": "string", "pattern": schema["pattern"]}
    assert re.search(schema["pattern"], text)
    assert not re.search(schema["pattern"], f"x{text}")


@pytest.mark.parametrize(
    ("is_public", "sent", "cause"),
    [
        (False, ID, "may have been rounded"),
        (False, 1.0, "a float is no ID"),
        (False, "1.0", "decimal digits"),
        (True, 7, "begins with ord_, not int"),
        (True, "7", "not a token"),
        (True, mistyped(ORDERS.hide(7)), "mistyped"),
        (True, ORDERS.hide(uuid.UUID(int=7)), "another kind than int"),
    ],
)
def test_a_clients_bad_id_is_refused_whoever_parses_the_json(is_public: bool, sent: object, cause: str) -> None:
    keys = ORDERS if is_public else None
    with pytest.raises(ValidationError, match=cause):
        TypeAdapter(Annotated[int, AsText(keys)]).validate_python(sent)
    for trusted in (False, True):
        with pytest.raises(ValidationError, match=cause):
            TypeAdapter(Annotated[int, AsText(keys, trusted=trusted)]).validate_json(json.dumps(sent))


@pytest.mark.parametrize("keys", [None, ORDERS], ids=["digits", "tokens"])
def test_trusted_code_may_pass_the_id_itself_but_nothing_like_it(keys: object) -> None:
    adapter = TypeAdapter(Annotated[int, AsText(keys, trusted=True)])
    assert adapter.validate_python(ID) == ID
    for wrong in (float(ID), True, None, -1):
        with pytest.raises(ValidationError):
            adapter.validate_python(wrong)


def test_it_works_in_options_lists_keys_subclasses_and_with_a_pool_as_default(store: idwell.Connection) -> None:
    store.create("orders", "ticket")
    pool = idwell.pool("orders")
    order_id = Annotated[int, AsText(ORDERS)]

    class Order(BaseModel):
        id: order_id = Field(default_factory=pool)
        parent: order_id | None = None

    class Bundle(Order):
        parts: dict[order_id, list[order_id]]

    one, two = ORDERS.hide(1), ORDERS.hide(2)
    bundle = Bundle(parts={two: [two]})
    assert json.loads(bundle.model_dump_json()) == {"id": one, "parent": None, "parts": {two: [two]}}
    assert Bundle.model_validate_json(bundle.model_dump_json()).parts == {2: [2]}
    assert Bundle.model_json_schema()["properties"]["id"]["type"] == "string"


@pytest.mark.parametrize("annotated", [Annotated[str, AsText()], Annotated[int | None, AsText(ORDERS)]])
def test_a_type_that_is_no_id_is_refused_when_the_model_is_defined(annotated: object) -> None:
    with pytest.raises(TypeError, match="AsText annotates int"):
        TypeAdapter(annotated)


def test_a_constraint_holds_wherever_it_is_written_and_its_error_hides_the_id() -> None:
    class Order(BaseModel):
        before: Annotated[int, Field(gt=ID + 1), AsText(ORDERS)]
        after: Annotated[int, AsText(ORDERS), Field(gt=ID + 1)]
        assigned: Annotated[int, AsText(ORDERS)] = Field(gt=ID + 1)

    assert Order(**dict.fromkeys(Order.model_fields, ORDERS.hide(ID + 2))).before == ID + 2
    with pytest.raises(ValidationError, match="3 validation errors") as caught:
        Order(**dict.fromkeys(Order.model_fields, ORDERS.hide(ID)))
    assert str(ID) not in caught.value.json()


@pytest.mark.parametrize("make", [idwell.ulid, idwell.objectid])
def test_no_check_is_dropped_for_the_types_that_pydantic_does_not_know(make: object) -> None:
    id, seen = make(), []
    adapter = TypeAdapter(Annotated[type(id), AfterValidator(lambda id: seen.append(id) or id), AsText(ORDERS)])
    assert [adapter.validate_python(ORDERS.hide(id))] == seen == [id]
    with pytest.raises(PydanticSerializationError, match="unknown type"):
        TypeAdapter(Annotated[type(id), Field(gt=id), AsText(ORDERS)])


def test_a_string_in_a_union_does_not_become_a_token() -> None:
    adapter = TypeAdapter(Annotated[int, AsText(ORDERS)] | str)
    assert json.loads(adapter.dump_json(adapter.validate_python("123"))) == "123"
    assert json.loads(adapter.dump_json(123)) == ORDERS.hide(123)


def test_numpys_integer_is_sent_like_any_other() -> None:
    assert json.loads(TypeAdapter(Annotated[int, AsText(ORDERS)]).dump_json(np.int64(7))) == ORDERS.hide(7)
