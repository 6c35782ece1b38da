"""Checks records against the published OCSF schema."""

from functools import cache

from jsonschema.validators import validator_for
from ocsf_json_schema import OcsfJsonSchema, OcsfJsonSchemaEmbedded, get_ocsf_schema

from policyhub.reports import ocsf


def validate(record, class_name, profiles=()):
    _validator(class_name, tuple(profiles)).validate(record)


@cache
def _validator(class_name, profiles):
    """`jsonschema.validate` would check the schema itself each time, which takes far longer."""
    schemas = OcsfJsonSchemaEmbedded(OcsfJsonSchema(get_ocsf_schema(ocsf.VERSION)))
    schema = schemas.get_class_schema(class_name, [*profiles])
    return validator_for(schema)(schema)
