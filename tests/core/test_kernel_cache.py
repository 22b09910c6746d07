"""Each `kernel()` is a fresh function, as a new process would make it, so only the disk can spare it compiling."""

import errno
import runpy
import tempfile
from pathlib import Path

import numba
import pytest

from simmel.core import kernel_cache
from simmel.core.files import sealed

SOURCE = "from simmel.core.compiling import entry_point\n@entry_point('a test')\ndef add(x): return x + {}\n"


@pytest.fixture
def kernel(tmp_path, monkeypatch):
    monkeypatch.setattr(numba.config, "CACHE_DIR", "")
    kernel_cache._say_unsaved.cache_clear()

    def run(argument=1, step=1):
        """The result, and whether it came from the disk."""
        path = tmp_path / "kernels.py"
        if not path.exists() or path.read_text() != SOURCE.format(step):
            path.write_text(SOURCE.format(step))
        add = runpy.run_path(str(path), run_name=__name__)["add"]
        return add(argument), bool(add.stats.cache_hits)

    return run


def test_each_variant_source_and_version_has_its_own_code(kernel, monkeypatch):
    with sealed("a model may not write, but its kernels are kept"):
        assert [kernel(1), kernel(0.5), kernel(1), kernel(0.5)] == [(2, False), (1.5, False), (2, True), (1.5, True)]
    assert kernel(step=22) == (23, False)
    monkeypatch.setattr(kernel_cache, "_VERSIONS", ("another",))
    assert kernel(step=22) == (23, False)


def test_a_damaged_file_is_compiled_again_and_mended(kernel, tmp_path):
    kernel()
    [file] = (tmp_path / "__pycache__").glob("*.nbc")
    whole = file.read_bytes()
    for damaged in (b"", whole[:1000], whole[:1000] + bytes(500) + whole[1500:]):
        file.write_bytes(damaged)
        assert [kernel(), kernel()] == [(2, False), (2, True)]


def test_with_nowhere_to_write_the_installed_code_is_used_and_the_rest_compiled(kernel, monkeypatch, capsys):
    def refuse(*_, **__):
        raise OSError(errno.EROFS, "Read-only file system")

    kernel()
    monkeypatch.setattr(tempfile, "TemporaryFile", refuse)
    monkeypatch.setattr(Path, "write_bytes", refuse)
    monkeypatch.setattr("os.makedirs", refuse)
    assert [kernel(1), kernel(0.5)] == [(2, True), (1.5, False)]
    assert "set NUMBA_CACHE_DIR" in capsys.readouterr().err
