"""A Django app in the tests' own process, with a model for each way to use a PoolField."""

from collections.abc import Iterator

import django
import pytest
from django.apps import apps
from django.conf import settings
from django.db import connection, models

import idwell
from idwell.django import PoolField

from .keys import tokens

settings.configure(
    INSTALLED_APPS=[__package__],
    DATABASES={"default": {"ENGINE": "django.db.backends.sqlite3", "NAME": ":memory:"}},
    DEFAULT_AUTO_FIELD="django.db.models.BigAutoField",
    LOGGING_CONFIG=None,
    ALLOWED_HOSTS=["testserver"],
    ROOT_URLCONF=f"{__package__}.test_rest",
)
django.setup()

ORDERS = tokens("ord")
NUMBERS = tokens("num")
_POOL = idwell.pool("orders")


class Order(models.Model):
    id = PoolField(_POOL, primary_key=True, tokens=ORDERS)
    note = models.TextField(blank=True)


class RushOrder(Order):
    pass


class Invoice(models.Model):
    order = models.OneToOneField(Order, models.CASCADE, primary_key=True)


class Parcel(models.Model):
    number = PoolField(_POOL, unique=True, editable=True, tokens=NUMBERS)
    shelf = models.IntegerField(default=0)

    class Meta:
        unique_together = (("number", "shelf"),)


class Label(models.Model):
    parcel = models.OneToOneField(Parcel, models.CASCADE, to_field="number", primary_key=True)


class Crate(models.Model):
    id = PoolField(_POOL, primary_key=True, tokens=ORDERS)
    code = models.TextField(unique=True)


class Pallet(models.Model):
    name = models.TextField(primary_key=True)
    number = PoolField(_POOL, null=True, editable=True, tokens=NUMBERS)
    crate = models.ForeignKey(Crate, models.CASCADE, to_field="code", null=True)


class Line(models.Model):
    pk = models.CompositePrimaryKey("order_id", "position")
    order = models.ForeignKey(Order, models.CASCADE, related_name="lines")
    position = models.IntegerField()


class Item(models.Model):
    id = PoolField(_POOL, primary_key=True)
    order = models.ForeignKey(Order, models.CASCADE, related_name="items")
    invoice = models.ForeignKey(Invoice, models.CASCADE, null=True)
    parcel = models.ForeignKey(Parcel, models.CASCADE, to_field="number", null=True)
    gifts = models.ManyToManyField(Order, blank=True, related_name="+")


@pytest.fixture
def tables(store: idwell.Connection) -> Iterator[None]:
    """Empty tables, and their pool."""
    store.create("orders", "twitter")
    everything = list(apps.get_models())
    with connection.schema_editor() as editor:
        for model in everything:
            editor.create_model(model)
    yield
    with connection.schema_editor() as editor:
        for model in reversed(everything):
            editor.delete_model(model)
