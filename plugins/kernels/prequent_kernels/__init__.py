"""Compiling the built-in plugins' kernels with numba.

numba is slow to import, so a plugin imports the module of its kernels when it first needs them.
"""

import hashlib
import inspect
import threading
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from numba.extending import is_jitted

from prequent_kernels.folder import private_folder

Function = TypeVar("Function", bound=Callable[..., object])

_OPTIONS = {"nogil": True, "error_model": "numpy", "fastmath": {"contract"}}
_redirecting = threading.Lock()


def kernel(function: Function) -> Function:
    """Compiled on its first call, and cached on disk if any folder can be written.

    It releases the GIL and checks no bounds. Each type of argument is compiled anew, and a
    read-only or strided array is a type of its own.
    """
    # numba watches only the kernel's own file, but the cache also holds what it calls in others.
    function.__qualname__ += f"_{_fingerprint(function)}"
    cached = numba.njit(cache=True, no_cfunc_wrapper=True, **_OPTIONS)
    with _redirecting:
        with suppress(RuntimeError):  # neither the package's folder nor the home can be written
            return cast(Function, cached(function))
        if folder := private_folder():
            usual, numba.config.CACHE_DIR = numba.config.CACHE_DIR, str(folder)
            try:
                with suppress(RuntimeError):
                    return cast(Function, cached(function))
            finally:
                numba.config.CACHE_DIR = usual
    return cast(Function, numba.njit(**_OPTIONS)(function))


def routine(function: Function) -> Function:
    """A part of kernels, cached within them. It compiles faster, but Python cannot call it."""
    compiler = numba.njit(no_cpython_wrapper=True, no_cfunc_wrapper=True, **_OPTIONS)
    return cast(Function, compiler(function))


def _fingerprint(function: Any) -> str:
    """Of this file, the function's, and those of the compiled functions that are within reach."""
    files, waiting = {__file__}, [function]
    while waiting:
        if (file := inspect.getfile(each := waiting.pop())) not in files:
            files.add(file)
            waiting += [value.py_func for value in each.__globals__.values() if is_jitted(value)]
    return hashlib.sha256(b"".join(sorted(map(_source, files)))).hexdigest()[:12]


@cache
def _source(file: str) -> bytes:
    return Path(file).read_bytes() if Path(file).is_file() else b""
