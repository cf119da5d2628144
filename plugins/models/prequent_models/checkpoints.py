"""Finding and loading pretrained weights, from trusted places only."""

import hashlib
import os
import threading
from dataclasses import dataclass
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import numpy as np

from prequent import Floats, InputError, suggest

PUBLISHED = (
    "amazon/chronos-2",
    *(f"amazon/chronos-bolt-{size}" for size in ("tiny", "mini", "small", "base")),
)
TRUSTED = "PREQUENT_CHRONOS_CHECKPOINTS"

_WEIGHTS = "model.safetensors"
_loading = threading.Lock()


@dataclass(frozen=True)
class Checkpoint:
    pipeline: Any
    digest: str
    """Of the weights."""
    covariates: bool
    """Whether it reads other columns than the target, and other series."""
    probabilities: tuple[float, ...]
    """Of the quantiles that it was trained to give."""

    def quantiles(self, inputs: list[dict[str, Any]], horizon: int, together: bool) -> Floats:
        """`(inputs, horizon, probabilities)`."""
        import torch

        options: dict[str, Any] = {"cross_learning": together, "batch_size": 2**30}
        given: list[Any] = inputs
        if not self.covariates:
            given, options = [torch.from_numpy(each["target"]) for each in inputs], {}
        found, _ = self.pipeline.predict_quantiles(
            given, prediction_length=horizon, quantile_levels=list(self.probabilities), **options
        )
        return np.array([each.numpy().reshape(horizon, -1) for each in found], np.float64)


def require_trusted(name: str) -> str:
    """A checkpoint's configuration steers what is loaded, so a file may not name just any."""
    trusted = [*PUBLISHED, *filter(None, map(str.strip, os.environ.get(TRUSTED, "").split(",")))]
    if name not in trusted:
        raise InputError(
            f"{name!r} is not a trusted checkpoint. {suggest(name, trusted)} To use your own, "
            f"list it in the environment variable {TRUSTED}."
        )
    return name


def require_library() -> None:
    if find_spec("chronos") is None:
        raise InputError(
            "The model 'chronos' needs Prequent's `chronos` extra. "
            "Install it from a checkout with: pip install '.[chronos]'"
        )


def load(name: str) -> Checkpoint:
    """Loaded once in a process, however many fits ask at the same time."""
    require_library()
    with _loading:
        return _load(require_trusted(name))


@cache
def _load(name: str) -> Checkpoint:
    # Imported here, so that listing plugins does not wait for PyTorch.
    from chronos import BaseChronosPipeline, Chronos2Pipeline
    from huggingface_hub import hf_hub_download

    try:
        folder = Path(name)
        if name in PUBLISHED or not folder.is_dir():
            hf_hub_download(name, "config.json")
            folder = Path(hf_hub_download(name, _WEIGHTS)).parent
        with (folder / _WEIGHTS).open("rb") as file:
            digest = hashlib.file_digest(file, "sha256").hexdigest()
    except (OSError, ValueError) as error:
        raise InputError(
            f"Cannot get config.json and {_WEIGHTS} of {name!r} ({error}). Check the name and the "
            "connection.",
            ("checkpoint",),
        ) from error
    pipeline = BaseChronosPipeline.from_pretrained(
        str(folder), use_safetensors=True, trust_remote_code=False
    )
    return Checkpoint(
        pipeline, digest, isinstance(pipeline, Chronos2Pipeline), tuple(pipeline.quantiles)
    )
