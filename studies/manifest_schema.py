"""The manifest's JSON Schema."""

from pydantic.json_schema import GenerateJsonSchema, JsonSchemaValue
from pydantic_core.core_schema import StringSchema

from ..models.documents import Section
from ..models.manifest import Manifest


class _Generator(GenerateJsonSchema):
    def str_schema(self, schema: StringSchema) -> JsonSchemaValue:
        """pydantic accepts `rep = 2` for such a field, yet describes it as a string only."""
        described = super().str_schema(schema)
        return described | {"type": ["string", "number"]} if schema.get("coerce_numbers_to_str") else described


def section_schema(section: type[Section]) -> JsonSchemaValue:
    return section.model_json_schema(schema_generator=_Generator)


def manifest_schema() -> JsonSchemaValue:
    return {
        "$schema": _Generator.schema_dialect,
        **section_schema(Manifest),
        "anyOf": [{"required": [key]} for key in ("sources", "run")],
    }
