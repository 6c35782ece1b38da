"""Serializers made from dataclasses and msgspec structs.

The REST framework derives serializers only from models. These types are not models, and serializers
written by hand could drift from them.
"""

import dataclasses
import types
import typing
from datetime import date, datetime
from functools import cache
from typing import Any

import msgspec
from rest_framework import serializers

_SCALARS: dict[object, type[serializers.Field[Any, Any, Any, Any]]] = {
    int: serializers.IntegerField,
    float: serializers.FloatField,
    bool: serializers.BooleanField,
    date: serializers.DateField,
    datetime: serializers.DateTimeField,
}


@cache
def serializer_for(kind: type) -> type[serializers.Serializer[Any]]:
    """Return the serializer of a dataclass or a struct.

    The OpenAPI document shows the type's docstring, and names it by its `schema_name` if it has
    one.
    """
    fields = {field: _field(hint) for field, hint in typing.get_type_hints(kind).items()}
    members = fields | {"__doc__": kind.__doc__ if "(" not in (kind.__doc__ or "") else None}
    name = getattr(kind, "schema_name", kind.__name__)
    return type(f"{name}Serializer", (serializers.Serializer,), members)


def _field(hint: Any, **options: Any) -> serializers.Field[Any, Any, Any, Any]:
    origin, parts = typing.get_origin(hint), typing.get_args(hint)
    if origin in (types.UnionType, typing.Union):
        return _field(parts[0], allow_null=True)
    if origin is typing.Literal:
        return serializers.ChoiceField(parts, **options)
    if origin is list:
        return serializers.ListField(child=_field(parts[0]), **options)
    if origin is dict:
        return serializers.DictField(child=_field(parts[1]), **options)
    if dataclasses.is_dataclass(hint) or issubclass(hint, msgspec.Struct):
        return serializer_for(hint)(**options)
    if hint is str:
        return serializers.CharField(allow_blank=True, **options)
    return _SCALARS[hint](**options)
