"""How much history a decomposer takes at each origin."""

from prequent import InputError, Task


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
