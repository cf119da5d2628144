"""Regression with ARIMA errors."""

from typing import Annotated, Any, ClassVar, NamedTuple, Self, TypeAlias

import numpy as np
from pydantic import Field

from prequent import Context, Floats, InputError, Ints, State, Task, hookimpl, ranges
from prequent_models.rolling import Rolling, Rows, Table, plain
from prequent_models.seasons import chosen_period

Lags: TypeAlias = Annotated[int, Field(ge=0, le=50)]
Differences: TypeAlias = Annotated[int, Field(ge=0, le=2)]

# A step of the Kalman filter costs the square of its state's size, hence these limits.
_LONGEST_SEARCHED_PERIOD = 24
_MOST_STATES = 400

FIT = np.dtype(
    [
        ("centre", np.float64),  # with `scale`, turns the filter's values into the target's
        ("scale", np.float64),
        ("drift", np.float64),
        ("period", np.float64),  # of a season that is taken out as fixed indices
        ("trust", np.float64),  # how much of those is used
        ("net", np.float64),  # 1 if they are measured on what the known columns leave
    ]
)


class Orders(NamedTuple):
    """The textbook's letters, in the order of the kernels."""

    p: int
    q: int
    P: int
    Q: int
    d: int
    D: int
    period: int
    constant: int
    """1 for a mean, or a drift after one difference."""

    @property
    def lost(self) -> int:
        """Rows that differencing uses up."""
        return self.d + self.D * self.period

    @property
    def states(self) -> int:
        """The most that the Kalman filter's state holds."""
        return self.lost + max(self.p + self.P * self.period, self.q + self.Q * self.period + 1)


