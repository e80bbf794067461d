"""The serializers for Django REST framework."""

import uuid
from typing import Any

import pytest
from django.core.exceptions import ImproperlyConfigured
from django.http import QueryDict
from django.test import RequestFactory
from django.urls import path, register_converter
from rest_framework import serializers

import idwell
from idwell.django import id_converter
from idwell.django.rest import IdField, IdModelSerializer, IdRelatedField

from .depot import (  # noqa: F401
    NUMBERS,
    ORDERS,
    Crate,
    Invoice,
    Item,
    Label,
    Line,
    Order,
    Pallet,
    Parcel,
    RushOrder,
    tables,
)
from .keys import mistyped

ID = 1926791234567890123
register_converter(id_converter(ORDERS), "order")
urlpatterns = [path("orders/<order:pk>", print, name="order-detail")]


def serializer(model: type, fields: object = "__all__", *bases: type, **meta: object) -> Any:  # noqa: ANN401
    meta_class = type("Meta", (), {"model": model, "fields": fields, **meta})
    return type("Serializer", (IdModelSerializer, *bases), {"Meta": meta_class})


@pytest.fixture
def item(tables: None) -> Item:  # noqa: F811
    order = Order.objects.create()
    item = Item.objects.create(order=order, invoice=Invoice.objects.create(order=order), parcel=Parcel.objects.create())
    item.gifts.add(order)
    return item


@pytest.mark.parametrize("sent", ["0", str(ID), str(2**63 - 1), 2**53 - 1])
def test_decimal_text_and_exact_numbers_are_read(sent: str | int) -> None:
    assert IdField().run_validation(sent) == int(sent)
    assert IdField().to_representation(int(sent)) == IdField().to_representation(str(sent)) == str(sent)


@pytest.mark.parametrize(
    ("sent", "cause"),
    [
        (2**53, "may have been rounded"),
        (1.0, "a float is no ID"),
        (True, "not bool"),
        ([1], "not list"),
        (-1, "from 0 to"),
        (str(2**63), "from 0 to"),
        *((text, "decimal digits") for text in ["", " 1", "1\n", "+1", "01", "1_0", "1e3", "\u0661", "9" * 20]),
    ],
)
def test_anything_else_is_refused_with_its_cause(sent: object, cause: str) -> None:
    with pytest.raises(serializers.ValidationError, match=cause):
        IdField().run_validation(sent)


@pytest.mark.parametrize("sent", [7, "7", NUMBERS.hide(7), mistyped(ORDERS.hide(7)), "ord_\ud800"], ids=range(5))
def test_with_tokens_only_their_own_are_read(sent: object) -> None:
    with pytest.raises(serializers.ValidationError, match="ord_"):
        IdField(tokens=ORDERS).run_validation(sent)


def test_declared_fields_take_tokens_of_integers_and_uuids(item: Item) -> None:
    class Declared(serializers.Serializer):
        key = IdField(tokens=NUMBERS)
        orders = IdRelatedField(tokens=ORDERS, queryset=Order.objects.all(), many=True)

    held = {"key": uuid.uuid4(), "orders": [item.order]}
    sent = Declared(held).data
    assert sent == {"key": NUMBERS.hide(held["key"]), "orders": [ORDERS.hide(item.order_id)]}
    assert Declared().run_validation(sent) == held


def test_every_kind_of_relation_goes_there_and_back(item: Item) -> None:
    order, parcel = ORDERS.hide(item.order_id), NUMBERS.hide(item.parcel_id)
    sent = serializer(Item)(item).data
    assert sent == {"id": str(item.pk), "order": order, "invoice": order, "parcel": parcel, "gifts": [order]}
    received = serializer(Item)(data=sent)
    received.is_valid(raise_exception=True)
    copy = received.save()
    assert copy.pk != item.pk
    assert serializer(Item)(copy).data == {**sent, "id": str(copy.pk)}


def test_no_other_name_for_a_key_shows_the_number(item: Item) -> None:
    order, rush = ORDERS.hide(item.order_id), RushOrder.objects.create()
    assert serializer(Order, ["pk", "items"])(item.order).data == {"pk": order, "items": [str(item.pk)]}
    assert serializer(Item, ["order_id", "invoice_id"])(item).data == {"order_id": order, "invoice_id": order}
    assert serializer(Invoice, ["pk", "order"])(item.invoice).data == {"pk": order, "order": order}
    assert set(serializer(RushOrder, ["pk", "id"])(rush).data.values()) == {ORDERS.hide(rush.pk)}
    nested = serializer(Item, ["invoice", "gifts"], depth=2)(item).data
    assert nested["invoice"]["order"] == order
    assert nested["gifts"] == [{"id": order, "note": ""}]


def test_nulls_stay_null(item: Item) -> None:
    bare = Item.objects.create(order=item.order)
    assert set(serializer(Item, ["invoice", "parcel", "parcel_id"])(bare).data.values()) == {None}


