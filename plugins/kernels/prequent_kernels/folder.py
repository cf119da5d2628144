"""A place for compiled code where neither the package's folder nor the home can be written."""

import os
import stat
import tempfile
from pathlib import Path


def private_folder() -> Path | None:
    """This user's folder among the temporary files, unless someone else could have filled it.

    Whatever lies in it will be run.
    """
    if not hasattr(os, "geteuid"):
        return None
    try:
        folder = Path(tempfile.gettempdir(), f"prequent-kernels-{os.geteuid()}")
        folder.mkdir(mode=0o700, exist_ok=True)
        found = folder.lstat()
    except OSError:
        return None
    own = stat.S_ISDIR(found.st_mode) and found.st_uid == os.geteuid()
    return folder if own and not found.st_mode & 0o077 else None
