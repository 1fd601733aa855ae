"""The examples of docs/api.md, as printed."""

import json
import os
import re
import subprocess

import pytest

from harness import ROOT


@pytest.mark.guide
@pytest.mark.sqlite_only
def test_the_examples_succeed(daemon):
    blocks = re.findall(r"```sh\n(.*?)```", (ROOT / "docs/api.md").read_text(), re.DOTALL)
    script = 'curl() { command curl -sS --noproxy "*" --fail-with-body "$@"; }\n' + "".join(blocks)
    run = subprocess.run(["bash", "-ec", script], env={**os.environ, "RLDA_URL": daemon.url},
                         capture_output=True, text=True, timeout=60)
    assert run.returncode == 0, run.stdout + run.stderr
    _, single, batch, verified, *_, erased = map(json.loads, run.stdout.splitlines())
    assert (single["subject"], verified["decision"], erased["samples"]) == ("ada", "match", 2)
    assert [result["subject"] for result in batch["results"]] == ["alan", None]
