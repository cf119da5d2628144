"""One entry of a run file's `forecasters`."""

from typing import Annotated, Any, Literal, TypeVar

from pydantic import BeforeValidator, Field, field_validator, model_validator

from prequent.errors import InputError
from prequent.spec.schedule import duration
from prequent.spec.section import PluginSpec, Section, validate

MAX_WINDOW = 20_000

Item = TypeVar("Item")
Several = Annotated[
    tuple[Item, ...],
    BeforeValidator(lambda value: value if isinstance(value, list | tuple) else [value]),
]
"""A list, where a single item may stand without brackets."""


class Forecaster(Section):
    """A model, and how the data reaches it."""

    model: PluginSpec
    """The model."""
    window: int | None = Field(default=None, ge=1, le=MAX_WINDOW)
    """Steps that a window model sees. Follows from the season, the horizon and the length."""
    train: Annotated[int, Field(ge=2)] | str | None = None
    """Train on only the latest so many steps of each series, or a duration such as `730d`, in
    `min`, `h`, `d`, `w` or `y`. Left out: on all."""
    features: Several[PluginSpec] = ()
    """Further inputs for a window model, computed from what is known at each origin."""
    transforms: Several[PluginSpec] = ()
    """Cleaners and scalers, applied in order."""
    decomposer: PluginSpec | None = None
    """Splits the target into components, anew at each origin."""
    components: Literal["inputs", "separate"] = "inputs"
    """Give the components to one model as more inputs, or fit a model to each and add them up."""
    anchor: Literal["last", "season", "none"] = "last"
    """A window model learns the change from this: the last value, that of a season before, or
    with `none` the training mean."""
    level: bool | None = None
    """Give a window model the last value, against the training mean, as one more input.
    Left out: only where the training span shows that the series return to their mean."""
    scale: bool = True
    """Standardise a window model's inputs and targets, each series by its own training span."""
    strategy: PluginSpec = PluginSpec.model_construct(name="mimo")
    """How a window model covers the horizon."""
    pool: bool | None = None
    """One model across all series, or one for each. Left out, the model decides."""
    interval: PluginSpec | None = None
    """How quantiles, answers and chances are found. Left out: `conformal`, but `model` where
    only quantiles are wanted and the model's are calibrated, as `auto`'s are."""
    tune: PluginSpec | None = None
    """A tuner, which searches any of these options inside the training span."""
    lookahead: Several[Literal["decomposition", "transforms", "inputs"]] = ()
    """Let these stages see the future, to reproduce a study. Never ranked, chosen or saved."""
    vary: dict[str, Annotated[tuple[Any, ...], Field(min_length=1)]] = Field(default_factory=dict)
    """Values for any of these keys, or for an option such as `model.alpha`. Each combination is a
    forecaster, as in `grid[stl,mimo]`; `null` leaves a key out."""

    @field_validator("train")
    @classmethod
    def _a_span(cls, train: int | str | None) -> int | str | None:
        if isinstance(train, str):
            duration(train)
        return train

    @model_validator(mode="before")
    @classmethod
    def _from_model_name(cls, value: Any) -> Any:
        match value:
            case {"vary": {"model": [first, *_]}}:
                return {"model": first, **value}
        return {"model": value} if isinstance(value, str) else value


def member(written: Any) -> Forecaster:
    """A forecaster inside another, where looking ahead would go unmarked."""
    spec = validate(Forecaster, written)
    if spec.lookahead:
        raise InputError("A member of another forecaster cannot look ahead.", ("lookahead",))
    if spec.vary:
        raise InputError("A member cannot be a grid. List each as a member.", ("vary",))
    return spec
