"""The run file that is handed to someone who came without one."""

import os
import zlib
from pathlib import Path

from prequent import InputError, Run
from prequent_cli.outputs import Write, as_text

_NAME = "run.yaml"


def own_run_file(run: Run, folder: Path) -> dict[str, Write]:
    """The run as a file in `folder`, which finds the data from there."""
    _check_untouched(folder / _NAME)
    paths = run.data.path
    assert paths is not None

    def from_folder(path: str) -> str:
        data, start = Path(path).resolve(), folder.resolve()
        return os.path.relpath(data, start) if data.drive == start.drive else str(data)

    moved = from_folder(paths) if isinstance(paths, str) else list(map(from_folder, paths))
    data = run.data.model_copy(update={"path": moved})
    text = run.model_copy(update={"data": data}).to_yaml()
    return {_NAME: as_text(_heading(text) + text)}


def _check_untouched(path: Path) -> None:
    """Refuse to write over a run file that the user wrote or has edited since."""
    if path.is_file():
        heading, _, text = path.read_text(encoding="utf-8", errors="replace").partition("\n")
        if heading + "\n" != _heading(text):
            raise InputError(f"{path} is a run file of your own. Move it, or choose another --out.")


def _heading(text: str) -> str:
    return f"# Written by Prequent ({zlib.crc32(text.encode()):08x}). Yours to edit and run.\n"
