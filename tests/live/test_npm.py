"""The npm package from its tarball, beside the native program. Other systems are only imitated."""

import gzip
import json
import os
import random
import re
import struct
import subprocess
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
CONFIG = {
    "model_type": "llama",
    "num_hidden_layers": 4,
    "num_attention_heads": 8,
    "num_key_value_heads": 2,
    "hidden_size": 512,
    "intermediate_size": 1024,
    "vocab_size": 1000,
    "max_position_embeddings": 8192,
    "torch_dtype": "bfloat16",
}
TRACE = "arrival,input,output\n0,100,20\n0.5,300,40\n"
RATES = ["--prefill-rate", "5000", "--decode-rate", "40"]


@pytest.fixture(scope="module")
def tarball():
    packed = sorted(ROOT.glob("dist/kvgauge-*.tgz"), key=os.path.getmtime)
    return packed[-1] if packed else pytest.skip("no npm package: run make npm")


@pytest.fixture(scope="module")
def project(tarball, tmp_path_factory):
    folder = tmp_path_factory.mktemp("project")
    install = ["npm", "install", "--offline", "--no-audit", "--no-fund", "--prefix", folder]
    subprocess.run([*install, tarball], check=True, capture_output=True)
    return folder


@pytest.fixture
def packaged(project, tmp_path):
    """Runs the installed command in `tmp_path`, with the programs in its bin, as on `system`."""

    def run(*words, system="linux", **options):
        pretend = f"Object.defineProperty(process,'platform',{{value:'{system}'}})"
        environment = os.environ | {
            "NODE_OPTIONS": f"--import=data:text/javascript,{pretend}",
            "PATH": f"{tmp_path / 'bin'}{os.pathsep}{os.environ['PATH']}",
        }
        command = [project / "node_modules/.bin/kvgauge", *words]
        return subprocess.run(
            command, cwd=tmp_path, env=environment, capture_output=True, text=True, **options
        )

    return run


def document(done):
    assert done.returncode in (0, 1), done.stderr
    return json.loads(done.stdout)


def add_program(folder, name, script):
    (folder / "bin").mkdir(exist_ok=True)
    (folder / "bin" / name).write_text(f"#!/bin/sh\n{script}\n")
    (folder / "bin" / name).chmod(0o755)


def safetensors_header(name, elements):
    entry = {"dtype": "BF16", "shape": [elements, 1], "data_offsets": [0, 2 * elements]}
    header = json.dumps({name: entry}).encode()
    return struct.pack("<Q", len(header)) + header


def write_files(folder, dice):
    """As people save them, with weights of 5 GiB that are a hole in their file."""
    (folder / "wide.json").write_text(json.dumps(CONFIG), encoding="utf-16")
    (folder / "large").mkdir()
    (folder / "large/config.json").write_text(json.dumps(CONFIG))
    with (folder / "large/model.safetensors").open("wb") as weights:
        weights.write(safetensors_header("model.embed_tokens.weight", 5 << 29))
        weights.truncate(weights.tell() + (5 << 30))
    with gzip.open(folder / "trace.jsonl.gz", "wt") as trace:
        for number in range(200):
            blocks = dice.randint(1, 8)
            request = {
                "timestamp": number // 4 * 250,  # Ties, which heaps may break differently.
                "input_length": 512 * blocks,
                "output_length": dice.choice([16, 200]),
                "hash_ids": [dice.randrange(3) for _ in range(blocks)],
            }
            print(json.dumps(request), file=trace)


def seeded_questions(dice, models):
    for _ in range(40):
        engine = dice.choice(["llama.cpp", "ollama", "vllm", "sglang", "transformers", "mlx"])
        cards = ["m3-ultra-96gb"] if engine == "mlx" else ["rtx3090", "l40s", "h100:2", "h200:8"]
        yield (
            f"size {dice.choice(models)} --engine {engine} --gpu {dice.choice(cards)} --ram 256GB"
            f" --context {dice.randint(100, 30000)} --sequences {dice.randint(1, 40)}"
            f" {dice.choice(['--json', '--json', '--detail', '--lang vi'])}"
        )
    for engine in ("vllm", "sglang", "llama.cpp"):
        yield f"replay qwen3-8b --trace trace.jsonl.gz --engine {engine} --gpu l4 --json"
    yield f"replay qwen3-8b --trace trace.jsonl.gz {' '.join(RATES)} --json"
    yield "fit gemma-3-12b --weights Q4_K_M --gpu rtx4090 --json"
    yield "fit qwen3-8b --context 8k --sequences 32 --json"
    yield "inspect wide.json --json"
    yield "inspect large --json"
    yield "size --help"


