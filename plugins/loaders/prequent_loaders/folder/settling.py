"""Surveying partitions until all are read by one layout."""

from collections.abc import Hashable, Sequence
from dataclasses import replace

from prequent import Layout, Request
from prequent_loaders.clock import closed
from prequent_loaders.clock.steps import named_clock
from prequent_loaders.folder.agreement import agreed, spanned
from prequent_loaders.folder.notes import is_tally, merged_notes
from prequent_loaders.folder.shares import Share
from prequent_loaders.folder.survey import Found, Report, Survey
from prequent_loaders.loading import Loading
from prequent_loaders.records.whole import Whole


class Surveys:
    """Each partition is loaded once, and again only if the others change what it found."""

    def __init__(self, request: Request, loading: Loading, shares: list[Share]) -> None:
        self._request, self._shares = request, shares
        self._survey = Survey(loading, saved=bool(request.layout))
        self.reports = self._run(self._survey, range(len(shares)))
        self._inferred = [note for each in self._in_order() for note in each.notes]

    @property
    def found(self) -> list[Found]:
        return [each.found for each in self.reports if each.found]

    def settle(self) -> tuple[Layout, Whole]:
        layout, whole = self._agreed()
        doubted = [at for at, each in enumerate(self.reports) if self._is_doubted(each, layout)]
        self._repeat(replace(self._survey, cells=layout, whole=whole), doubted)
        layout, whole = self._agreed()
        basis, again = _basis(layout, whole), set(doubted)
        stale = [
            at
            for at, each in enumerate(self.reports)
            if at in again or (each.found and _basis(each.found.layout, each.found.whole) != basis)
        ]
        self._restate_closed(layout)
        loading = replace(self._survey.loading, layout=layout)
        self._repeat(replace(self._survey, loading=loading, cells=layout, whole=whole), stale)
        self._refuse_empty()
        return layout, whole

    def notes(self, layout: Layout) -> list[str]:
        inferred = [note for note in self._inferred if not is_tally(note)]
        notes = [inferred, *(each.notes for each in self._in_order())]
        columns = {layout.time or "", *(name for _, name in self._request.data.roles)}
        return merged_notes(notes, columns, sum(each.steps for each in self.found))

    def _run(self, survey: Survey, places: Sequence[int]) -> list[Report]:
        texts = self._request.each(survey, [self._shares[at] for at in places]) if places else []
        return [Report.model_validate_json(text) for text in texts]

    def _repeat(self, survey: Survey, places: list[int]) -> None:
        for at, report in zip(places, self._run(survey, places), strict=True):
            self.reports[at] = report

    def _restate_closed(self, layout: Layout) -> None:
        """In place of what partitions said of their own closed times."""
        others = {each.layout.closed for each in self.found} - {layout.closed, ()}
        if others and layout.frequency != "rows":
            clock = named_clock(layout.frequency, layout.dated)
            untrue = {closed.describe(clock, spans) for spans in others}
            self._inferred = [note for note in self._inferred if note not in untrue]
            self._inferred += [closed.describe(clock, layout.closed)] if layout.closed else []

    def _in_order(self) -> list[Report]:
        """The one with the first series comes first, as its clock gives the table's its name."""
        return sorted(self.reports, key=lambda e: (0, e.found.first) if e.found else (1, ""))

    def _agreed(self) -> tuple[Layout, Whole]:
        self._refuse_empty()
        layout = self._request.layout or agreed(self.found, self._request.data)
        return layout, spanned([each.whole for each in self.found])

    def _refuse_empty(self) -> None:
        if not self.found:
            refusals = [each.refusal for each in self.reports if each.refusal]
            raise min(refusals, key=lambda each: each.empty).error()

    def _is_doubted(self, report: Report, layout: Layout) -> bool:
        """Whether it must be read again by what the others found, to learn what it holds."""
        if report.found:
            return report.found.layout.categories.keys() != layout.categories.keys()
        assert report.refusal
        key = report.refusal.key[1]
        # Counts with no zero may have had their zeros left out, unless other series have some.
        if key == "gaps" and layout.readings.get(self._request.data.target, (1,))[0] >= 1:
            raise report.refusal.error()
        return not report.refusal.empty or key == "frequency"


def _basis(layout: Layout, whole: Whole) -> Hashable:
    """What a partition's steps and notes rest on."""
    summing = layout.lines, layout.spacing, layout.rest_days, layout.first_day
    return summing, layout.closed, whole if layout.gaps == "zero" else (whole.end, whole.traded)
