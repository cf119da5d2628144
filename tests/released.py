"""Opening the files that a release saved, under whichever libraries are installed."""

import zipfile
from importlib import metadata

import pytest
from packaging.version import Version

import prequent


def opened(path, versions=None):
    """The forecaster; or None, once it is seen to be refused for needing a newer library.

    `versions` are those of the libraries whose own formats the file holds.
    """
    for library, saved in (versions or _as_pinned_in_the_release(path)).items():
        installed = metadata.version(library)
        if Version(saved) > Version(installed):
            words = f"(?i)saved with {library} {saved}.* {library} {installed} .*Upgrade {library}"
            with pytest.raises(prequent.InputError, match=words):
                prequent.load(path)
            return None
    return prequent.load(path)


def _as_pinned_in_the_release(path):
    with zipfile.ZipFile(path) as archive:
        blobs = [archive.read(name) for name in archive.namelist() if name.startswith("blobs/")]
    return dict(
        ("scikit-learn", "1.9.1") if blob.startswith(b"PK") else ("xgboost", "3.2.0")
        for blob in blobs
        if b"manifest.json" not in blob  # With several targets, each one's own file is a blob.
    )
