import numpy as np
import pytest
from pydantic import ValidationError
from statsmodels.tsa.seasonal import MSTL

from prequent import InputError, Task
from prequent_decomposers.mstl import Mstl


@pytest.mark.parametrize(
    ("length", "keep", "options", "shared"),
    [
        (400, 24, {"periods": (24, 168)}, {}),
        (101, 101, {"periods": (7,)}, {}),
        (131, 9, {"periods": (30, 2, 7)}, {}),
        (150, 20, {"periods": (12, 5), "windows": (7, 21), "iterate": 3}, {"seasonal_deg": 0}),
        (1100, 1100, {"periods": (6, 24)}, {}),
        (200, 20, {"periods": (4, 12)}, {"robust": True}),
    ],
)
def test_any_periods_and_options_equal_statsmodels(length, keep, options, shared):
    rng = np.random.default_rng(length)
    window = rng.normal(size=length) + 0.2 * rng.normal(size=length).cumsum()
    window += sum(np.cos(2 * np.pi * np.arange(length) / each) for each in options["periods"])
    parts = Mstl(**options, **shared).decompose(window[None], keep)[0]
    fit = MSTL(window, **options, stl_kwargs=dict(shared)).fit()
    expected = np.column_stack([fit.trend, fit.seasonal, fit.resid])[-keep:]
    np.testing.assert_allclose(parts, expected, rtol=0, atol=1e-8)


def test_components_are_named_by_period_shortest_first():
    assert Mstl(periods=(168, 24)).components == (
        "trend",
        "seasonal_24",
        "seasonal_168",
        "residual",
    )


@pytest.mark.parametrize(
    ("given", "length", "periods", "span"),
    [
        (None, 100_000, (24, 168), 1176),
        (None, 700, (24, 168), 336),
        (None, 600, (24,), 168),
        (200, 100_000, (24,), 200),
    ],
)
def test_the_clock_gives_the_periods_that_leave_room_to_train(given, length, periods, span):
    task = Task(horizon=48, length=length, periods=(24, 168, 8766))
    prepared = Mstl(span=given).prepare(task)
    assert (prepared.periods, prepared.span) == (periods, span)


@pytest.mark.parametrize(
    ("options", "key", "message"),
    [
        ({}, "periods", "no known season"),
        ({"periods": (7, 365)}, "periods", "365 needs 731 training steps .* 500"),
        ({"periods": (7, 30), "windows": (11,)}, "windows", "one for each period"),
    ],
)
def test_options_that_do_not_fit_are_refused_with_the_remedy(options, key, message):
    with pytest.raises(InputError, match=message) as caught:
        Mstl(**options).prepare(Task(horizon=1, length=500))
    assert caught.value.key == (key,)


def test_a_period_given_twice_is_refused():
    with pytest.raises(ValidationError, match="give each once"):
        Mstl(periods=(7, 7))
