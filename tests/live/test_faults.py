"""The program as a process, when the hub, the disk or its reader fails, and under Ctrl-C."""

import ctypes
import json
import os
import resource
import shutil
import signal
import struct
import subprocess
import sys
import tempfile
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest
from servers import free_port, serving, wait_for, write_sheet

CONFIG = {
    "model_type": "llama",
    "num_hidden_layers": 2,
    "num_attention_heads": 2,
    "hidden_size": 64,
}
HEADER = json.dumps({"lm_head.weight": {"dtype": "U8", "shape": [999], "data_offsets": [0, 999]}})
FILES = {
    "config.json": json.dumps(CONFIG).encode(),
    "model.safetensors": struct.pack("<Q", len(HEADER)) + HEADER.encode() + bytes(999),
}
TOKENIZER = {"model": {"type": "BPE", "vocab": {"a": 0}, "merges": []}}
TRACE = "timestamp,input_tokens,output_tokens\n" + "0,100,50\n" * 20
EMPTY_SERIES = "seconds,resident,queued,cache_bytes,useful_bytes\n"
REPLAY = "replay qwen3-8b --trace trace.csv --prefill-rate 5000 --decode-rate 40 --engine llama.cpp"
SAVES = {
    "sheet": "size qwen3-8b --context 8k --save",
    "series": f"{REPLAY} --series",
    "chart": f"{REPLAY} --chart",
    "steps": f"{REPLAY} --steps",
    "report": "report sheet.toml --html",
}
INTERRUPTED = (-signal.SIGINT, "kvgauge: interrupted")


class Hub(BaseHTTPRequestHandler):
    """Ignores ranges. Each request for a file meets the next of the server's `faults`."""

    def do_GET(self):
        name = self.path.rpartition("/")[2]
        if "/revision/" in self.path:
            return self.reply(200, json.dumps({"sha": "a" * 40}).encode())
        if name not in FILES:
            listing = [{"type": "file", "path": n, "size": len(b)} for n, b in FILES.items()]
            return self.reply(200, json.dumps(listing).encode())
        fault = self.server.faults.pop() if self.server.faults else None
        if fault == "stall":
            self.server.stalled.set()
            self.connection.recv(1)
        elif fault == "limit":
            self.reply(429, b"", {"Retry-After": 0})
        elif fault == "long limit":
            self.reply(429, b"", {"Retry-After": 300})
        elif fault == "allowance":
            self.reply(402, b"", {"X-Error-Code": "EgressLimitReached"})
        elif fault == "cut":
            self.reply(200, FILES[name][:20], {"Content-Length": len(FILES[name])})
        elif fault == "cut, no length":
            self.reply(200, FILES[name][:20], {"Content-Length": None})
        else:
            self.reply(200, FILES[name])

    def reply(self, status, body, headers=None):
        self.send_response(status)
        for name, value in ({"Content-Length": len(body)} | (headers or {})).items():
            if value is not None:
                self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass


@pytest.fixture
def hub(monkeypatch, tmp_path):
    with ThreadingHTTPServer(("127.0.0.1", 0), Hub) as server:
        server.faults, server.stalled = [], threading.Event()
        monkeypatch.delenv("KVGAUGE_OFFLINE")
        monkeypatch.delenv("HF_HUB_OFFLINE")
        monkeypatch.setenv("HF_ENDPOINT", f"http://127.0.0.1:{server.server_port}")
        monkeypatch.setenv("HF_HOME", str(tmp_path / "hub"))
        monkeypatch.setenv("HF_HUB_DISABLE_IMPLICIT_TOKEN", "1")
        threading.Thread(target=server.serve_forever, args=(0.02,)).start()
        yield server
        server.shutdown()


