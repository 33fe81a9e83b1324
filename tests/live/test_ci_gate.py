"""The pre-commit hook, under pre-commit, and the steps of the GitHub action, under bash."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import yaml

ROOT = Path(__file__).resolve().parents[2]
FITS = "vllm serve Qwen/Qwen3-8B --max-model-len 8192\n"
FAILS = "vllm serve Qwen/Qwen3-8B --max-model-len 8192 --gpu-memory-utilization 0.1\n"


def run(*words, cwd, **environment):
    return subprocess.run(
        words, cwd=cwd, env=os.environ | environment, capture_output=True, text=True
    )


def commit_all(folder):
    identity = ["-c", "user.name=test", "-c", "user.email=test@example.invalid"]
    for words in (["init"], ["add", "."], [*identity, "commit", "--no-gpg-sign", "-m", "Add"]):
        assert run("git", *words, cwd=folder).returncode == 0
    return run("git", "rev-parse", "HEAD", cwd=folder).stdout.strip()


def test_the_hook_stops_a_server_that_would_not_start(need, tmp_path):
    pytest.importorskip("pre_commit")
    need("git")
    hooks, work = tmp_path / "hooks", tmp_path / "work"
    hooks.mkdir()
    (work / "deploy").mkdir(parents=True)
    shutil.copy(ROOT / ".pre-commit-hooks.yaml", hooks)
    hook = {"id": "kvgauge-check", "files": "^deploy/", "args": ["deploy", "--gpu", "h100"]}
    repository = {"repo": str(hooks), "rev": commit_all(hooks), "hooks": [hook]}
    (work / ".pre-commit-config.yaml").write_text(yaml.dump({"repos": [repository]}))
    commit_all(work)

    def hook_on(script):
        (work / "deploy/start.sh").write_text(script)
        run("git", "add", ".", cwd=work)
        home = str(tmp_path / "cache")
        return run(sys.executable, "-m", "pre_commit", "run", cwd=work, PRE_COMMIT_HOME=home)

    passed, failed = hook_on(FITS), hook_on(FAILS)
    assert (passed.returncode, failed.returncode) == (0, 1), passed.stdout + failed.stdout
    assert "Passed" in passed.stdout
    assert "deploy/start.sh:1" in failed.stdout


@pytest.fixture
def step(tmp_path):
    """Runs the action's step that ends in a word, with the inputs where action.yml puts them."""
    action = yaml.safe_load((ROOT / "action.yml").read_text())

    def run_step(word, path=os.environ["PATH"], **inputs):
        found = next(s for s in action["runs"]["steps"] if s.get("run", "").endswith(word))
        assert "${{" not in found["run"]
        values = {
            f"${{{{ inputs.{name} }}}}": inputs.get(name, declared["default"])
            for name, declared in action["inputs"].items()
        }
        return run(
            *("bash", "-e", "-c", found["run"]),
            cwd=tmp_path,
            PATH=path,
            GITHUB_ACTION_PATH=str(ROOT),
            GITHUB_OUTPUT=str(tmp_path / "output"),
            GITHUB_STEP_SUMMARY=str(tmp_path / "summary"),
            RUNNER_TEMP=str(tmp_path),
            **{name: values[value] for name, value in found.get("env", {}).items()},
        )

    return run_step


def test_the_action_annotates_and_summarises_a_change(step, tmp_path):
    (tmp_path / "old.sh").write_text(FITS)
    (tmp_path / "new $(version).sh").write_text(FAILS)
    assert step("check", files="old.sh\n", options="--gpu\nh100").returncode == 0

    done = step("check", files="new $(version).sh", against="old.sh", options="--gpu h100")
    assert done.returncode == 1, done.stderr
    assert "::error file=new $(version).sh,line=1," in done.stdout
    assert "--gpu-memory-utilization 0.1 is added" in (tmp_path / "summary").read_text()


def test_an_earlier_version_from_a_pipe_stands_in_its_files_place(program, tmp_path):
    (tmp_path / "start.sh").write_text(FAILS)
    answer = program.json(
        "check", tmp_path / "start.sh", "--gpu", "h100", "--against", "-", input=FITS
    )
    assert [change["edits"] for change in answer["changes"]] == [
        ["--gpu-memory-utilization 0.1 is added."]
    ]


def test_the_action_builds_only_where_kvgauge_is_missing(step, tmp_path):
    assert step("locate").returncode == 0
    assert not (tmp_path / "output").exists()

    folders = os.environ["PATH"].split(os.pathsep)
    without = os.pathsep.join(f for f in folders if not shutil.which("kvgauge", path=f))
    assert step("locate", path=without).returncode == 0
    outputs = dict(line.split("=") for line in (tmp_path / "output").read_text().splitlines())
    assert outputs["key"].startswith("kvgauge-")

    # What the cache restores into that folder is what the check runs.
    Path(outputs["folder"]).mkdir()
    shutil.copy(shutil.which("kvgauge"), outputs["folder"])
    (tmp_path / "start.sh").write_text(FITS)
    assert step("check", path=without, files="start.sh", options="--gpu h100").returncode == 0
