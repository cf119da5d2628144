import numpy as np
import pytest
from statsmodels.tsa.forecasting.theta import ThetaModel

pytestmark = pytest.mark.filterwarnings("error")


@pytest.mark.parametrize(("seasonal", "theta"), [("auto", 2), ("add", 2), ("none", 4)])
def test_forecasts_equal_statsmodels(tried, waves, seasonal, theta):
    values = waves + np.random.default_rng(1).normal(0, 0.5, len(waves)).cumsum()
    library = ThetaModel(
        values[:-15],
        period=12,
        deseasonalize=seasonal != "none",
        method="add" if seasonal == "add" else "mul",
    )
    model = {"name": "theta", "seasonal": seasonal, "theta": theta}
    outcome = tried(model, values, horizon=15, test=15, season=12)
    np.testing.assert_allclose(outcome.forecast[0], library.fit().forecast(15, theta), atol=0.01)


def test_a_ramp_is_continued_at_half_its_slope(tried):
    outcome = tried("theta", np.arange(1.0, 105), horizon=4, test=4)
    np.testing.assert_allclose(outcome.forecast[0], [100.5, 101, 101.5, 102], atol=1e-3)
