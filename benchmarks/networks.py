"""The oxygen study's networks in Prequent, in Darts and in a bare PyTorch loop.

    study   the five forecasters, which are ten networks; imports, compilation and STL included
    lstm    the MIMO LSTM alone, likewise
    warm    one forecast from a loaded LSTM: the median of 200
    gru, tcn, dlinear   five epochs, imports left out. Darts is timed on its fit alone, and Prequent
            on its whole backtest, with compilation

All sides share the rows, the window, the width, the batch, the epochs (ten unless stated), Adam
and its starting rate, and are tested at every origin of the last 20%. Neither peer has a causal
STL, so they are given Prequent's.
"""

import importlib
import logging
import statistics
import time
import timeit
from functools import cache, partial

import numpy as np
import pandas as pd
from numpy.lib.stride_tricks import sliding_window_view

from measures import Measure, oxygen, timed, training_length

EPOCHS = 10
WINDOW, HORIZON, HIDDEN, BATCH, RATE = 48, 4, 64, 128, 0.003
PERIOD, SPAN = 48, 336
WARM_ROWS = 2000
FIT_EPOCHS, FILTERS = 5, 32

# Each network as our options, and as the model in Darts that has the same shapes.
NETWORKS = {
    "lstm": ({"hidden": HIDDEN}, "BlockRNNModel", {"model": "LSTM", "hidden_dim": HIDDEN}),
    "gru": ({"hidden": HIDDEN}, "BlockRNNModel", {"model": "GRU", "hidden_dim": HIDDEN}),
    "tcn": (
        {"hidden": FILTERS, "kernel": 3},
        "TCNModel",
        {"num_filters": FILTERS, "kernel_size": 3, "dropout": 0.0},
    ),
    "dlinear": ({"kernel": 25}, "DLinearModel", {"kernel_size": 25}),
}

# Each forecaster as its strategy, and whether it takes STL's components.
STUDY = (("recursive", False), ("direct", False), ("mimo", False), ("direct", True), ("mimo", True))
ALONE = (("mimo", False),)


def warm_prequent():
    """From a raw frame, with STL; Darts starts from a ready series, without it."""
    import prequent

    frame = oxygen(WARM_ROWS).reset_index()
    prequent.fit(_run([("mimo", True)], epochs=1), frame).save("model.prequent")
    fitted = prequent.load("model.prequent")
    recent = frame.tail(SPAN)
    return _warm(lambda: fitted.forecast(recent))


def warm_darts():
    from darts import TimeSeries

    series = TimeSeries.from_series(oxygen(WARM_ROWS).astype(np.float32))
    model = _darts_network(range(1, HORIZON + 1), epochs=1).fit(series)
    recent = series[-SPAN:]
    return _warm(lambda: model.predict(HORIZON, recent))


def _warm(forecast):
    forecast()
    return Measure(statistics.median(timeit.repeat(forecast, number=1, repeat=200)))


def _run(forecasters, epochs, name="lstm"):
    import prequent

    model = {"name": name, **NETWORKS[name][0], "batch": BATCH, "learning_rate": RATE}
    return prequent.Run(
        data={"time": "datetime_utc", "target": "do_mgl"},
        horizon=HORIZON,
        backtest={"test": "20%"},
        forecasters={
            f"stl-{strategy}" if stl else strategy: {
                "window": WINDOW,
                "decomposer": {"name": "stl", "period": PERIOD, "span": SPAN} if stl else None,
                "strategy": strategy,
                "model": model | {"epochs": epochs, "patience": None},
                "level": True,
            }
            for strategy, stl in forecasters
        },
        metrics=["mae"],
    )


def _prequent(forecasters, epochs, name="lstm"):
    import prequent

    run = _run(forecasters, epochs, name)
    scores = prequent.backtest(run, oxygen().reset_index()).scores
    chosen = scores["forecaster"].isin(list(run.forecasters)) & (scores["step"] == "all")
    return float(scores.loc[chosen, "value"].mean())


def _standardised():
    """The series in its training span's standard units, that span's length, and the unit."""
    values = oxygen().to_numpy()
    split = training_length(values)
    unit = values[:split].std()
    return ((values - values[:split].mean()) / unit).astype(np.float32), split, unit


def _components(values, keep):
    """`(origins, keep, 3)`: causal STL at each origin that has a full span."""
    from prequent_decomposers.stl import Stl

    spans = sliding_window_view(values.astype(np.float64), SPAN)
    return Stl(period=PERIOD, span=SPAN).decompose(spans, keep).astype(np.float32)


def _mean_error(forecasts, values, split, unit):
    return float(
        np.abs(np.array(forecasts) - sliding_window_view(values[split:], HORIZON)).mean() * unit
    )


def _darts_network(steps, epochs, name="lstm"):
    from darts import models

    logging.disable(logging.WARNING)
    _, model, options = NETWORKS[name]
    return getattr(models, model)(
        input_chunk_length=WINDOW,
        output_chunk_length=len(steps),
        output_chunk_shift=steps[0] - 1,
        **options,
        batch_size=BATCH,
        n_epochs=epochs,
        optimizer_kwargs={"lr": RATE},
        random_state=0,
        pl_trainer_kwargs={"enable_progress_bar": False, "enable_model_summary": False},
    )