def test_it_prints_what_the_native_program_prints(program, tarball, tmp_path):
    dice = random.Random(16)
    write_files(tmp_path, dice)
    models = [model["name"] for model in program.json("models")["models"]]
    questions = [*seeded_questions(dice, models), "inspect absent.json", "size --contxt 8k"]
    (tmp_path / "suites").mkdir()
    cases = [json.dumps({"args": question.split()}) for question in questions]
    (tmp_path / "suites/seeded.jsonl").write_text("\n".join(cases))

    compare = ["node", ROOT / "tools/wasm_check/compare.mjs", tarball, program.path, tmp_path]
    done = subprocess.run(compare, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    # The engines refuse some of the models.
    assert int(re.search(r"(\d+) answers", done.stdout)[1]) >= 35


class Hub(BaseHTTPRequestHandler):
    """A model in three shards. Files are at another origin, and the listing is busy at first."""

    COMMIT = "a" * 40
    SHARDS = {f"model.layers.{n}.mlp.up_proj.weight": f"part-{n}.safetensors" for n in range(3)}
    FILES = {
        "config.json": json.dumps(CONFIG).encode(),
        "model.safetensors.index.json": json.dumps({"weight_map": SHARDS}).encode(),
    } | {file: safetensors_header(name, 1 << 18) + bytes(1 << 19) for name, file in SHARDS.items()}

    def do_GET(self):
        seen = self.server.seen
        seen.append((self.path, self.headers["Authorization"], self.headers["Range"]))
        name = self.path.rpartition("/")[2]
        if "/revision/" in self.path:
            self.reply(200, json.dumps({"sha": self.COMMIT}).encode())
        elif "/tree/" in self.path:
            files = [{"type": "file", "path": p, "size": len(b)} for p, b in self.FILES.items()]
            is_first = sum("/tree/" in path for path, *_ in seen) == 1
            self.reply(503 if is_first else 200, json.dumps(files).encode())
        elif "/resolve/" in self.path:
            self.reply(302, b"", Location=f"http://localhost:{self.server.server_port}/at/{name}")
        else:
            first, last = map(int, re.findall(r"\d+", self.headers["Range"]))
            whole = self.FILES[name]
            span = {"Content-Range": f"bytes {first}-{last}/{len(whole)}"}
            self.reply(206, whole[first : last + 1], **span)

    def reply(self, status, body, **headers):
        self.send_response(status)
        for name, value in {"Content-Length": len(body), **headers}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass


@pytest.fixture
def hub(monkeypatch, tmp_path):
    with ThreadingHTTPServer(("127.0.0.1", 0), Hub) as server:
        server.seen = []
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        monkeypatch.setenv("HF_ENDPOINT", f"http://127.0.0.1:{server.server_port}")
        monkeypatch.setenv("HF_HOME", str(tmp_path / "no-cache"))
        monkeypatch.setenv("HF_TOKEN", "made-up")
        monkeypatch.delenv("KVGAUGE_OFFLINE")
        monkeypatch.delenv("HF_HUB_OFFLINE")
        yield server
        server.shutdown()


def test_the_hub_is_asked_what_the_native_program_asks(packaged, program, hub):
    ours = document(packaged("inspect", "org/tiny", "--json"))
    asked = sorted(hub.seen, key=str)
    hub.seen.clear()
    assert ours == program.json("inspect", "org/tiny")
    assert asked == sorted(hub.seen, key=str)
    assert {token for path, token, _ in asked if path.startswith("/at/")} == {None}
    assert {token for path, token, _ in asked if "/resolve/" in path} == {"Bearer made-up"}


def test_offline_it_asks_nothing(packaged, hub, monkeypatch):
    monkeypatch.setenv("KVGAUGE_OFFLINE", "1")
    done = packaged("inspect", "org/tiny")
    assert (done.returncode, hub.seen) == (3, [])
    assert "unset KVGAUGE_OFFLINE" in done.stderr


@pytest.mark.parametrize("name", ["-", "/dev/stdin"])
def test_a_pipe_that_was_read_before_the_hub_is_still_there(packaged, program, hub, name):
    log = (
        "INFO 10-01 10:00:00 [core.py:77] Initializing a V1 LLM engine (v0.11.0) with config: "
        "model='org/tiny', dtype=torch.bfloat16, max_seq_len=4096\n"
        "INFO 10-01 10:00:01 [gpu_worker.py:1] Available KV cache memory: 10.00 GiB\n"
    )
    ours = packaged("explain", name, "--json", input=log)
    assert hub.seen
    assert document(ours) == program.json("explain", name, input=log)


def test_a_saved_sheet_is_read_again(packaged, tmp_path):
    (tmp_path / "config.json").write_text(json.dumps(CONFIG))
    first = packaged("size", "config.json", "--context", "2k", "--json", "--save", "a.toml")
    again = packaged("size", "a.toml", "--json")
    assert document(again)["cache"] == document(first)["cache"]


@pytest.mark.parametrize(
    "words", ["verify a.toml --launch", "serve --port 0", "report a.toml", "count qwen3-8b -"]
)
def test_what_it_lacks_says_where_to_get_it(packaged, words):
    done = packaged(*words.split(), input='{"prompt": "hello"}\n')
    assert done.returncode == 2
    assert "build the native program" in done.stderr


@pytest.mark.parametrize("system", ["linux", "win32"])
def test_cards_come_from_nvidia_smi(packaged, tmp_path, system):
    row = "GPU-1, 580.65, 8.9, [N/A], 24564, 480, 1000, NVIDIA GeForce RTX 4090"
    add_program(tmp_path, "nvidia-smi", f"printf '{row}\\r\\n{row.replace('-1', '-2')}\\r\\n'")
    devices = document(packaged("size", "qwen3-8b", "--gpu=auto", "--json", system=system))[
        "devices"
    ]
    assert [device["name"] for device in devices] == ["RTX 4090 #0", "RTX 4090 #1"]
    assert devices[0]["usable"]["bytes"] == (24564 - 480) << 20


def test_windows_does_not_take_an_unseen_card_for_none(packaged, tmp_path):
    add_program(tmp_path, "nvidia-smi", "echo No devices were found; exit 6")
    done = packaged("fit", system="win32")
    assert done.returncode == 2
    assert "only NVIDIA's cards can be seen" in done.stderr


def test_a_mac_is_its_chip_with_its_memory(packaged, program, tmp_path):
    script = f"case $2 in machdep*) echo Apple M3 Max;; hw*) echo {64 << 30};; *) echo 0;; esac"
    add_program(tmp_path, "sysctl", script)
    ours = document(packaged("size", "qwen3-8b", "--gpu=auto", "--json", system="darwin"))
    assert ours["devices"] == program.json("size", "qwen3-8b", "--gpu=m3-max-64gb")["devices"]


def test_windows_paths_lead_to_their_folder(packaged, tmp_path):
    (tmp_path / "models/tiny").mkdir(parents=True)
    (tmp_path / "models/tiny/config.json").write_text(json.dumps(CONFIG))
    found = document(packaged("inspect", r"models\tiny\config.json", "--json", system="win32"))
    assert found["model"]["name"] == "tiny"


def test_the_library_is_typed_and_refuses_as_the_command_does(project):
    (project / "use.mts").write_text(f"""
        import {{ InputError, replay, size }} from "kvgauge";
        const answer = await size({{ model: "llama-3.1-8b", context: "4k", sequences: 6 }});
        const bytes: number = answer.cache.kv_bytes;
        const trace = {{ name: "day.csv", text: {json.dumps(TRACE)} }};
        const rates = {{ prefill_rate: 5000, decode_rate: 40 }};
        const day = await replay({{ model: "qwen3-8b", trace, ...rates }});
        // @ts-expect-error
        const error = await size({{ model: "qwen3-8b", contxt: 1 }}).catch((thrown) => thrown);
        console.log(bytes, day.schema, error instanceof InputError);
    """)
    compiler = ROOT / "fronts/npm/node_modules/.bin/tsc"
    options = ["--strict", "--module", "nodenext", "--target", "es2022", "use.mts"]
    typed = subprocess.run([compiler, *options], cwd=project, capture_output=True, text=True)
    assert typed.returncode == 0, typed.stdout
    printed = subprocess.check_output(["node", "use.mjs"], cwd=project, text=True)
    # 2 x 32 layers x 8 heads x 128 x 2 bytes x 4096 positions x 6 sequences
    assert printed.split() == ["3221225472", "1", "true"]
