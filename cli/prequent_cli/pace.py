"""How far some jobs are, and how long the rest will take."""

from collections import deque

_SETTLING_SECONDS = 2.0


class Pace:
    """Judges by the later half of the time since the first job ended.

    So neither a wait for a core nor the rush of reused jobs at the start enters the estimate.
    """

    def __init__(self) -> None:
        self.done = self.total = 0
        self._first = 0.0
        self._marks: deque[tuple[float, int]] = deque()

    def update(self, done: int, total: int, now: float) -> None:
        if not done:
            self._marks.clear()
        elif done <= self.done < self.total == total:
            # Threads may report out of turn.
            return
        elif done <= self.done or not self._marks:
            self._first, self._marks = now, deque([(now, done)])
        else:
            self._marks.append((now, done))
        self.done, self.total = done, total
        while len(self._marks) > 1 and self._marks[1][0] <= (self._first + now) / 2:
            self._marks.popleft()

    def left(self) -> float | None:
        """Seconds from the last job that ended, once there is enough to go by."""
        if len(self._marks) < 2 or self.done >= self.total:
            return None
        (then, before), (now, done) = self._marks[0], self._marks[-1]
        if now - self._first < _SETTLING_SECONDS:
            return None
        return (self.total - done) * (now - then) / (done - before)

    def __str__(self) -> str:
        jobs = f"{self.done:,} of {self.total:,} job{'s' * (self.total != 1)}"
        return jobs if (left := self.left()) is None else f"{jobs}, about {_rounded(left)} left"


def _rounded(seconds: float) -> str:
    if seconds < 90:
        return f"{max(seconds, 1):.0f} s"
    return f"{seconds / 60:.0f} min" if seconds < 90 * 60 else f"{seconds / 3600:.1f} h"
