"""A figure as a vector file."""

from __future__ import annotations

import json
import os
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

from prequent import InputError, PrequentError, replacing

if TYPE_CHECKING:
    from plotly.graph_objects import Figure


def save(figure: Figure, path: str | PathLike[str], width: int = 800) -> None:
    """Write a figure as SVG or PDF, as `path` ends. `width` is in pixels, 96 to the inch.

    It needs the `figures` extra, and Chrome or Chromium to draw with.
    """
    path = Path(path)
    if (kind := path.suffix.lower()[1:]) not in ("svg", "pdf"):
        raise InputError(f"Cannot tell a format from {path.name!r}. End it in .svg or .pdf.")
    try:
        import kaleido
        from kaleido.errors import ChromeNotFoundError
    except ImportError:
        raise InputError(
            "Saving a figure needs Prequent's `figures` extra. Install it from a checkout with: "
            "pip install '.[figures]'"
        ) from None
    size = {"format": kind, "width": width, "height": figure.layout.height or 450}
    shown = json.loads(figure.to_json())
    # On paper, nobody can click a hidden line's name to show it.
    shown["data"] = [each for each in shown["data"] if each.get("visible") != "legendonly"]
    try:
        drawn = kaleido.calc_fig_sync(shown, size, kopts=_browser())
    except ChromeNotFoundError:
        raise PrequentError(
            "Saving a figure needs Chrome or Chromium. Install one, or run `kaleido_get_chrome`."
        ) from None
    with replacing(path) as file:
        file.write(drawn)


def _browser() -> dict[str, Any]:
    """Kaleido's options for a browser that stays offline and keeps its sandbox."""
    from choreographer.browsers import Chromium

    class Offline(Chromium):  # type: ignore[misc]
        def get_cli(self) -> list[str]:
            return [*super().get_cli(), "--disable-background-networking", "--disable-quic"]

    # Chromium does not start as root with its sandbox on.
    root = hasattr(os, "geteuid") and os.geteuid() == 0
    return {"browser_cls": Offline, "enable_sandbox": not root, "mathjax": False, "timeout": 120}
