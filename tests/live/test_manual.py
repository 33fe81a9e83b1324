"""Runs the `$` lines of the manual's console blocks. `...` stands for any lines of output."""

import os
import re
import subprocess
import sys
from pathlib import Path

DOCS = Path(__file__).parents[2] / "docs"


def examples_in(page):
    blocks = re.findall(r"^```console\n(.*?)^```", (DOCS / page).read_text(), re.M | re.S)
    return re.findall(r"^\$ ((?:.*\\\n)*.*)\n((?:(?!\$ ).*\n)*)", "".join(blocks), re.M)


def follow(page, folder, least=5):
    (folder / "docs").symlink_to(DOCS)
    variables = os.environ | {"KVGAUGE_PYTHON": sys.executable}
    examples = examples_in(page)
    assert len(examples) >= least
    for command, shown in examples:
        if exported := re.fullmatch(r"export (\w+)=(\S+)", command):
            variables[exported[1]] = exported[2]
            continue
        done = subprocess.run(
            command, shell=True, cwd=folder, env=variables, capture_output=True, text=True
        )
        answered_no = "DOES NOT FIT" in done.stdout
        assert done.returncode == answered_no, f"{command}\n{done.stdout}{done.stderr}"
        pattern = re.escape(shown).replace(re.escape("...\n"), r"(?:.*\n)*?")
        assert re.fullmatch(pattern, done.stdout), f"{command}\n{done.stdout}"


def test_the_guide(hub_model, tmp_path):
    follow("guide.md", tmp_path)


def test_the_vietnamese_guide_has_the_same_examples():
    assert examples_in("guide.vi.md") == examples_in("guide.md")


def test_the_page_on_check(tmp_path):
    follow("check.md", tmp_path, least=1)


def test_the_classic_mistakes(tmp_path):
    follow("method.md", tmp_path)
