"""How much history a decomposer takes at each origin."""

from prequent import InputError, Task

USUAL_SPAN = 256
"""Of a decomposer that has no period to go by."""
LEAST_SPAN = 8


def choose_span(given: int | None, usual: int, least: int, task: Task) -> int:
    """The given span, or else the usual one cut to a third of the training span.

    Only origins with a full span behind them are trained on, so a long span costs training rows.
    """
    span = given or max(least, min(usual, task.length // 3))
    room = task.length - task.horizon
    if span > room:
        remedy = f"Lower span to {max(least, room // 2):,}" if least <= room else "Give more data"
        raise InputError(
            f"A span of {span:,} steps and a horizon of {task.horizon:,} leave no training rows "
            f"in {task.length:,} training steps. {remedy}, or drop the decomposer.",
            key=("span",),
        )
    return span


def require_room(given: int | None, least: int, what: str, option: str) -> None:
    """Refuse a given span that is shorter than `what`, which `option` sets, can work in."""
    if given is not None and given < least:
        raise InputError(
            f"A span of {given:,} steps is too short for {what}. Raise span to at least "
            f"{least:,}, or change {option}.",
            key=("span",),
        )
