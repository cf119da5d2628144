"""The run file as a JSON Schema, with the installed plugins' options."""

from typing import Any, TypeAlias

from pydantic import BaseModel
from pydantic.json_schema import GenerateJsonSchema
from pydantic_core import core_schema

from prequent import KINDS, InputError, Registry, Run
from prequent_cli.docstrings import field_docstrings

Schema: TypeAlias = dict[str, Any]

_PLUGIN_KEYS = {
    ("Run", "metrics"): "metric",
    ("Run", "observers"): "observer",
    ("Run", "reconcile"): "reconciler",
    ("Forecaster", "features"): "feature",
    ("Data", "reader"): "reader",
    ("Data", "loader"): "loader",
    ("Forecaster", "interval"): "interval",
    ("Forecaster", "model"): "model",
    ("Forecaster", "transforms"): "transform",
    ("Forecaster", "decomposer"): "decomposer",
    ("Forecaster", "strategy"): "strategy",
    ("Forecaster", "tune"): "tuner",
}
# YAML reads a column or a series called `2020` as a number, and the run takes it as a name.
_NAME = {"type": ["string", "number", "boolean"]}
_NAMES = {"anyOf": [{"type": ["array", "null"], "items": _NAME}, _NAME]}
_LOOSE_KEYS: dict[tuple[str, str], Schema] = {
    ("Data", "target"): {"anyOf": [{"type": "array", "items": _NAME, "minItems": 1}, _NAME]},
    ("Data", "totals"): {"anyOf": [{"type": ["array", "null"], "items": _NAMES}, _NAME]},
    ("Data", "time"): {"anyOf": [_NAME, {"type": "null"}]},
    **{("Data", key): _NAMES for key in ("series", "past", "known", "static", "missing")},
    ("Data", "frequency"): {"type": ["string", "number", "null"]},
    ("Backtest", "test_series"): _NAMES,
}


class _Shorthand(GenerateJsonSchema):
    """Describes what may be written, where pydantic describes what it becomes."""

    def function_before_schema(self, schema: core_schema.BeforeValidatorFunctionSchema) -> Schema:
        """A list that is converted first, as `Several` is, also takes one bare item."""
        described = super().function_before_schema(schema)
        if described.get("type") == "array" and "items" in described:
            return {"anyOf": [described, described["items"]]}
        return described

    def model_schema(self, schema: core_schema.ModelSchema) -> Schema:
        described, model = super().model_schema(schema), schema["cls"]
        keys = described.get("properties", {})
        for name, text in field_docstrings(model).items():
            field = model.model_fields.get(name)
            if field and (field.alias or name) in keys:
                keys[field.alias or name].setdefault("description", text)
        return described

    def handle_invalid_for_json_schema(self, schema: Any, error_info: str) -> Schema:
        return {}

    def field_title_should_be_set(self, schema: Any) -> bool:
        return False


def options_schema(model: type[BaseModel], prefix: str = "") -> Schema:
    """One plugin's or section's keys. The names of its definitions start with `prefix`."""
    template = f"#/$defs/{prefix}{{model}}"
    schema = model.model_json_schema(ref_template=template, schema_generator=_Shorthand)
    schema["$defs"] = {prefix + name: each for name, each in schema.get("$defs", {}).items()}
    return schema


def run_schema(registry: Registry) -> Schema:
    """The schema of a run file that may name this registry's plugins."""
    schema = options_schema(Run)
    definitions = schema.pop("$defs")
    del definitions["PluginSpec"]
    sections = {"Run": schema, **definitions}
    for (section, key), kind in _PLUGIN_KEYS.items():
        _point_at(kind, sections[section]["properties"][key])
    for (section, key), loose in _LOOSE_KEYS.items():
        keys = sections[section]["properties"]
        keys[key] = {"description": keys[key]["description"], **loose}
    definitions["Data"]["properties"]["calendar"]["anyOf"].append({"type": "null"})
    schema["properties"]["reconcile"]["anyOf"].append({"const": "none"})
    for kind in KINDS:
        if kind in _PLUGIN_KEYS.values():
            forms = (_forms(registry, kind, name, definitions) for name in registry.names(kind))
            choices = [form for each in forms for form in each]
            definitions[kind] = {"anyOf": choices} if choices else False
    del definitions["Forecaster"]["required"]
    varied = {"required": ["vary"], "properties": {"vary": {"required": ["model"]}}}
    definitions["Forecaster"]["anyOf"] = [{"required": ["model"]}, varied]
    bare = {"type": "string", "allOf": [{"$ref": "#/$defs/model"}]}
    definitions["Forecaster"] = {"anyOf": [definitions["Forecaster"], bare]}
    schema["properties"]["recipe"]["anyOf"] = [{"enum": [*registry.names("recipe"), None]}]
    schema["title"] = "Prequent run file"
    return {"$schema": _Shorthand.schema_dialect, **schema, "$defs": definitions}


def _point_at(kind: str, node: object) -> None:
    """Turn references to any plugin into references to one of this kind."""
    if isinstance(node, dict):
        if node.get("$ref") == "#/$defs/PluginSpec":
            node["$ref"] = f"#/$defs/{kind}"
        node = list(node.values())
    for child in node if isinstance(node, list) else ():
        _point_at(kind, child)


def _forms(registry: Registry, kind: str, name: str, definitions: Schema) -> list[Schema]:
    """How a plugin may be written: with its options, and by name alone if it requires none."""
    try:
        plugin = registry.load(kind, name)
    except InputError as error:
        # The run file may be meant for a machine where the plugin works.
        schema: Schema = {"type": "object", "description": str(error)}
    else:
        schema = options_schema(plugin, f"{kind}.{name}.")
        definitions.update(schema.pop("$defs"))
        if getattr(plugin, "composite", False) and "members" in plugin.model_fields:
            members = schema["properties"]["members"]
            for form in members.get("anyOf", [members]):
                form["items"] = {"$ref": "#/$defs/Forecaster"}
    required = schema.get("required", [])
    bare = {"const": name, "description": schema.get("description", "")}
    schema["properties"] = {"name": {"const": name}, **schema.get("properties", {})}
    schema["required"] = ["name", *required]
    return [schema] if required else [schema, bare]
