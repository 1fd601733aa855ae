"""The programs in examples/, compiled against librlda.so as its manual says."""

import subprocess

import pytest

from harness import ROOT, binary

pytestmark = [pytest.mark.sqlite_only, pytest.mark.unsanitized]


def run_example(name, folder, *arguments):
    build = binary().parent
    subprocess.run(["cc", "-std=c11", "-Wall", "-Wextra", "-Wpedantic", "-Werror",
                    ROOT / "examples" / f"{name}.c", f"-I{ROOT}/include", f"-L{build}",
                    f"-Wl,-rpath,{build}", "-lrlda", "-o", folder / name], check=True)
    return subprocess.run([folder / name, *arguments], cwd=folder, capture_output=True, text=True)


def test_the_manuals_program_names_its_probe(tmp_path):
    source = (ROOT / "examples" / "identify.c").read_text()
    assert source in (ROOT / "docs" / "library.md").read_text()
    assert run_example("identify", tmp_path).stdout == "match: subject 2\n"


def test_a_saved_model_projects(tmp_path):
    # The means lie 2 either side of x = 2, which the projection scales to 1.
    assert run_example("project", tmp_path).stdout == "1.5\n"


def test_a_failure_names_its_cause(tmp_path):
    done = run_example("project", tmp_path, "absent/model")
    assert done.returncode == 1 and "absent/model" in done.stderr
