import numpy as np
import pytest
from numpy.lib.stride_tricks import sliding_window_view

from prequent import Windows
from prequent_models import products


def chunks(spoil):
    """Three series of an anchored channel and one far from 0, in chunks of unlike sizes."""
    random = np.random.default_rng(0)
    series = random.normal(size=(3, 400, 2)).cumsum(axis=1) + np.array([0, 1e4])
    sequence = np.concatenate(sliding_window_view(series, 150, axis=1)).transpose(0, 2, 1).copy()
    sequence[:, :, 0] -= sequence[:, -1:, 0]
    spoil(sequence, random)
    ahead, static, targets = (random.normal(size=(753, *each)) for each in ((2, 1), (1,), (2,)))
    for rows in np.split(np.arange(753), [300, 301, 600]):
        yield Windows(sequence[rows], ahead[rows], static[rows]), targets[rows]


def revise_one_cell(sequence, random):
    sequence[100, 70, 1] += 1e-3


def revise_a_chunk(sequence, random):
    sequence[600:] += random.normal(size=sequence[600:].shape)


@pytest.mark.parametrize(
    ("spoil", "expected"),
    [
        (lambda *_: None, [True, False, True, True]),
        (revise_one_cell, [True, False, True, True]),
        (revise_a_chunk, [True, False, True, False]),
    ],
)
def test_overlapping_windows_give_the_plain_products(monkeypatch, spoil, expected):
    taken, took = [], products._Overlap.took
    monkeypatch.setattr(products, "_EDGES_AT_ONCE", 3)
    monkeypatch.setattr(
        products._Overlap, "took", lambda *given: taken.append(took(*given)) or taken[-1]
    )
    mean, found = products.centred_products(chunks(spoil))
    rows = np.concatenate([np.hstack([each.flat, targets]) for each, targets in chunks(spoil)])
    plain = np.cov(rows.T) * (len(rows) - 1)
    assert taken == expected
    assert mean == pytest.approx(rows.mean(axis=0))
    assert np.abs(found - plain).max() < 1e-12 * plain.max()
