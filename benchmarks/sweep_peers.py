"""What the sweep sets beside each model and decomposer: a peer, or the bare library call.

A model's peer takes a table and its season, fits, and returns the function that forecasts from it.
A decomposer's takes one window and its season.
"""

import logging
from functools import partial

import numpy as np
import pandas as pd
from numpy.lib.stride_tricks import sliding_window_view

import statistical
from sweep_inputs import HORIZON, WINDOW, series_of

HIDDEN, BATCH, TREES, SVM_ROWS, MODES, TRIALS = 16, 128, 20, 1000, 3, 4


def _statsforecast(name, frame, season):
    from statsforecast import StatsForecast, models

    plain = {"naive": models.Naive(), "seasonal_naive": models.SeasonalNaive(season)}
    model = plain.get(name) or statistical.peer(name, season)
    engine = StatsForecast([model], freq=pd.infer_freq(frame["ds"][:3]))
    if name not in ("ets", "arima", "theta"):  # These learn nothing that new data would keep.
        return lambda: engine.forecast(df=frame, h=HORIZON)
    fitted = engine.fit(frame).fitted_[:, 0]
    return lambda: [m.forward(y, HORIZON) for m, y in zip(fitted, series_of(frame), strict=True)]


def _examples(frame):
    """Windows and what follows them, standardised by series, as changes from the last value."""
    series = series_of(frame)
    rows = sliding_window_view(series / series.std(axis=1)[:, None], WINDOW + HORIZON, axis=1)
    rows = rows.reshape(-1, WINDOW + HORIZON)
    rows = rows - rows[:, WINDOW - 1, None]
    return rows[:, :WINDOW], rows[:, WINDOW:]


def _latest(frame):
    series = series_of(frame)
    return (series[:, -WINDOW:] - series[:, -1:]) / series.std(axis=1)[:, None]


def _estimator(name, frame, season):
    from sklearn import ensemble, linear_model, multioutput, svm
    from xgboost import XGBRegressor

    inputs, targets = _examples(frame)
    each = multioutput.MultiOutputRegressor
    model = {
        "ridge": linear_model.Ridge(),
        "xgboost": XGBRegressor(n_estimators=TREES, n_jobs=1),
        "sklearn": each(ensemble.HistGradientBoostingRegressor(max_iter=TREES)),
        "svm": each(svm.SVR()),
    }[name]
    kept = np.random.default_rng(0).permutation(len(inputs))[:SVM_ROWS] if name == "svm" else ...
    model.fit(inputs[kept], targets[kept])
    return lambda: model.predict(_latest(frame))


def _torch(name, frame, season):
    import torch
    from torch import nn

    torch.set_num_threads(1)
    if name == "mlp":
        body = nn.Sequential(
            nn.Linear(WINDOW, HIDDEN), nn.ReLU(), nn.Linear(HIDDEN, HIDDEN), nn.ReLU()
        )
    else:
        body = getattr(nn, name.upper())(1, HIDDEN, batch_first=True)
    head = nn.Linear(HIDDEN, HORIZON)

    def network(rows):
        return head(body(rows) if name == "mlp" else body(rows[..., None])[0][:, -1])

    inputs, targets = (torch.tensor(each, dtype=torch.float32) for each in _examples(frame))
    optimiser = torch.optim.Adam([*body.parameters(), *head.parameters()])
    for batch in torch.randperm(len(inputs)).split(BATCH):
        optimiser.zero_grad()
        nn.functional.mse_loss(network(inputs[batch]), targets[batch]).backward()
        optimiser.step()
    return torch.no_grad()(lambda: network(torch.tensor(_latest(frame), dtype=torch.float32)))


def _darts(name, frame, season):
    from darts import TimeSeries, models

    logging.disable(logging.WARNING)
    kind = partial(models.TCNModel, num_filters=HIDDEN) if name == "tcn" else models.DLinearModel
    quiet = {"enable_progress_bar": False, "enable_model_summary": False}
    model = kind(WINDOW, HORIZON, batch_size=BATCH, n_epochs=1, pl_trainer_kwargs=quiet)

    def series():
        return [TimeSeries.from_values(each.astype(np.float32)) for each in series_of(frame)]

    model.fit(series())
    return lambda: model.predict(HORIZON, series())


_STATISTICAL = ("naive", "seasonal_naive", "croston", "tsb", "imapa", "ets", "arima", "theta")
# By model: the module that a script would import, and the peer.
MODELS = {
    name: (module, partial(peer, name))
    for module, peer, names in (
        ("statsforecast", _statsforecast, _STATISTICAL),
        ("sklearn.ensemble", _estimator, ("ridge", "sklearn", "svm")),
        ("xgboost", _estimator, ("xgboost",)),
        ("torch", _torch, ("lstm", "gru", "mlp")),
        ("darts.models.forecasting.tcn_model", _darts, ("tcn", "dlinear")),
    )
    for name in names
}


def _seasonal(name, window, season):
    from statsmodels.tsa.seasonal import MSTL, STL

    return (STL(window, season) if name == "stl" else MSTL(window, periods=season)).fit()


def _empirical(name, window, season):
    import PyEMD

    noisy = {} if name == "emd" else {"trials": TRIALS, "parallel": False}
    return getattr(PyEMD, name.upper())(FIXE=10, **noisy)(window, max_imf=MODES)


def _vmd(name, window, season):
    from vmdpy import VMD

    return VMD(window / window.std(), 2000, 0, MODES, True, 1, 1e-7)


def _wavelet(name, window, season):
    import pywt

    return pywt.swt(window, "haar", MODES, trim_approx=True, norm=True)


def _ssa(name, window, season):
    lagged = sliding_window_view(window, WINDOW)
    shapes = np.linalg.eigh(lagged.T @ lagged)[1][:, -MODES:]
    return [np.convolve(lagged @ shape, shape) for shape in shapes.T]


DECOMPOSERS = {
    name: (module, partial(peer, name))
    for module, peer, names in (
        ("statsmodels.tsa.seasonal", _seasonal, ("stl", "mstl")),
        ("PyEMD", _empirical, ("emd", "eemd", "ceemdan")),
        ("vmdpy", _vmd, ("vmd",)),
        ("pywt", _wavelet, ("wavelet",)),
        ("numpy", _ssa, ("ssa",)),
    )
    for name in names
}
