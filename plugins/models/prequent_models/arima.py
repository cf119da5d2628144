"""Regression with ARIMA errors."""

from functools import cache
from typing import Annotated, Any, ClassVar, Self, TypeAlias

import numpy as np
from pydantic import Field
from statsmodels.tsa.statespace import kalman_filter
from statsmodels.tsa.statespace.sarimax import SARIMAX
from statsmodels.tsa.statespace.tools import diff

from prequent import (
    Context,
    Floats,
    Forecast,
    Histories,
    HistoryModel,
    InputError,
    State,
    Task,
    hookimpl,
)
from prequent_models.orders import (
    Estimate,
    Orders,
    differences,
    estimate,
    is_sound,
    regressors,
    search,
    steadied,
)
from prequent_models.rolling import Stretch, stretches, training
from prequent_models.seasons import chosen_period, interpolated, profile, strength
from prequent_models.shocks import accumulated, normal, unread, variance_of

Lags: TypeAlias = Annotated[int, Field(ge=0, le=50)]
Differences: TypeAlias = Annotated[int, Field(ge=0, le=2)]

# A step of the Kalman filter costs the cube of its state's size, hence these limits.
_LONGEST_SEARCHED_PERIOD = 24
_MOST_STATES_FOR_LIKELIHOOD = 30
_MOST_STATES = 400
_MOST_ROWS_FILTERED = 5_000
_MEANS_ONLY = kalman_filter.MEMORY_CONSERVE & ~kalman_filter.MEMORY_NO_PREDICTED_MEAN
_ERRORS_ONLY = kalman_filter.MEMORY_CONSERVE & ~kalman_filter.MEMORY_NO_FORECAST


class Arima(HistoryModel):
    """Seasonal ARIMA, with the `known` columns as regressors."""

    pooled: ClassVar[bool] = False
    restrained: ClassVar[bool] = True
    ignores: ClassVar[tuple[str, ...]] = ("past",)

    order: tuple[Lags, Differences, Lags] | None = None
    """`[p, d, q]`: autoregressive lags, differences and moving-average lags. By default chosen."""
    seasonal_order: tuple[Lags, Differences, Lags] | None = None
    """`[P, D, Q]`: the same, in seasons. By default chosen, or none if `order` is given."""
    period: int | None = Field(None, ge=1, le=10_000)
    """Steps in a season. By default the run's."""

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
        needed = orders.lost + orders.p + orders.q + orders.P + orders.Q + len(task.known) + 4
        if (self.order or seasonal) and task.length < needed:
            raise InputError(
                f"These orders need {needed} steps, but training has {task.length}. Lower them.",
                key,
            )
        return self

    def fit(self, histories: Histories, context: Context) -> State:
        period = chosen_period(self.period, context.task)
        stretch, extent = training(histories, period)
        readings = stretch.readings
        known = stretch.known[: len(readings)]
        searched = self.order is None and self.seasonal_order is None
        fixed = searched and period > _LONGEST_SEARCHED_PERIOD and strength(readings, period) > 0.1
        state: dict[str, Any] = {
            "extent": extent,
            "fixed_period": period if fixed else 1,
            "centre": float(readings[0]),
            "scale": float(np.nanstd(readings - readings[0])) or 1.0,
            "known_centre": known.mean(axis=0),
            "known_scale": np.where(np.ptp(known, axis=0) > 0, known.std(axis=0), 1.0),
        }
        scaled, known, _ = _standardised(state, stretch)
        known = known[: len(readings)]
        values = interpolated(scaled)

        @cache
        def fitted(orders: Orders) -> Estimate:
            context.checkpoint()
            return estimate(values, ~np.isnan(scaled), known, orders)

        first, limits = self._space(values, known, period)

        def merit(orders: Orders) -> float:
            aicc, arma, _ = fitted(orders)
            return aicc if is_sound(arma, orders, limits) else np.inf

        orders = search(first, limits, merit)
        aicc, arma, effects = fitted(orders)
        arma = steadied(arma, orders)
        errors = scaled - regressors(known, orders) @ effects
        cheap = orders.states <= _MOST_STATES_FOR_LIKELIHOOD and len(errors) <= _MOST_ROWS_FILTERED
        if cheap and len(arma) and np.isfinite(aicc):
            refined = _most_likely(errors, orders, arma)
            arma = refined if is_sound(refined, orders, limits) else arma
        if context.task.probabilities:
            state["variance"] = _variance(errors, orders, arma, len(arma) + len(effects))
        return {**state, "orders": list(map(int, orders)), "arma": arma, "effects": effects}

    def predict(self, state: State, histories: Histories) -> Forecast:
        orders, task = Orders(*state["orders"]), histories.task
        steps = np.arange(task.horizon)
        points, variances = [], []
        for stretch in stretches(histories, state["extent"]):
            scaled, known, season = _standardised(state, stretch)
            explained = regressors(known, orders) @ state["effects"]
            errors = scaled - explained[: len(scaled)]
            model, first, level = _recent(errors, stretch.settled, orders, state["arma"])
            filtered = model.ssm.filter(conserve_memory=_MEANS_ONLY)
            states = filtered.predicted_state[:, stretch.seen - first]
            rows = stretch.seen[:, None] + steps
            path = (_readouts(model, len(steps)) @ states).T
            path = path + level + explained[rows] + season[rows]
            points.append(state["centre"] + state["scale"] * path)
            if task.probabilities and "variance" in state:
                gaps = unread(stretch)
                responses = _readouts(model, len(steps) + gaps.max()) @ model["selection"][:, 0]
                sizes = np.full(path.shape, state["scale"])
                variances.append(state["variance"] * accumulated(responses, sizes, gaps))
        return normal(points, variances, task)

    def _given(self, period: int) -> Orders:
        (p, d, q), (P, D, Q) = self.order or (0, 0, 0), self.seasonal_order or (0, 0, 0)
        return Orders(p, d, q, P, D, Q, period, d + D == 0)

    def _space(self, values: Floats, known: Floats, period: int) -> tuple[Orders, dict[str, int]]:
        """Settle the differences by tests, and give the limits of the orders left to search."""
        orders, limits = self._given(period), dict[str, int]()
        if self.order is not None:
            return orders, limits
        design = np.column_stack([known, np.ones(len(known))])
        values = values - design @ np.linalg.lstsq(design, values)[0]
        if self.seasonal_order is None and 1 < period <= _LONGEST_SEARCHED_PERIOD:
            orders = orders._replace(D=int(strength(values, period) > 0.6))
            limits = {"P": 1, "Q": 1} if len(values) >= 3 * period else {}
        d = min(differences(diff(values, 0, orders.D, period)), 2 - orders.D)
        most = min(5, period - 1) if limits or orders.P or orders.Q else 5
        limits |= {"p": most, "q": most} | ({"constant": 1} if d + orders.D == 1 else {})
        return orders._replace(d=d, constant=d + orders.D == 0), limits


