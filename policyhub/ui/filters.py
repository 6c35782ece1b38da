"""The base of every filter set. One set serves a list's page, its API route and its export."""

from collections.abc import Iterable, Mapping
from datetime import datetime, timedelta
from functools import cached_property
from typing import Any, Self

import django_filters
from django import forms
from django.db.models import QuerySet
from django.utils.dateparse import parse_date
from rest_framework import serializers
from rest_framework.fields import SkipField, empty

from policyhub.errors import Refused

Params = dict[str, Any]
Parser = serializers.Field[Any, Any, Any, Any]


class FilterSet(django_filters.FilterSet):  # type: ignore[misc]
    # Without a model in `Meta`, a set only reads parameters, and has no `qs` to give.

    @classmethod
    def read(cls, query: Mapping[str, Any]) -> Self:
        """Return the set for these query parameters, or refuse the first that is wrong."""
        chosen = cls(query, None if cls._meta.model else QuerySet())
        for name, problems in chosen.errors.items():
            raise Refused(f"{name}: {problems[0]}", code="invalid", field=name)
        return chosen

    @classmethod
    def openapi(cls) -> type[serializers.Serializer[Any]]:
        """Return the parameters in the form that `extend_schema(parameters=[...])` takes."""
        parsers = {name: one.extra["parser"] for name, one in cls.base_filters.items()}
        return type(cls.__name__, (serializers.Serializer,), parsers)

    @cached_property
    def params(self) -> Params:
        """The values that were given, and the defaults. A blank one counts as not given."""
        return {name: value for name, value in self.form.cleaned_data.items() if value is not None}

    @property
    def conditions(self) -> Params:
        """The parameters that decide which rows match, without the order and the file format."""
        return {name: it for name, it in self.params.items() if name not in ("sort", "format")}


class _ParsedField(forms.Field):
    def __init__(self, *, parser: Parser, **options: Any) -> None:
        super().__init__(**options)
        self.parser = parser

    def clean(self, value: Any) -> Any:
        is_blank = value is None or not str(value).strip()
        try:
            return self.parser.run_validation(empty if is_blank else value)
        except SkipField:
            return None
        except serializers.ValidationError as error:
            raise forms.ValidationError(error.detail) from error


class Filter(django_filters.Filter):  # type: ignore[misc]
    """A filter whose value is parsed and documented by a field of the REST framework.

    A parameter thus takes the same spellings, and gives the same errors, as a field of a request's
    body. `field_name`, `lookup_expr` and `method` say how it narrows the rows, as in django-filter.
    """

    field_class = _ParsedField

    def __init__(self, parser: Parser, **lookup: Any) -> None:
        super().__init__(parser=parser, label="", **lookup)


def applied_elsewhere(rows: QuerySet[Any], name: str, value: object) -> QuerySet[Any]:
    """Leave the rows alone: the `method` of a filter that has an effect only along with others."""
    return rows


def text(help_text: str, **lookup: Any) -> Filter:
    parser = serializers.CharField(required=False, max_length=300, help_text=help_text)
    return Filter(parser, **lookup)


def choice(choices: Iterable[str], help_text: str = "", **lookup: Any) -> Filter:
    listed = list(choices)
    errors: dict[str, Any] = {"invalid_choice": f"Use one of {', '.join(listed)}."}
    parser = serializers.ChoiceField(
        listed, required=False, help_text=help_text, error_messages=errors
    )
    return Filter(parser, **lookup)


def number(help_text: str, *, most: int = 2**62, default: Any = empty, **lookup: Any) -> Filter:
    parser = serializers.IntegerField(
        required=False, default=default, min_value=1, max_value=most, help_text=help_text
    )
    return Filter(parser, **lookup)


def day(help_text: str, *, required: bool = False, **lookup: Any) -> Filter:
    return Filter(serializers.DateField(required=required, help_text=help_text), **lookup)


def date_or_time(help_text: str, *, is_end: bool = False, **lookup: Any) -> Filter:
    """Make a filter by time. As the end of a span, a date includes its whole day."""
    return Filter(_DateOrTimeField(is_end=is_end, help_text=help_text), **lookup)


def order(columns: Iterable[str]) -> Filter:
    """Make the `sort` parameter: a column, with "-" before it for descending order."""
    signed = [sign + column for column in columns for sign in ("", "-")]
    return choice(signed, method=applied_elsewhere)


def file_format(formats: list[str]) -> Filter:
    """Make an export's `format` parameter. The first format is the default."""
    return Filter(serializers.ChoiceField(formats, default=formats[0]), method=applied_elsewhere)


class _DateOrTimeField(serializers.DateTimeField):
    def __init__(self, *, is_end: bool, help_text: str) -> None:
        super().__init__(required=False, help_text=help_text)
        self.is_end = is_end

    def to_internal_value(self, value: Any) -> datetime:
        time = super().to_internal_value(value)
        if not 1970 <= time.year < 9000:
            raise serializers.ValidationError("Use a year from 1970 on.")
        return time + timedelta(days=self.is_end and parse_date(value) is not None)