class Arima(Rolling):
    """Seasonal ARIMA, with the `known` columns as regressors."""

    ignores: ClassVar[tuple[str, ...]] = ("past",)

    order: tuple[Lags, Differences, Lags] | None = None
    """`[p, d, q]`: autoregressive lags, differences and moving-average lags. By default chosen."""
    seasonal_order: tuple[Lags, Differences, Lags] | None = None
    """`[P, D, Q]`: the same, in seasons. By default chosen, or none if `order` is given."""

    def prepare(self, task: Task) -> Self:
        seasonal = any(self.seasonal_order or ())
        period = chosen_period(self.period, task, "seasonal_order" if seasonal else None)
        orders = self._given(period)
        key = ("seasonal_order" if seasonal else "order",)
        if orders.states > _MOST_STATES:
            raise InputError(
                f"With a period of {period} these orders reach back {orders.states} steps, and "
                f"the limit is {_MOST_STATES}. Lower them, or leave them out to have them chosen.",
                key,
            )
        if (orders.P and orders.p >= period) or (orders.Q and orders.q >= period):
            raise InputError(f"With seasonal lags, p and q must be below {period}.", ("order",))
        needed = orders.lost + sum(orders[:4]) + len(task.known) + 4
        if (self.order or seasonal) and task.length < needed:
            raise InputError(
                f"These orders need {needed} steps, but training has {task.length}. Lower them.",
                key,
            )
        return self

    def estimated(self, rows: Rows, firsts: Ints, period: int, context: Context) -> Table:
        from prequent_models.statistical.integrated import estimate

        count, lengths = len(firsts), rows.stops - firsts
        chosen, edges = ranges(firsts, lengths), np.append(0, np.cumsum(lengths))
        columns = plain(np.vstack([rows.readings[chosen], rows.known[chosen].T]))
        centres, scales = _standardise(columns, edges)
        low, high = self._limits(period)
        fits, orders = np.zeros(count, FIT), np.zeros((count, len(low)), np.int64)
        fits["period"] = period if self.order is self.seasonal_order is None else 1
        arma, limits = np.zeros((count, sum(high[:4]))), np.tile([low, high], (count, 1, 1))
        if self.order is self.seasonal_order is None:
            # A mean fits a constant as well as a random walk does, but could never leave it.
            still = ~np.logical_or.reduceat(np.abs(columns[0]) > 0, edges[:-1]) & (lengths > 1)
            limits[still] = low._replace(d=1, constant=0)
        found, variance = estimate(columns, edges, limits, fits, orders, arma)
        effects, constant = found[:, :-1] / scales[1:].T, found[:, -1]
        fits["drift"] = constant * orders[:, 4:6].any(axis=1)
        offset = constant - fits["drift"] - (effects * centres[1:].T).sum(axis=1)
        fits["centre"], fits["scale"], fits["net"] = centres[0] + scales[0] * offset, scales[0], 1
        table = {"orders": orders, "arma": arma, "effects": effects, "variance": variance}
        return {"fits": fits.view(np.float64).reshape(count, -1), **table}

    def roll(self, table: Table, rows: Rows, passes: Ints, into: Floats) -> None:
        from prequent_models.statistical.integrated import roll

        if rows.known.shape[1] != table["effects"].shape[1]:
            raise InputError("The `known` columns are not those that it was fitted to.")
        fits, orders = plain(table["fits"]).view(FIT).ravel(), plain(table["orders"], np.int64)
        arma, effects, noise = (
            plain(table.get(key, ())) for key in ("arma", "effects", "variance")
        )
        roll(
            rows.readings, rows.known, passes, rows.stops, fits, orders, arma, effects, noise, into
        )

    def tabled(self, saved: State) -> Table:
        p, d, q, P, D, Q, period, constant = saved["orders"]
        columns = len(saved["known_scale"])
        effects = saved["effects"][:columns] / saved["known_scale"]
        constant = constant and saved["effects"][columns]
        drift = constant * bool(d + D)
        centre = saved["centre"] + saved["scale"] * (
            constant - drift - effects @ saved["known_centre"]
        )
        return {
            "fits": np.array([[centre, saved["scale"], drift, saved["fixed_period"], 1, 0]]),
            "orders": np.array([Orders(p, q, P, Q, d, D, period, bool(constant))]),
            "arma": saved["arma"][None],
            "effects": effects[None],
            **({"variance": np.array([saved["variance"]])} if "variance" in saved else {}),
        }

    def is_whole(self, table: Table, count: int) -> bool:
        fits, orders, arma = table["fits"], table["orders"], table["arma"]
        return bool(
            (fits.shape, orders.shape) == ((count, FIT.itemsize // 8), (count, len(Orders._fields)))
            and len(arma) == len(table["effects"]) == count
            and table.get("variance", fits[:, 0]).shape == (count,)
            and ((fits[:, 3] >= 1) & (fits[:, 3] < 2**31)).all()
            and all(
                min(each) >= 0
                and each.states <= 2 * _MOST_STATES
                and sum(each[:4]) <= arma.shape[1]
                for each in map(Orders._make, orders.tolist())
            )
        )

    def _given(self, period: int) -> Orders:
        (p, d, q), (P, D, Q) = self.order or (0, 0, 0), self.seasonal_order or (0, 0, 0)
        return Orders(p, q, P, Q, d, D, period, d + D == 0)

    def _limits(self, period: int) -> tuple[Orders, Orders]:
        """The lowest and the highest orders. Each series' length and differences narrow them."""
        low = high = self._given(period)
        if self.order is not None:
            return low, high
        if self.seasonal_order is None and 1 < period <= _LONGEST_SEARCHED_PERIOD:
            high = high._replace(P=1, D=1, Q=1)
        most = min(5, period - 1) if high.P or high.Q else 5
        return low, high._replace(p=most, q=most, d=2)


def _standardise(columns: Floats, edges: Ints) -> tuple[Any, Any]:
    """In place, each series' to a mean of 0 and a range of 1. Gives the means and the ranges."""
    starts, lengths = edges[:-1], np.diff(edges)
    firsts = columns[:, starts]  # taken out first, so that a constant leaves exactly 0
    columns -= np.repeat(firsts, lengths, axis=1)
    counts = np.add.reduceat(~np.isnan(columns), starts, axis=1, dtype=np.int64)
    means = np.add.reduceat(np.nan_to_num(columns), starts, axis=1) / counts
    scales = np.fmax.reduceat(columns, starts, axis=1) - np.fmin.reduceat(columns, starts, axis=1)
    scales[scales == 0] = 1
    columns -= np.repeat(means, lengths, axis=1)
    columns /= np.repeat(scales, lengths, axis=1)
    return firsts + means, scales


@hookimpl
def prequent_models() -> dict[str, type[Arima]]:
    return {"arima": Arima}
