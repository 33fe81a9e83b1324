"""Lines printed for PowerShell, run by the real one with programs that only say what they got."""

import json
import os
import shlex
import subprocess
import sys

import pytest

STAND_IN = f"""#!{sys.executable} -IS
import json, os, sys, time
words = sys.argv[1:]
if "-f" in words:
    with open(words[words.index("-f") + 1], encoding="utf-8-sig") as file:
        words[words.index("-f") + 1] = file.read()
variables = {{k: v for k, v in os.environ.items() if k.startswith(("OLLAMA_", "CUDA_"))}}
with open("calls", "a") as calls:
    print(json.dumps([os.path.basename(sys.argv[0]), words, variables]), file=calls)
if words == ["serve"] and not os.path.exists("port-taken"):
    os.close(1), os.close(2)
    for _ in range(300):
        time.sleep(0.1 * ('["run"' not in open("calls").read()))
"""

# As npm puts a package's command on the path.
SHIM = '& "$PSScriptRoot/stand-in" $args\n'


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for place in ("bin", "my tools"):
        (tmp_path / place).mkdir()
        for name in ("docker", "llama-server", "ollama", "vllm", "stand-in"):
            (tmp_path / place / name).write_text(STAND_IN)
            (tmp_path / place / name).chmod(0o755)
    (tmp_path / "bin" / "npm-kvgauge.ps1").write_text(SHIM)
    monkeypatch.setenv("PATH", f"{tmp_path}/bin{os.pathsep}{os.environ['PATH']}")
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("POWERSHELL_TELEMETRY_OPTOUT", "1")
    monkeypatch.setenv("POWERSHELL_UPDATECHECK", "Off")
    monkeypatch.setenv("T", "a b")


def calls_of(shell, line):
    with open("calls", "w+") as calls:
        subprocess.run([*shell, line], capture_output=True, timeout=120)
        return [json.loads(call) for call in calls]


@pytest.fixture
def pwsh(need):
    return [need("pwsh"), "-NoProfile", "-NonInteractive", "-Command"]


def printed(program, shell, *words):
    return program.json("size", "--shell", shell, *words)["command"]


VLLM = "vllm serve Qwen/Qwen3-8B --max-model-len 8192"
JSON = shlex.quote('{"a": "it\'s \\"b\\" $c", "d": [1, 2]}')


@pytest.mark.parametrize(
    "line",
    [
        f"CUDA_VISIBLE_DEVICES=0,1 {VLLM} --chat-template {JSON} -cc.mode=0 --seed 007 "
        "--served-model-name a,b 1e5 64GB @c --gpu-memory-utilization 0.90",
        "'./my tools/llama-server' -hf unsloth/Qwen3-8B-GGUF:Q8_0 --alias '' "
        "--chat-template '\u2018a\u2019; b'",
        "cd bin && cd .. && docker run --gpus '\"device=0\"' -e HF_TOKEN=$T -v $(pwd)/m:/m "
        "-v ~/hub:/hub -p ${P:-8000}:8000 vllm/vllm-openai --model Qwen/Qwen3-8B",
    ],
    ids=["variables and JSON", "a quoted program", "steps and references"],
)
def test_a_program_gets_what_it_would_from_a_posix_shell(program, pwsh, line):
    wanted = calls_of(["sh", "-c"], printed(program, "posix", "--", line))
    own = printed(program, "powershell", "--", line)
    assert len(wanted) == 1
    assert calls_of(pwsh, own) == wanted
    assert printed(program, "powershell", "--", own) == own


OLLAMA = ["qwen3-8b", "--engine", "ollama", "--context", "8k", "--set", "num_batch=256"]


def test_ollama_is_started_and_then_given_its_modelfile(program, pwsh):
    calls = calls_of(pwsh, printed(program, "powershell", *OLLAMA))
    serve, create, run = calls
    assert serve == ["ollama", ["serve"], {"OLLAMA_CONTEXT_LENGTH": "8192"}]
    assert create[1][-1] == "FROM qwen3:8b-q4_K_M\nPARAMETER num_batch 256\n"
    assert run[1] == ["run", create[1][1]]


def test_no_model_goes_to_another_server_that_has_the_port(program, pwsh, tmp_path):
    (tmp_path / "port-taken").touch()
    calls = calls_of(pwsh, printed(program, "powershell", *OLLAMA))
    assert [words for _, words, _ in calls] == [["serve"]]


def test_a_value_that_was_left_out_stops_the_line(program, pwsh):
    line = printed(program, "powershell", "--", f"{VLLM} --api-key sesame")
    assert "sesame" not in line
    assert calls_of(pwsh, line) == []


def test_kvgauges_own_commands_pass_through_a_script(program, pwsh):
    options = "--engine transformers --gpu rtx4090,rtx3060 --ram 64GB --context 8k"
    text = program.run("fit", "qwen3-8b", "--shell", "powershell", *options.split()).stdout
    line = next(
        row[row.index("kvgauge size") :] for row in text.splitlines() if "kvgauge size" in row
    )
    assert calls_of(pwsh, "npm-" + line)[0][1] == shlex.split(line)[1:]
    assert "rtx4090,rtx3060" in shlex.split(line)
