"""Compiles kernels, and caches them for as long as none of their sources changes."""

import ast
import fcntl
import hashlib
import os
import sys
from collections.abc import Callable
from contextlib import ExitStack, suppress
from functools import cache
from importlib.util import resolve_name
from pathlib import Path
from typing import Any

from numba import njit, types

UNCACHED: list[str] = []  # kernels for which no folder can be written, so that they compile at every start


def kernel(function: Callable[..., Any]) -> Any:
    compiled = _compile(function, nogil=True, _nrt=True, forceinline=False)
    try:
        compiled.enable_caching()
    except (RuntimeError, OSError):
        UNCACHED.append(function.__qualname__)
        return compiled
    files, folder = compiled._cache._cache_file, compiled._cache.cache_path
    # numba watches only the kernel's own file, though it builds other files' kernels and constants in.
    files._source_stamp = _fingerprint(function.__module__)
    files.load, files.save = _in_turns(files.load, folder), _in_turns(files.save, folder)
    return compiled


def _in_turns(access: Callable[..., Any], folder: str) -> Callable[..., Any]:
    """numba writes an index and then the code, so processes that compile side by side could mix up two kernels."""

    def locked(*arguments: Any) -> Any:
        with ExitStack() as stack:
            with suppress(OSError):  # some file systems have no locks
                descriptor = os.open(folder, os.O_RDONLY)
                stack.callback(os.close, descriptor)
                fcntl.flock(descriptor, fcntl.LOCK_EX)
            return access(*arguments)

    return locked


def helper(function: Callable[..., Any]) -> Any:
    """A part of kernels that neither makes nor returns an array, and so needs no atomic counts of references."""
    return _Helper(function, is_inlined=False)


def inlined(function: Callable[..., Any]) -> Any:
    """A helper that is called too often to pay for a call, which hands over seven words for each array."""
    return _Helper(function, is_inlined=True)


class _Helper:
    """Only kernels can call it: an entry for Python takes about as long to compile as a small function."""

    def __init__(self, function: Callable[..., Any], is_inlined: bool) -> None:
        self._compiled = _compile(function, no_cpython_wrapper=True, _nrt=False, forceinline=is_inlined)
        self._numba_type_ = types.Dispatcher(self._compiled)


def _compile(function: Callable[..., Any], **options: bool) -> Any:
    # With NumPy's error model a division has no zero check, which would block vectorisation.
    compiled = njit(error_model="numpy", no_cfunc_wrapper=True, **options)(function)
    # numba would compile it again for each constant that another kernel passes in.
    template_for = compiled.get_call_template
    compiled.get_call_template = lambda kinds, named: template_for(tuple(map(types.unliteral, kinds)), named)
    return compiled


@cache
def _fingerprint(module: str) -> str:
    """Of a module's source, and of all that it imports from its own package and this one, however indirectly."""
    packages = {name.partition(".")[0] for name in (module, __name__)}
    sources: dict[str, bytes] = {}
    waiting = [module]
    while waiting:
        name = waiting.pop()
        if name not in sources and name in sys.modules and name.partition(".")[0] in packages:
            sources[name], imported = _read(name)
            waiting += imported
    return hashlib.sha256(b"".join(sources[name] for name in sorted(sources))).hexdigest()


@cache
def _read(name: str) -> tuple[bytes, list[str]]:
    """A loaded module's source, and the names in it that may be imported modules."""
    module = sys.modules[name]
    file = getattr(module, "__file__", None)
    source = Path(file).read_bytes() if file else b""
    imported = []
    for statement in ast.parse(source).body:
        if isinstance(statement, ast.Import):
            imported += [alias.name for alias in statement.names]
        elif isinstance(statement, ast.ImportFrom):
            parent = resolve_name("." * statement.level + (statement.module or ""), module.__package__)
            imported += [parent, *(f"{parent}.{alias.name}" for alias in statement.names)]
    return source, imported