def _standardised(state: State, stretch: Stretch) -> tuple[Floats, Floats, Floats]:
    """The readings less any fixed season, the `known` columns, and that season over all rows."""
    scaled = (stretch.readings - state["centre"]) / state["scale"]
    known = (stretch.known - state["known_centre"]) / state["known_scale"]
    season = np.resize(profile(scaled[: stretch.settled], state["fixed_period"]), len(known))
    return scaled - season[: len(scaled)], known, season


def _state_space(errors: Floats, orders: Orders, **options: bool) -> Any:
    seasonal = (orders.P, orders.D, orders.Q)
    period = orders.period if any(seasonal) else 0
    return SARIMAX(errors, order=orders[:3], seasonal_order=(*seasonal, period), **options)


def _recent(errors: Floats, settled: int, orders: Orders, arma: Floats) -> tuple[Any, int, float]:
    """The model of the latest errors with shocks of variance 1, its first row, and its zero."""
    first = int(np.flatnonzero(~np.isnan(errors[:settled]))[-_MOST_ROWS_FILTERED:][0])
    level = errors[first] if orders.lost else 0.0  # the diffuse start is only near zero
    model = _state_space(errors[first:] - level, orders)
    model.update(np.append(arma, 1.0))
    return model, first, level


def _readouts(model: Any, steps: int) -> Floats:
    """`(steps, states)`: what turns a state into the forecast for its row and the next ones."""
    readouts = [model["design"][0]]
    for _ in range(1, steps):
        readouts.append(readouts[-1] @ model["transition"])
    return np.array(readouts)


def _variance(errors: Floats, orders: Orders, arma: Floats, estimated: int) -> float:
    """Of the shocks. The rows that differencing uses up have a vast variance, and add nothing."""
    model = _recent(errors, len(errors), orders, arma)[0]
    filtered = model.ssm.filter(conserve_memory=_ERRORS_ONLY)
    misses, variances = filtered.forecasts_error[0], filtered.forecasts_error_cov[0, 0]
    return variance_of(misses, variances, estimated + orders.lost)


def _most_likely(errors: Floats, orders: Orders, arma: Floats) -> Floats:
    """Refine least-squares coefficients on the exact likelihood, where that can be done."""
    model = _state_space(errors, orders, concentrate_scale=True)
    try:
        with np.errstate(all="ignore"):
            found = model.fit(arma, disp=False, return_params=True, warn_convergence=False)
            found = steadied(found, orders)
            return found if model.loglike(found) > model.loglike(arma) else arma
    except np.linalg.LinAlgError:
        return arma


@hookimpl
def prequent_models() -> dict[str, type[Arima]]:
    return {"arima": Arima}
