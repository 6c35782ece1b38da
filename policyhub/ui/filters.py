from typing import Any

from django.http import QueryDict
from rest_framework import serializers

from policyhub.errors import Refused

Params = dict[str, Any]


def _text(meaning: str) -> serializers.CharField:
    return serializers.CharField(required=False, max_length=300, help_text=meaning)


def _one_of(choices: Any, meaning: str = "") -> serializers.ChoiceField:
    listed = ", ".join(choices)
    return serializers.ChoiceField(
        list(choices),
        required=False,
        help_text=meaning,
        error_messages={"invalid_choice": f"Use one of {listed}."},
    )


def _order(columns: tuple[str, ...]) -> serializers.ChoiceField:
    return _one_of([sign + column for column in columns for sign in ("", "-")])


class Query(serializers.Serializer[Any]):
    @classmethod
    def read(cls, query: QueryDict) -> Params:
        """The parameters that were given. A blank one, as a form sends it, is not."""
        given = cls(data={name: query[name] for name in query if str(query[name]).strip()})
        if not given.is_valid():
            field, problems = next(iter(given.errors.items()))
            raise Refused(f"{field}: {problems[0]}", code="invalid", field=field)
        return dict(given.validated_data)
