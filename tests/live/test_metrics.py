"""Metrics that a real llama-server gives under a known load."""

import json
import random
import time
import urllib.request

from servers import fetch, free_port, serving
from tiny_gguf import LETTERS, write_tiny_gguf

FLAGS = ["-c", "4096", "-np", "8"]


def burst(url, sequences, prompt, output):
    """Prompts that share a request start in one step."""
    prompts = [random.Random(seed).choices(LETTERS, k=prompt) for seed in range(sequences)]
    body = {"prompt": prompts, "n_predict": output, "ignore_eos": True, "cache_prompt": False}
    opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    with opener.open(url + "/completion", json.dumps(body).encode(), timeout=240) as response:
        assert len(json.load(response)) == sequences


def test_scrapes_give_the_load_back(program, need, tmp_path):
    model, port = write_tiny_gguf(tmp_path / "tiny.gguf"), free_port()
    command = [need("llama-server"), "-m", model, *FLAGS]
    own = ["--host", "127.0.0.1", "--port", port, "--offline", "--no-warmup", "--metrics", "-t", 1]
    idle, light, heavy = (tmp_path / f"{name}.prom" for name in ("idle", "light", "heavy"))
    with serving(command + own, port, OMP_NUM_THREADS="1") as server:
        idle.write_text(fetch(server.url + "/metrics"))
        burst(server.url, 2, 40, 60)
        light.write_text(fetch(server.url + "/metrics"))
        start = time.monotonic()
        burst(server.url, 5, 150, 50)
        seconds = time.monotonic() - start
        heavy.write_text(fetch(server.url + "/metrics"))

    def sized(*options):
        answer = program.json("size", *options, "--", *command)
        load = answer["load"]
        return (load["sequences"], load["longest"] - load["output"], load["output"]), answer

    assert sized("--metrics", light)[0] == (2, 40, 60)
    for first, second in ((light, heavy), (heavy, light)):
        load, answer = sized("--metrics", first, "--metrics", second, "--interval", seconds)
        assert load == (5, 150, 50)
        assert round(answer["metrics"]["throughput"]["value"] * seconds) == 5 * 50

    refused = program.run("size", "--metrics", idle, "--", *command)
    assert refused.returncode == 2
    assert "finished no request" in refused.stderr