def _darts(forecasters, epochs):
    from darts import TimeSeries

    values, split, unit = _standardised()
    series = TimeSeries.from_values(values)

    @cache
    def components():
        # A covariate has one value a step, so each step takes its own decomposition's end point.
        index = pd.RangeIndex(SPAN - 1, len(values))
        return TimeSeries.from_times_and_values(index, _components(values, keep=1)[:, 0])

    @cache
    def network(steps, stl):
        covariates = components() if stl else None
        training = series[SPAN - 1 if stl else 0 : split]
        return _darts_network(steps, epochs).fit(training, past_covariates=covariates)

    def forecast(steps, stl, horizon):
        forecasts = network(steps, stl).historical_forecasts(
            series,
            past_covariates=components() if stl else None,
            start=split,
            forecast_horizon=horizon,
            retrain=False,
            last_points_only=horizon == 1,
        )
        table = forecasts.values() if horizon == 1 else [each.values()[:, 0] for each in forecasts]
        return np.array(table)[: len(values) - split - HORIZON + 1]

    steps = tuple(range(1, HORIZON + 1))
    forecasts = [
        np.hstack([forecast((step,), stl, 1) for step in steps])
        if strategy == "direct"
        else forecast(steps if strategy == "mimo" else steps[:1], stl, HORIZON)
        for strategy, stl in forecasters
    ]
    return _mean_error(forecasts, values, split, unit)


def _torch_lstm(inputs, targets, epochs):
    """Train an LSTM with a linear output layer. Returns the function that predicts with it."""
    import torch

    torch.manual_seed(0)
    lstm = torch.nn.LSTM(inputs.shape[2], HIDDEN, batch_first=True)
    output = torch.nn.Linear(HIDDEN, targets.shape[1])
    optimizer = torch.optim.Adam([*lstm.parameters(), *output.parameters()], lr=RATE)
    inputs, targets = torch.tensor(inputs), torch.tensor(targets)

    def apply(batch):
        return output(lstm(batch)[1][0][-1])

    for _ in range(epochs):
        for batch in torch.randperm(len(targets)).split(BATCH):
            optimizer.zero_grad()
            torch.nn.functional.mse_loss(apply(inputs[batch]), targets[batch]).backward()
            optimizer.step()

    @torch.no_grad()
    def predict(windows):
        return torch.cat([apply(batch) for batch in torch.tensor(windows).split(BATCH)]).numpy()

    return predict


def _torch(forecasters, epochs):
    values, split, unit = _standardised()

    @cache
    def windows(stl):
        """The training origins' windows, and the test origins'."""
        plain = sliding_window_view(values, WINDOW)[:, :, None]
        every = np.dstack([plain[SPAN - WINDOW :], _components(values, WINDOW)]) if stl else plain
        first_test = split - len(values) - 1
        return every[:first_test], every[first_test:-HORIZON]

    @cache
    def network(steps, stl):
        inputs = windows(stl)[0]
        origins = np.arange(split - 1 - len(inputs), split - steps[-1])
        return _torch_lstm(inputs[: len(origins)], values[origins[:, None] + steps], epochs)

    def forecast(strategy, stl):
        steps, test = tuple(range(1, HORIZON + 1)), windows(stl)[1]
        if strategy == "mimo":
            return network(steps, stl)(test)
        if strategy == "direct":
            return np.hstack([network((step,), stl)(test) for step in steps])
        for _ in steps:
            test = np.hstack([test[:, 1:], network((1,), stl)(test)[:, :, None]])
        return test[:, -HORIZON:, 0]

    return _mean_error([forecast(*each) for each in forecasters], values, split, unit)


def _measured(side, forecasters):
    error, seconds = timed(lambda: side(forecasters, EPOCHS))
    return Measure(seconds, f"mean MAE {error:.4f}")


def _spent(work):
    """What `work` returns, its seconds, and the processor's over all threads."""
    started = time.process_time()
    return *timed(work), time.process_time() - started


def _fit_prequent(name):
    importlib.import_module(f"prequent_models.networks.{name}")
    error, seconds, processor = _spent(lambda: _prequent(ALONE, FIT_EPOCHS, name))
    return Measure(seconds, f"MAE {error:.4f}, {processor:.1f} s of CPU")


def _fit_darts(name):
    from darts import TimeSeries

    values, split, unit = _standardised()
    series = TimeSeries.from_values(values)
    model = _darts_network(range(1, HORIZON + 1), FIT_EPOCHS, name)
    _, seconds, processor = _spent(lambda: model.fit(series[:split]))
    forecasts = model.historical_forecasts(
        series, start=split, forecast_horizon=HORIZON, retrain=False, last_points_only=False
    )
    error = _mean_error([each.values()[:, 0] for each in forecasts], values, split, unit)
    return Measure(seconds, f"MAE {error:.4f}, {processor:.1f} s of CPU")


study_prequent = partial(_measured, _prequent, STUDY)
study_darts = partial(_measured, _darts, STUDY)
study_torch = partial(_measured, _torch, STUDY)
lstm_prequent = partial(_measured, _prequent, ALONE)
lstm_darts = partial(_measured, _darts, ALONE)
lstm_torch = partial(_measured, _torch, ALONE)
gru_prequent = partial(_fit_prequent, "gru")
gru_darts = partial(_fit_darts, "gru")
tcn_prequent = partial(_fit_prequent, "tcn")
tcn_darts = partial(_fit_darts, "tcn")
dlinear_prequent = partial(_fit_prequent, "dlinear")
dlinear_darts = partial(_fit_darts, "dlinear")