def test_a_missing_object_is_named_by_its_token_alone(item: Item) -> None:
    received = serializer(Item, ["order"])(data={"order": ORDERS.hide(ID)})
    assert not received.is_valid()
    assert received.errors == {"order": [f'No object has the ID "{ORDERS.hide(ID)}".']}


def test_an_editable_field_is_optional_and_checked_for_repeats(item: Item) -> None:
    parcels = serializer(Parcel, ["number"])
    assert parcels().run_validation({"number": NUMBERS.hide(ID)})["number"] == ID
    assert parcels().create(parcels().run_validation({})).number > item.parcel_id
    with pytest.raises(serializers.ValidationError, match="already exists"):
        parcels().run_validation({"number": NUMBERS.hide(item.parcel_id)})


@pytest.mark.parametrize("fields", [["shelf"], ["shelf", "number"]])
def test_an_update_keeps_an_id_that_is_part_of_a_unique_constraint(item: Item, fields: list[str]) -> None:
    received = serializer(Parcel, fields)(item.parcel, data={"shelf": 3})
    received.is_valid(raise_exception=True)
    received.save()
    assert Parcel.objects.values_list("number", "shelf").get() == (item.parcel_id, 3)
    parcels = serializer(Parcel, fields)()
    assert parcels.create(parcels.run_validation({"shelf": 3})).number > item.parcel_id


def test_hyperlinks_hold_tokens(item: Item) -> None:
    linked = serializer(Item, ["id", "order"], serializers.HyperlinkedModelSerializer)
    sent = linked(item, context={"request": RequestFactory().get("/")}).data
    assert sent == {"id": str(item.pk), "order": f"http://testserver/orders/{ORDERS.hide(item.order_id)}"}
    assert linked().run_validation(sent) == {"order": item.order}


@pytest.mark.parametrize("bases", [(), (serializers.HyperlinkedModelSerializer,)], ids=["keys", "links"])
def test_a_forms_choices_hide_the_number(item: Item, bases: tuple[type], monkeypatch: pytest.MonkeyPatch) -> None:
    fields = serializer(Item, ["order", "gifts"], *bases)(context={"request": None}).fields
    for field in fields.values():
        ((value, label),) = field.choices.items()
        assert value == label
        assert label.endswith(ORDERS.hide(item.order_id))
    monkeypatch.setattr(Order, "__str__", lambda _: "tea")
    assert list(fields["order"].choices.values()) == ["tea"]


def test_a_key_that_refers_to_another_column_is_looked_up_there(item: Item) -> None:
    Parcel.objects.create(id=item.parcel_id)
    sent = serializer(Label)(Label.objects.create(parcel=item.parcel)).data
    assert sent == {"parcel": NUMBERS.hide(item.parcel_id)}
    Label.objects.all().delete()
    assert serializer(Label)().run_validation(sent) == {"parcel": item.parcel}


def test_a_composite_key_is_shown_only_by_its_parts(item: Item) -> None:
    line = Line.objects.create(order=item.order, position=1)
    for whole in (serializer(Line)(line), serializer(Order, ["lines"])(item.order)):
        with pytest.raises(ImproperlyConfigured, match="composite key of Line"):
            whole.to_representation(whole.instance)
    assert serializer(Line, ["order", "position"])(line).data == {"order": ORDERS.hide(item.order_id), "position": 1}


def test_a_token_of_another_kind_names_no_object(item: Item) -> None:
    sent = ORDERS.hide(idwell.ulid())
    with pytest.raises(serializers.ValidationError, match=f'No object has the ID "{sent}"'):
        serializer(Item, ["order"])().run_validation({"order": sent})


@pytest.mark.parametrize("id", [uuid.UUID(int=7), idwell.ulid(), idwell.objectid(), 2**63], ids=range(4))
def test_a_token_that_a_bigint_cannot_hold_is_refused_before_it_is_saved(id: object) -> None:
    with pytest.raises(serializers.ValidationError, match="another kind of ID"):
        serializer(Pallet, ["number"])().run_validation({"number": NUMBERS.hide(id)})


@pytest.mark.usefixtures("tables")
@pytest.mark.parametrize("partial", [False, True])
@pytest.mark.parametrize("data", [{"number": None}, QueryDict("number=")], ids=["null", "empty box"])
def test_an_empty_value_leaves_a_row_its_id(data: object, partial: bool) -> None:
    pallet = Pallet.objects.create(name="a")
    sent = {"number": NUMBERS.hide(pallet.number)}
    received = serializer(Pallet, ["number"])(pallet, data=data, partial=partial)
    received.is_valid(raise_exception=True)
    received.save()
    assert received.data == serializer(Pallet, ["number"])(Pallet.objects.get()).data == sent


@pytest.mark.usefixtures("tables")
def test_the_choices_of_a_relation_by_another_column_hide_the_key() -> None:
    Crate.objects.create(code="A")
    assert serializer(Pallet, ["crate"])().fields["crate"].choices == {"A": "A"}
