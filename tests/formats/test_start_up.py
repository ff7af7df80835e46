"""A program loads none of the readers and writers of other formats."""

import subprocess
import sys


def test_a_program_loads_no_reader(tmp_path):
    (tmp_path / "a.prob").write_text("X ~ die(6)\nP(X > 2)?")
    command = [
        sys.executable,
        "-X",
        "importtime",
        "-m",
        "exactprob",
        "solve",
        str(tmp_path / "a.prob"),
    ]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    loaded = {line.split()[-1] for line in done.stderr.splitlines()}
    assert "2/3" in done.stdout
    assert {name for name in loaded if name.startswith("exactprob.formats.")} == {
        "exactprob.formats.files",
        "exactprob.formats.readers",
    }
