"""Corrects the estimate by one run on this CPU, and scores it on other loads. See README.md."""

import argparse
import json
import random
import socket
import statistics
import subprocess
import time
import urllib.error
import urllib.request
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from random_gguf import Shape, tiny_gguf, write_random_gguf

FIGURES = ("decode", "first_token", "throughput")
CORRECTIONS = {"none": None, "run record": "run.json", "llama-bench": "bench.json"}
DIRECT = urllib.request.build_opener(urllib.request.ProxyHandler({}))


@dataclass(frozen=True)
class Case:
    shape: Shape
    input: int
    output: int
    clients: int

    def __str__(self) -> str:
        return f"{self.shape}, {self.clients} x ({self.input} + {self.output})"

    def command(self, threads: int) -> list[str]:
        context = (self.input + self.output + 256) * self.clients
        flags = f"-m {self.shape}.gguf -c {context} -np {self.clients} -t {threads} --cache-ram 0"
        return ["llama-server", *flags.split()]


def drawn_cases(seed: int, formats: list[str], scale: int) -> list[Case]:
    """One case for each format, on a model of 12 to 30 million weights times `scale`."""
    draw = random.Random(seed)
    cases: list[Case] = []
    for weights in formats:
        width = draw.choice([256, 512, 768])
        layers = scale * max(3, round(draw.uniform(12e6, 30e6) / (11.5 * width**2)))
        shape = Shape(layers, width, 3 * width, draw.choice([2, 4]), weights)
        clients = [1, 2, 3, 5][len(cases) % 4]
        prompt = draw.randint(300, 900) // clients
        cases.append(Case(shape, prompt, draw.randint(40, 80) // min(clients, 2), clients))
    return cases


@contextmanager
def server(command: list[str], folder: Path) -> Iterator[tuple[str, int]]:
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    words = [*command, "--host", "127.0.0.1", "--port", str(port)]
    quiet = subprocess.DEVNULL
    with subprocess.Popen(words, cwd=folder, stdout=quiet, stderr=quiet) as process:
        try:
            while process.poll() is None:
                try:
                    DIRECT.open(f"http://127.0.0.1:{port}/health").close()
                    break
                except urllib.error.URLError:
                    time.sleep(0.1)
            else:
                raise SystemExit(f"{' '.join(command)} did not start")
            yield f"http://127.0.0.1:{port}/completion", process.pid
        finally:
            process.terminate()


def timings_of(url: str, prompt: int, output: int) -> dict[str, float]:
    tokens = random.choices(tiny_gguf.LETTERS, k=prompt)
    body = {"prompt": tokens, "n_predict": output, "ignore_eos": True, "cache_prompt": False}
    with DIRECT.open(url, json.dumps(body).encode()) as reply:
        timings: dict[str, float] = json.load(reply)["timings"]
    return timings


def observe(case: Case, folder: Path, threads: int) -> dict[str, float]:
    """By the server's own clock. Each of several clients sends two requests in turn."""
    rounds = 1 if case.clients == 1 else 2
    with (
        server(case.command(threads), folder) as (url, process),
        ThreadPoolExecutor(case.clients) as clients,
    ):
        timings_of(url, 32, 2)
        alone = None if case.clients == 1 else timings_of(url, case.input, 1)
        began = time.monotonic()
        requests = range(rounds * case.clients)
        answers = list(clients.map(lambda _: timings_of(url, case.input, case.output), requests))
        seconds = time.monotonic() - began
        ran, waited = map(int, Path(f"/proc/{process}/schedstat").read_text().split()[:2])
    each = statistics.mean(answer["predicted_ms"] for answer in answers) / 1000
    return {
        "decode": (case.output - 1) / each,
        "first_token": (alone or answers[0])["prompt_ms"] / 1000,
        "throughput": len(answers) * case.output / seconds,
        "waited": waited / (ran + waited),
    }


def measure_machine(program: Path, folder: Path, shape: Shape, threads: int) -> None:
    command = " ".join(Case(shape, 384, 32, 4).command(threads))
    (folder / "sheet.toml").write_text(
        f'version = 1\n[engine]\ncommand = "{command}"\n'
        "[load]\ninput = 96\nlong_input = 512\noutput = 40\nsequences = 4\n"
    )
    verify = [str(program), "verify", "sheet.toml", "--launch", "--record", "run.json"]
    subprocess.run(verify, cwd=folder, check=True, capture_output=True)
    bench = f"llama-bench -m {shape}.gguf -p 256 -n 48 -r 1 -fa 1 -t {threads} -o json"
    done = subprocess.run(bench.split(), cwd=folder, check=True, capture_output=True)
    (folder / "bench.json").write_bytes(done.stdout)


def estimate(program: Path, folder: Path, case: Case, measured: str | None) -> Any:
    load = f"--input {case.input} --output {case.output} --sequences {case.clients} --json"
    words = [str(program), "size", *load.split(), *(["--measured", measured] if measured else [])]
    words += ["--", *case.command(1)]
    done = subprocess.run(words, cwd=folder, check=True, capture_output=True)
    return json.loads(done.stdout)["speed"]


def print_errors(program: Path, folder: Path, seen: dict[Case, list[dict[str, float]]]) -> None:
    print("Estimate over observed, less 1, in percent: answer / first token / throughput")
    columns = ["Case", "Waited for a core", "Passes differ by", "Observed", *CORRECTIONS]
    print(f"| {' | '.join(columns)} |\n{'|---' * len(columns)}|")
    scores: dict[str, list[tuple[float, bool]]] = {name: [] for name in CORRECTIONS}
    for case, passes in seen.items():
        timed = {key: [one[key] for one in passes] for key in passes[0]}
        observed = {key: statistics.median(values) for key, values in timed.items()}
        cells = [
            f"{observed['waited']:.0%}",
            f"{max(max(timed[key]) / min(timed[key]) for key in FIGURES) - 1:.0%}",
            " / ".join(f"{observed[key]:.3g}" for key in FIGURES),
        ]
        for name, measured in CORRECTIONS.items():
            speed = estimate(program, folder, case, measured)
            errors = [100 * (speed[key]["value"] / observed[key] - 1) for key in FIGURES]
            inside = [speed[key]["low"] <= observed[key] <= speed[key]["high"] for key in FIGURES]
            scores[name] += zip(map(abs, errors), inside, strict=True)
            cells.append(" / ".join(f"{error:+.0f}" for error in errors))
        print(f"| {case} | {' | '.join(cells)} |")
    for name, found in scores.items():
        sizes = [size for size, _ in found]
        print(
            f"Corrected by {name}: {sum(size <= 25 for size in sizes)} of {len(sizes)} within 25%, "
            f"median {statistics.median(sizes):.0f}%, worst {max(sizes):.0f}%, "
            f"{sum(inside for _, inside in found)} in their range"
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("program", type=Path)
    parser.add_argument("folder", type=Path, help="keeps the models, and what was observed")
    parser.add_argument("--seed", type=int, default=0, help="draws the other models and loads")
    parser.add_argument("--formats", default="Q4_K,Q4_K,Q4_K,Q4_K,Q8_0,Q4_0,Q6_K")
    parser.add_argument("--scale", type=int, default=1, help="multiplies the layers of each model")
    parser.add_argument("--passes", type=int, default=3, help="each case is the median of these")
    parser.add_argument("--threads", type=int, default=1)
    parser.add_argument("--only", choices=["write", "observe", "score"], help="one of the steps")
    options = parser.parse_args()
    program, folder = options.program.resolve(), options.folder.resolve()
    cases = drawn_cases(options.seed, options.formats.split(","), options.scale)
    measured = Shape(6 * options.scale, 512, 1536, 2, "Q4_K")
    kept = folder / "observed.json"

    if options.only in (None, "write"):
        folder.mkdir(parents=True, exist_ok=True)
        for shape in {measured, *(case.shape for case in cases)}:
            write_random_gguf(folder / f"{shape}.gguf", shape)
    if options.only in (None, "observe"):
        measure_machine(program, folder, measured, options.threads)
        observed: dict[str, list[dict[str, float]]] = {str(case): [] for case in cases}
        for case in cases * options.passes:
            observed[str(case)].append(observe(case, folder, options.threads))
        kept.write_text(json.dumps(observed))
    if options.only in (None, "score"):
        observed = json.loads(kept.read_text())
        print_errors(program, folder, {case: observed[str(case)] for case in cases})


if __name__ == "__main__":
    main()
