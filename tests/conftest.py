import os
from pathlib import Path
from types import SimpleNamespace

import pytest

from exactprob.cli import main

SHARED = Path(__file__).resolve().parents[2] / "shared"


@pytest.fixture
def shared():
    """The folder of public test files, which lies beside the project."""
    if not SHARED.is_dir():
        assert not os.environ.get("CI"), f"CI must have the public test files in {SHARED}"
        pytest.skip("the public test files are not in ../shared")
    return SHARED


@pytest.fixture
def run(capsys, tmp_path, monkeypatch):
    """Run the command line in an empty folder, after writing any files given."""
    monkeypatch.chdir(tmp_path)

    def command(*arguments, files=None):
        for name, content in (files or {}).items():
            (tmp_path / name).parent.mkdir(exist_ok=True)
            (tmp_path / name).write_bytes(
                content if isinstance(content, bytes) else content.encode()
            )
        status = main([str(argument) for argument in arguments])
        out, err = capsys.readouterr()
        return SimpleNamespace(status=status, out=out, err=err)

    return command
