"""What the metrics that score a run's `questions` share."""

from collections.abc import Sequence

import numpy as np

from prequent import Floats, InputError, Question, Task, suggest


def refuse_unasked(name: str, task: Task, kinds: Sequence[str]) -> None:
    """Refuse a metric's `question`, unless the run has it and it is of one of these kinds."""
    suited = [each.name for each in task.questions if each.kind in kinds]
    if name not in suited:
        wanted = " or ".join(f"`{kind}`" for kind in kinds)
        remedy = suggest(name, suited) if suited else "Add one under `questions`."
        raise InputError(f"The run has no {wanted} question {name!r}. {remedy}", ("question",))


def by_step(values: Floats, question: Question, steps: int) -> Floats:
    """`(n,)` to `(n, steps)`: at the question's last step, when its answer is known, else NaN."""
    spread = np.full((len(values), steps), np.nan)
    spread[:, int(question.value) - 1 if question.kind == "total" else -1] = values
    return spread
