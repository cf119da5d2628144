"""Jobs done and the time left, on a clock that the tests turn."""

import io

import pytest
from rich.console import Console
from rich.progress import Progress as Bars

from prequent import Finished, Progress, Trial
from prequent_cli.hosting import Display
from prequent_cli.pace import Pace


def shown(timed, terminal=False):
    """The lines printed for events at their times, and the text beside each bar."""
    clock, text = [0.0], io.StringIO()
    console = Console(file=text, force_terminal=terminal, soft_wrap=True)
    bars = Bars(console=console, get_time=lambda: clock[0])
    display = Display(bars)
    for clock[0], event in timed:
        display.prequent_event(event)
    return text.getvalue().splitlines(), [task.fields["doing"] for task in bars.tasks]


def steady(name, total, seconds):
    return [(done * seconds, Progress(name, done, total)) for done in range(total + 1)]


def test_a_long_run_gets_a_line_every_ten_seconds_and_a_quick_one_none():
    lines, _ = shown([*steady("a", 30, 1), (30, Finished("a", 30, None))])
    assert lines == [
        "a: 10 of 30 jobs, about 20 s left",
        "a: 20 of 30 jobs, about 10 s left",
        "a: done after 30.0 s",
    ]
    assert shown(steady("a", 1000, 0.005))[0] == []


def test_a_terminal_gets_the_same_beside_its_bars():
    timed = [*steady("", 50, 60)[:11], (600, Trial("a", 7, {}, "mae", 1, 1))]
    assert shown(timed, True) == ([], ["10 of 50 jobs, about 40 min left", "trial 7"])


def test_neither_a_wait_nor_a_rush_of_reused_jobs_enters_the_estimate():
    pace = Pace()
    pace.update(0, 600, 0)
    for done in range(1, 501):
        pace.update(done, 600, 100 + done / 1000)
        assert pace.left() is None
    pace.update(501, 600, 160.5)
    assert pace.left() == pytest.approx(99 * 60)


def test_a_count_that_comes_out_of_turn_is_passed_over_but_a_second_pass_is_not():
    assert shown([*steady("", 3, 1), (4, Progress("", 1, 3))])[1] == ["1 of 3 jobs"]
    timed = [(1, Progress("a", 2, 9)), (1, Progress("a", 1, 9))]
    assert shown(timed)[1] == ["2 of 9 jobs"]
