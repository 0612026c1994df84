"""Compiles each shipped pack and runs its tests once in a process, since both take seconds."""

from functools import cache

from lockgate.core.pack.files import digest
from lockgate.core.pack.loader import load_pack
from lockgate.core.trials import run_tests
from lockgate.runtime import bundled
from lockgate.runtime.pack_folder import read_folder
from lockgate.server import migrate
from lockgate.store.registry import versions
from tests.support import site


@cache
def _shipped():
    return {digest(read_folder(folder)) for folder in bundled.folder("packs").iterdir() if folder.is_dir()}


def _once(function, digest_of):
    results = {}

    def remembering(argument):
        name = digest_of(argument)
        if name not in _shipped():
            return function(argument)
        if name not in results:
            results[name] = function(argument)
        return results[name]

    return remembering


load_once = _once(load_pack, digest)


def shipped_pack(name):
    return load_once(read_folder(bundled.folder("packs") / name))


@cache
def shipped_results(name):
    """The result of each of the pack's own tests."""
    return run_tests(shipped_pack(name))


def compile_and_test_once(patch):
    """Both are pure functions of a pack's files. Any other pack goes through them every time."""
    for module in (migrate, versions, site):
        patch.setattr(module, "load_pack", load_once)
    patch.setattr(migrate, "run_tests", _once(migrate.run_tests, lambda pack: pack.digest))
