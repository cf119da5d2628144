"""The run file that is handed to someone who came without one."""

import os
import zlib
from pathlib import Path

from prequent import Run

RUN_FILE = "run.yaml"


def own_run_file(run: Run, folder: Path) -> str:
    """The text of the run as a file in `folder`, which finds the data from there."""
    paths = run.data.path
    assert paths is not None

    def from_folder(path: str) -> str:
        data, start = Path(path).resolve(), folder.resolve()
        return os.path.relpath(data, start) if data.drive == start.drive else str(data)

    moved = from_folder(paths) if isinstance(paths, str) else list(map(from_folder, paths))
    data = run.data.model_copy(update={"path": moved})
    text = run.model_copy(update={"data": data}).to_yaml()
    return _heading(text) + text


def is_untouched(path: Path) -> bool:
    """Whether `own_run_file` gave this file's text."""
    heading, _, text = path.read_text(encoding="utf-8", errors="replace").partition("\n")
    return heading + "\n" == _heading(text)


def _heading(text: str) -> str:
    return f"# Written by Prequent ({zlib.crc32(text.encode()):08x}). Yours to edit and run.\n"
