"""A model field and a URL converter for Django. `idwell.django.rest` has the parts for Django REST framework."""

from idwell.django._converter import id_converter
from idwell.django._field import PoolField

__all__ = ["PoolField", "id_converter"]

# Migrations name a field by its module, so that must be the public one.
PoolField.__module__ = __name__
