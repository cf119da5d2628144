import numpy as np
import pytest

import prequent

pytestmark = pytest.mark.filterwarnings("error")


def ensemble(combine, *members):
    return {"name": "ensemble", "combine": combine, "members": list(members)}


@pytest.mark.parametrize("combine", ["mean", "median"])
def test_the_members_own_forecasts_are_combined(tried, waves, combine):
    alone = [tried(model, waves, season=12).forecast for model in ("naive", "theta")]
    alone.append(tried("ridge", waves, season=12, forecaster={"window": 3}).forecast)
    model = ensemble(combine, "naive", "theta", {"model": "ridge", "window": 3})
    expected = getattr(np, combine)(alone, axis=0)
    np.testing.assert_allclose(tried(model, waves, season=12).forecast, expected)


def test_weights_go_to_the_member_that_was_right(tried):
    outcome = tried(
        ensemble("weights", "naive", "seasonal_naive"), np.tile([1.0, 5, 2], 40), season=3
    )
    assert outcome.mae < 1e-9
    assert "0%, 100%" in outcome.notes


def test_a_misspelt_member_is_refused_with_its_place(tried, waves):
    with pytest.raises(prequent.InputError, match="'theta'") as caught:
        tried(ensemble("mean", "naive", "thetta"), waves)
    assert caught.value.key[-3:] == ("members", 1, "model")


def test_weights_are_refused_without_room_for_a_backtest(tried, waves):
    with pytest.raises(prequent.InputError, match="longer than the horizon"):
        tried(ensemble("weights", "naive", "theta"), waves[:20], horizon=10, test=10)
