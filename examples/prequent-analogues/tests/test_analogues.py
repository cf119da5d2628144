import numpy as np
import pandas as pd

import prequent
from prequent_verify.conformance import assert_conforms


def test_it_keeps_the_contract():
    assert_conforms("model", "analogues")


def test_a_pattern_on_a_slope_is_continued():
    values = np.tile([0.0, 5, 1, 9, 2], 30) + np.arange(150)
    frame = pd.DataFrame({"t": np.arange(147), "y": values[:147]})
    run = prequent.Run(data={"time": "t", "target": "y"}, horizon=3, forecasters={"a": "analogues"})
    np.testing.assert_allclose(prequent.fit(run, frame).forecast()["forecast"], values[147:])
