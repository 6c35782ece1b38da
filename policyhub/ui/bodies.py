"""Reading the body of a request to the REST API."""

from collections.abc import Collection, Iterator, Mapping
from typing import Any

from rest_framework.generics import GenericAPIView
from rest_framework.request import Request
from rest_framework.serializers import BaseSerializer, Serializer

from policyhub.authoring.problems import suggest
from policyhub.errors import Refused


def validated(
    declared: type[Serializer[Any]],
    request: Request,
    *,
    echoes: type[Serializer[Any]] | None = None,
    lenient: bool = False,
) -> dict[str, Any]:
    """Return the request's validated body, and refuse any unknown field in it.

    `lenient` ignores unknown fields, and is for a request that can grant or loosen nothing.
    """
    serializer = declared(data=request.data)
    if not lenient:
        refuse_unknown_fields(serializer, request, echoes)
    serializer.is_valid(raise_exception=True)
    return dict(serializer.validated_data)


class StrictWrites(GenericAPIView[Any]):
    """`refuse_unknown_fields` for a view whose writes come from the framework's mixins."""

    def get_serializer(self, *args: Any, **kwargs: Any) -> BaseSerializer[Any]:
        serializer = super().get_serializer(*args, **kwargs)
        if "data" in kwargs:
            refuse_unknown_fields(serializer, self.request)
        return serializer


def refuse_unknown_fields(
    serializer: BaseSerializer[Any], request: Request, echoes: type[Serializer[Any]] | None = None
) -> None:
    """Refuse a misspelt field, since passing it over could grant more than was meant.

    The fields that a GET gives may be sent back: those of `echoes`, or of the view's serializer.
    """
    echoes = echoes or getattr(request.parser_context["view"], "serializer_class", None)
    echoed = ["csrfmiddlewaretoken", *(echoes().fields if echoes else ())]
    for path, known in _unknown(serializer, request.data, "", echoed):
        detail = f"There is no field {path[:100]}. {suggest(path.rpartition('.')[2], known)}"
        raise Refused(detail, code="invalid", field=path[:100])


def _unknown(
    declared: object, data: object, path: str, echoed: Collection[str] = ()
) -> Iterator[tuple[str, list[str]]]:
    """Yield the path of each field that the serializer lacks, with the names that it has there."""
    if isinstance(declared, Serializer) and isinstance(data, Mapping):
        for name in data:
            if name in declared.fields:
                yield from _unknown(declared.fields[name], data[name], f"{path}{name}.")
            elif name not in echoed:
                yield (
                    f"{path}{name}",
                    [key for key, it in declared.fields.items() if not it.read_only],
                )
    elif (child := getattr(declared, "child", None)) and isinstance(data, list | dict):
        for key, item in data.items() if isinstance(data, dict) else enumerate(data):
            yield from _unknown(child, item, f"{path}{key}.")
