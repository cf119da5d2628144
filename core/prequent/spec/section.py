"""What the sections of a run file share, and how a mistake in one is worded."""

import reprlib
from collections.abc import Iterator
from typing import Any, TypeVar, get_args

from pydantic import BaseModel, ConfigDict, ValidationError, model_serializer, model_validator
from pydantic_core import ErrorDetails

from prequent.errors import InputError, suggest

Checked = TypeVar("Checked", bound=BaseModel)


class Section(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", defer_build=True)


class PluginSpec(BaseModel):
    """A plugin as a run names it: `name`, or `{name: ..., option: ...}`."""

    model_config = ConfigDict(frozen=True, extra="allow", defer_build=True)

    name: str

    @model_validator(mode="before")
    @classmethod
    def _from_name(cls, value: Any) -> Any:
        if isinstance(value, str):
            return {"name": value}
        if isinstance(value, dict | PluginSpec):
            return value
        raise ValueError(f"expected a plugin's name or {{name: ..., option: ...}}, got {value!r}")

    @model_serializer
    def _to_name(self) -> str | dict[str, Any]:
        return {"name": self.name, **self.options} if self.options else self.name

    @property
    def options(self) -> dict[str, Any]:
        return dict(self.model_extra or {})


def validate(model: type[Checked], values: Any) -> Checked:
    """Build a pydantic model, or raise one `InputError` for the first thing wrong."""
    try:
        return model.model_validate(values)
    except ValidationError as error:
        raise explain(model, values, error) from None


def explain(model: type[BaseModel], values: Any, error: ValidationError) -> InputError:
    """Word the most telling of pydantic's errors."""
    # A misspelt key also shows as a missing one, and a union fails once for each of its members.
    telling = {"extra_forbidden": 0, "value_error": 1}
    detail = min(
        error.errors(),
        key=lambda each: telling.get(each["type"], 3 if each["type"].endswith("_type") else 2),
    )
    key = _key(detail, values)
    cause = detail.get("ctx", {}).get("error")
    if isinstance(cause, InputError):
        return InputError(cause.pieces, (*key, *cause.key))
    if detail["type"] == "extra_forbidden":
        valid = _section_at(model, key[:-1]).model_fields
        return InputError(f"There is no option {key[-1]!r}. {suggest(key[-1], valid)}", key)
    if detail["type"] == "missing":
        return InputError("This key is required. Add it.", key)
    if cause is not None:
        text = str(cause).rstrip(".")
        return InputError(f"{text[:1].upper()}{text[1:]}.", key)
    wanted = detail["msg"]
    if detail["type"] in ("model_type", "dict_type"):
        wanted = "Write this as `key: value` lines"
    elif detail["type"] in ("tuple_type", "list_type"):
        wanted = "Write this as a list in square brackets"
    return InputError(f"{wanted}, not {reprlib.repr(detail['input'])}.", key)


def _key(detail: ErrorDetails, values: Any) -> tuple[str | int, ...]:
    """pydantic's location without its labels for union members."""
    key: list[str | int] = []
    for part in detail["loc"]:
        if (isinstance(values, dict) and part in values) or (
            isinstance(values, list | tuple) and isinstance(part, int)
        ):
            key.append(part)
            values = values[part]  # type: ignore[index]
    return (*key, detail["loc"][-1]) if detail["type"] == "missing" else tuple(key)


def _section_at(model: type[BaseModel], key: tuple[str | int, ...]) -> type[BaseModel]:
    for part in key:
        if part in model.model_fields:
            model = next(_models_in(model.model_fields[str(part)].annotation), model)
    return model


def _models_in(annotation: Any) -> Iterator[type[BaseModel]]:
    if isinstance(annotation, type) and issubclass(annotation, BaseModel):
        yield annotation
    for argument in get_args(annotation):
        yield from _models_in(argument)
