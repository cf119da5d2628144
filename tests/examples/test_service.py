import runpy
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from fastapi.testclient import TestClient

import prequent

APP = Path(__file__).parents[2] / "examples" / "service" / "app.py"
FRAME = pd.DataFrame(
    {
        "day": pd.date_range("2024-01-01", periods=200).strftime("%Y-%m-%d"),
        "sales": 50 + np.random.default_rng(0).normal(size=200).cumsum(),
    }
)
ROWS = FRAME.to_dict("records")


@pytest.fixture(scope="module")
def fitted():
    data = {"time": "day", "target": "sales"}
    run = prequent.Run(data=data, horizon=3, forecasters={"linear": "ridge"}, levels=[80])
    return prequent.fit(run, FRAME[:150])


@pytest.fixture(scope="module")
def client(fitted, tmp_path_factory):
    path = tmp_path_factory.mktemp("service") / "model.prequent"
    fitted.save(path)
    return TestClient(runpy.run_path(str(APP))["create_app"](path))


def test_the_model_describes_what_it_needs(client):
    assert client.get("/model").json() == {
        "forecaster": "linear",
        "horizon": 3,
        "levels": [80],
        "quantiles": [],
        "questions": {},
        "columns": {"day": "time", "sales": "target"},
    }


def test_requests_at_once_each_get_their_own_forecast(client, fitted):
    ends = range(192, 200)
    with ThreadPoolExecutor(4) as pool:
        answers = pool.map(lambda end: client.post("/forecast", json={"rows": ROWS[:end]}), ends)
    for end, answer in zip(ends, answers, strict=True):
        got, expected = pd.DataFrame(answer.json()["forecasts"]), fitted.forecast(FRAME[:end])
        assert got["time"][0].startswith(FRAME["day"][end])
        for column in ("forecast", "lo_80", "hi_80"):
            np.testing.assert_allclose(got[column], expected[column])


def test_a_forecaster_with_questions_also_answers_them(client, tmp_path):
    questions = {"sum": {"total": 3}, "low": {"below": 52.5}}
    data = {"time": "day", "target": "sales"}
    run = prequent.Run(data=data, horizon=3, quantiles=[0.9], questions=questions)
    fitted = prequent.fit(run, FRAME[:150], "naive")
    fitted.save(tmp_path / "model.prequent")
    asked = TestClient(runpy.run_path(str(APP))["create_app"](tmp_path / "model.prequent"))
    assert asked.get("/model").json()["questions"] == questions
    got = pd.DataFrame(asked.post("/forecast", json={"rows": ROWS}).json()["answers"])
    pd.testing.assert_frame_equal(got, fitted.answers(FRAME), check_dtype=False)
    assert "answers" not in client.post("/forecast", json={"rows": ROWS}).json()


@pytest.mark.parametrize(
    ("body", "named"),
    [
        ({}, "rows"),
        ({"rows": []}, "rows"),
        ({"rows": [{"day": [1]}]}, "day"),
        ({"rows": [{"day": row["day"]} for row in ROWS]}, "sales"),
        ({"rows": [*ROWS, {"day": "soon", "sales": 1}]}, "soon"),
        ({"rows": ROWS[:2]}, "shorter"),
    ],
)
def test_bad_input_gets_422_with_the_reason(client, body, named):
    answer = client.post("/forecast", json=body)
    assert answer.status_code == 422
    assert named in answer.json()["detail"]


@pytest.mark.parametrize("text", ["{", '{"rows": NaN}'])
def test_malformed_json_gets_422(client, text):
    answer = client.post("/forecast", content=text, headers={"content-type": "application/json"})
    assert answer.status_code == 422