@pytest.fixture(autouse=True)
def folder(monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    Path("trace.csv").write_text(TRACE)
    load = {"input": 900, "output": 100, "sequences": 4}
    write_sheet(tmp_path, model={"name": "llama-3.1-8b"}, engine={"name": "vllm"}, load=load)


@pytest.fixture
def paged_server():
    port = free_port()
    mock = Path(__file__).with_name("paged_server.py")
    with serving([sys.executable, mock, "serve", "llama-3.1-8b", "--port", port], port) as server:
        yield server


def capped(limit, most):
    return lambda: resource.setrlimit(limit, (most, most))


def start(program, line, **options):
    return subprocess.Popen(
        [program.path, *line.split()],
        stdout=subprocess.DEVNULL,
        stderr=subprocess.PIPE,
        text=True,
        # A shell starts its background jobs with Ctrl-C ignored.
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
        **options,
    )


def interrupt(running):
    """The status and the last line."""
    with running:
        running.send_signal(signal.SIGINT)
        return running.wait(60), running.stderr.read().rstrip().rpartition("\n")[2]


def contents():
    return {path.name: path.read_bytes() for path in Path().iterdir()}


@pytest.mark.parametrize("fault", ["stall", "limit", "cut", "cut, no length"])
def test_a_passing_fault_of_the_hub_changes_nothing(program, hub, monkeypatch, fault):
    clean = program.json("inspect", "test/model")
    monkeypatch.setenv("HF_HUB_DOWNLOAD_TIMEOUT", "1" if fault == "stall" else "60")
    hub.faults = [fault]
    assert program.json("inspect", "test/model") == clean
    assert not hub.faults and not Path("hub").exists()


@pytest.mark.parametrize(
    "fault, cause",
    [
        ("stall", "could not be read"),
        ("limit", "status 429; try again later"),
        ("long limit", "try again in 300 seconds"),
        ("cut", "could not be read"),
        ("cut, no length", "cut its reply short"),
    ],
)
def test_a_lasting_fault_of_the_hub_is_named(program, hub, monkeypatch, fault, cause):
    monkeypatch.setenv("HF_HUB_DOWNLOAD_TIMEOUT", "1" if fault == "stall" else "60")
    hub.faults = [fault] * 20
    done = program.run("inspect", "test/model")
    assert (done.returncode, done.stdout) == (3, "")
    assert "test/model/config.json" in done.stderr and cause in done.stderr


def test_a_spent_allowance_is_named(program, hub):
    hub.faults = ["allowance"]
    assert "download allowance is used up" in program.run("inspect", "test/model").stderr


@pytest.mark.parametrize("saved", SAVES)
def test_a_disk_that_fills_leaves_the_old_file(program, saved):
    words = SAVES[saved].split()
    assert program.run(*words, "saved").returncode == 0
    before = contents()
    done = program.run(*words, "saved", preexec_fn=capped(resource.RLIMIT_FSIZE, 16))
    assert (done.returncode, contents()) == (3, before)
    assert "saved: cannot write it: file too large" in done.stderr
    assert "no space left on device" in program.run(*words, "/dev/full").stderr


def test_a_disk_that_fills_leaves_the_old_record(program, paged_server):
    words = ["verify", "sheet.toml", "--url", paged_server.url, "--record", "run.json"]
    assert program.run(*words).returncode == 0
    before = contents()
    done = program.run(*words, preexec_fn=capped(resource.RLIMIT_FSIZE, 16))
    assert (done.returncode, contents()) == (3, before)
    assert "run.json: cannot write it" in done.stderr


def test_saving_to_standard_output_keeps_the_file_behind_it(program):
    Path("log").write_text("earlier\n")
    with Path("log").open("a") as log:
        subprocess.run([program.path, *SAVES["series"].split(), "/dev/stdout"], stdout=log)
    assert Path("log").read_text().startswith("earlier\n")
    assert "Untested" in Path("log").read_text()


@pytest.mark.parametrize("cause", ["Broken pipe", "No space left on device"])
def test_an_answer_that_cannot_be_written_is_a_failure(program, cause):
    reader, writer = os.pipe()
    os.close(reader)
    with os.fdopen(writer, "w") as pipe, open("/dev/full", "w") as full:
        output = pipe if cause == "Broken pipe" else full
        done = subprocess.run([program.path, "models"], stdout=output, stderr=subprocess.PIPE)
    assert (done.returncode, done.stderr.decode()) == (
        3,
        f"kvgauge: cannot write the answer: {cause}\n",
    )


def test_ctrl_c_during_a_read_of_the_hub(program, hub):
    hub.faults = ["stall"]
    running = start(program, "size test/model --context 8 --save saved.toml")
    assert hub.stalled.wait(60)
    assert interrupt(running) == INTERRUPTED
    assert not Path("saved.toml").exists()


@pytest.mark.parametrize("line", ["count . -", f"{REPLAY.replace('trace.csv', '-')} --series old"])
def test_ctrl_c_during_a_count_or_a_replay(program, line):
    Path("tokenizer.json").write_text(json.dumps(TOKENIZER))
    Path("old").write_text(EMPTY_SERIES)
    before = contents()
    running = start(program, line, stdin=subprocess.PIPE)
    # More than a pipe holds, so the program is at work when this returns.
    running.stdin.write("a prompt\n" * 50_000 if line.startswith("count") else TRACE * 2000)
    running.stdin.flush()
    assert interrupt(running) == INTERRUPTED
    assert contents() == before


def test_ctrl_c_during_a_save_leaves_a_whole_file_and_no_draft(program):
    Path("trace.csv").write_text(TRACE + "0,10,2000\n" * 200)
    assert program.run(*SAVES["steps"].split(), "whole").returncode == 0
    running = start(program, f"{SAVES['steps']} saved")
    while running.poll() is None and not any(name.startswith("saved") for name in os.listdir()):
        pass
    interrupt(running)
    assert sorted(os.listdir()) == ["saved", "sheet.toml", "trace.csv", "whole"]
    assert Path("saved").read_bytes() == Path("whole").read_bytes()


def test_ctrl_c_ends_serve(program):
    running = start(program, "serve --port 0")
    assert "The page is at" in running.stderr.readline()
    assert interrupt(running) == INTERRUPTED


def test_ctrl_c_during_verify_leaves_a_record_that_opens(program, paged_server):
    # Long answers, so that the run is still going when the server is stopped.
    load = {"input": 100, "output": 3000, "sequences": 1}
    write_sheet(Path(), model={"name": "llama-3.1-8b"}, engine={"name": "vllm"}, load=load)
    running = start(program, f"verify sheet.toml --url {paged_server.url} --record run.json")
    wait_for(Path("run.json").exists)
    paged_server.send_signal(signal.SIGSTOP)
    assert interrupt(running) == INTERRUPTED
    assert json.loads(Path("run.json").read_text())["finished"] is False
    assert program.run("report", "sheet.toml", "run.json").returncode in (0, 1)


@pytest.mark.parametrize(
    "name, parts, words, cause",
    [
        ("s.toml", ("", "a.", 500_000, "a = 1"), "size", "a key of more than 16 parts"),
        ("r.json", ('{"a": [', "0,", 8_000_000, "0]}"), "report sheet.toml", "8,000,000 values"),
        ("r.jsonl", ('{"prompt": [', "0,", 8_000_000, "0]}"), "count .", "8,000,000 values"),
        ("r.jsonl", ('{"prompt": "', "a ", 2**25, 'a"}'), "count .", "limit of 64 MiB"),
    ],
)
def test_a_file_that_would_exhaust_memory_is_refused(program, name, parts, words, cause):
    Path("tokenizer.json").write_text(json.dumps(TOKENIZER))
    first, repeated, times, last = parts
    Path(name).write_text(first + repeated * times + last)
    done = program.run(*words.split(), name)
    assert done.returncode == 2 and cause in done.stderr


def test_want_of_memory_is_named(program):
    Path("config.json").write_text('{"a": [' + "0," * 7_000_000 + "0]}")
    done = program.run("inspect", "config.json", preexec_fn=capped(resource.RLIMIT_DATA, 2**27))
    assert done.returncode == 3 and "this machine ran out of memory" in done.stderr


def test_a_count_that_runs_out_of_memory_says_so_wherever_that_happens(program):
    """The limits rise until the count ends, past the reader, the threads and the tokenizer."""
    Path("tokenizer.json").write_text(json.dumps(TOKENIZER))
    Path("long.jsonl").write_text((json.dumps({"prompt": "a" * 400_000}) + "\n") * 4)
    words = "count", "tokenizer.json", "long.jsonl", "--threads", 2
    failures = 0
    for mib in range(8, 512, 6):
        done = program.run(*words, preexec_fn=capped(resource.RLIMIT_DATA, mib << 20))
        if done.returncode == 0:
            break
        failures += 1
        assert done.returncode == 3, (mib, done.stderr)
        assert "ran out of memory" in done.stderr
    assert failures > 2 and done.returncode == 0


def test_a_program_copied_without_its_modules_names_the_missing_one(program):
    Path("tokenizer.json").write_text(json.dumps(TOKENIZER))
    Path("r.jsonl").write_text('{"prompt": "a"}')
    words = "count", "tokenizer.json", "r.jsonl"
    assert program.run(*words).returncode == 0
    alone = shutil.copy(shutil.which("kvgauge"), Path.cwd())
    done = subprocess.run([alone, *words], capture_output=True, text=True, check=False)
    assert done.returncode == 3 and "it needs lib/kvgauge/tokens.so" in done.stderr


def test_a_file_that_is_read_only_is_not_replaced(program):
    def without_roots_rights():
        drop_capability, override_permissions = 24, 1
        ctypes.CDLL(None).prctl(drop_capability, override_permissions, 0, 0, 0)

    Path("saved").write_text(EMPTY_SERIES)
    Path("saved").chmod(0o444)
    done = program.run(*SAVES["series"].split(), "saved", preexec_fn=without_roots_rights)
    assert (done.returncode, Path("saved").read_text()) == (2, EMPTY_SERIES)
    assert "permission denied" in done.stderr


def test_a_flat_folder_of_too_many_files_is_refused(program):
    with tempfile.TemporaryDirectory() as many:
        for first in range(11):
            Path(many, str(first)).touch()
            for link in range(9100):
                os.link(f"{many}/{first}", f"{many}/{first}-{link}")
        assert "more than 100,000 files" in program.run("inspect", many).stderr
