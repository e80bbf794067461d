"""The model field and the URL converter."""

import uuid

import pytest
from django.core.exceptions import ValidationError
from django.db import IntegrityError, connection
from django.db.migrations.writer import MigrationWriter
from django.forms import modelform_factory
from django.test.utils import CaptureQueriesContext
from django.urls import NoReverseMatch, Resolver404, path, register_converter
from django.urls.resolvers import RegexPattern, URLResolver

import idwell
from idwell.django import PoolField, id_converter

from .depot import ORDERS, Item, Order, Pallet, Parcel, RushOrder, tables  # noqa: F401
from .keys import SECRET, mistyped

with_tables = pytest.mark.usefixtures("tables")
ID = 1926791234567890123


@with_tables
def test_a_row_gets_its_id_when_it_is_saved_in_one_insert_and_keeps_it() -> None:
    order = Order()
    order.full_clean()
    assert order.pk is None
    with CaptureQueriesContext(connection) as queries:
        order.save()
    assert [query["sql"].split()[0] for query in queries] == ["INSERT"]
    first = order.pk
    order.save()
    assert Order.objects.get().pk == order.pk == first > 2**53


@with_tables
def test_a_given_id_is_kept_and_a_taken_one_overwrites_nothing() -> None:
    Order(id=7, note="first").save()
    with pytest.raises(IntegrityError):
        Order(id=7, note="second").save()
    assert Order.objects.get(pk=7).note == "first"


@with_tables
def test_a_copy_gets_a_new_id_and_overwrites_nothing(store: idwell.Connection, monkeypatch: pytest.MonkeyPatch) -> None:
    store.create("tickets", "ticket")
    monkeypatch.setattr(Order._meta.pk, "pool", idwell.pool("tickets"))
    order = Order.objects.create(note="first")
    order.pk = None
    order.save()
    Order.objects.create(id=3, note="imported")
    order.pk = None
    with pytest.raises(IntegrityError):
        order.save()
    assert dict(Order.objects.values_list("id", "note")) == {1: "first", 2: "first", 3: "imported"}


@with_tables
@pytest.mark.parametrize(("model", "name"), [(Order, "id"), (Parcel, "number")])
def test_bulk_create_gives_each_row_its_own_id(model: type, name: str) -> None:
    rows = model.objects.bulk_create([model(**{name: 0}), *(model() for _ in range(1200))])
    ids = [getattr(row, name) for row in rows]
    assert (ids[0], len(set(ids))) == (0, 1201)
    assert list(model.objects.order_by(name).values_list(name, flat=True)) == ids


@with_tables
def test_foreign_keys_and_child_models_hold_the_whole_id() -> None:
    item = Item(order=RushOrder(), parcel=Parcel.objects.create())
    item.order.save()
    item.save()
    assert Item.objects.values_list("order", "parcel").get() == (RushOrder.objects.get().pk, item.parcel.number)
    assert item.order.pk > 2**53
    assert Item._meta.get_field("order").db_type(connection) == "bigint"


@with_tables
def test_a_form_shows_the_field_only_if_it_is_editable() -> None:
    assert list(modelform_factory(Order, fields="__all__")().fields) == ["note"]
    form = modelform_factory(Parcel, fields=["number"])
    assert form({"number": str(ID)}).save().number == ID
    assert form({"number": ""}).save().number > 2**53
    assert "already exists" in form({"number": str(ID)}).errors["number"][0]
    assert form({"number": ""}, instance=Parcel.objects.get(number=ID)).save().number == ID


@with_tables
def test_saving_an_instance_that_lacks_its_rows_id_leaves_the_id_in_the_row() -> None:
    number = Pallet.objects.create(name="a").number
    Pallet(name="a").save()
    assert Pallet.objects.get().number == number > 2**53

    Pallet.objects.update(number=None)
    stale = Pallet.objects.get()
    Pallet.objects.update(number=7)
    stale.save()
    stale.save(update_fields=["number"])
    assert Pallet.objects.get().number == 7


@with_tables
def test_a_float_is_refused() -> None:
    for attempt in (Order(id=1e18).save, lambda: Order.objects.get(pk=1e18), lambda: Item.objects.filter(order=1e18)):
        with pytest.raises(idwell.InvalidId, match="a float is no ID"):
            attempt()
    with pytest.raises(ValidationError, match="a float is no ID"):
        Order(id=1e18).clean_fields()


def test_a_migration_has_the_pools_name_and_the_options_but_no_store_or_tokens() -> None:
    pool = idwell.pool("orders", store="postgres://shop:hunter2@127.0.0.1:1/ids")
    field = PoolField(pool, tokens=ORDERS, editable=True, blank=False)
    text, _ = MigrationWriter.serialize(field)
    assert text == "idwell.django.PoolField(blank=False, editable=True, pool=idwell.pool('orders'))"
    assert eval(text).deconstruct()[3].keys() == field.clone().deconstruct()[3].keys() == {"blank", "editable", "pool"}


def test_a_keys_default_is_none_yet_counts_as_one_before_django_5_2() -> None:
    assert Order._meta.pk.default
    assert Order._meta.pk.get_default() is None


def test_wrong_arguments_are_named_but_not_shown() -> None:
    pool = idwell.pool("orders")
    with pytest.raises(TypeError, match=r"from idwell\.pool\(name\), not str"):
        PoolField("orders")
    with pytest.raises(TypeError, match="takes no default"):
        PoolField(pool, default=1)
    for attempt in (lambda: PoolField(pool, tokens=SECRET), lambda: id_converter(SECRET)):
        with pytest.raises(TypeError, match=r"^tokens must be an idwell\.public\.Tokens, not str$"):
            attempt()


register_converter(id_converter(), "digits")
register_converter(id_converter(ORDERS), "token")
URLS = URLResolver(RegexPattern(""), [path(f"{name}/<{name}:id>", print, name=name) for name in ("digits", "token")])


@pytest.mark.parametrize(("name", "id"), [("digits", 0), ("digits", ID), ("token", ID), ("token", uuid.UUID(int=ID))])
def test_a_url_takes_an_id_there_and_back(name: str, id: object) -> None:
    text = ORDERS.hide(id) if name == "token" else str(id)
    assert URLS.reverse(name, id) == URLS.reverse(name, text) == f"{name}/{text}"
    assert URLS.resolve(f"{name}/{text}").kwargs == {"id": id}


@pytest.mark.parametrize(
    "url",
    ["digits/07", "digits/-1", f"digits/{2**63}", f"token/{ID}", "token/ord_1", f"token/{mistyped(ORDERS.hide(ID))}"],
)
def test_a_bad_id_matches_no_url(url: str) -> None:
    with pytest.raises(Resolver404):
        URLS.resolve(url)


@pytest.mark.parametrize("name", ["digits", "token"])
@pytest.mark.parametrize("id", [None, "", 1.0, -1, True])
def test_a_bad_id_makes_no_url(name: str, id: object) -> None:
    with pytest.raises(NoReverseMatch):
        URLS.reverse(name, id)
