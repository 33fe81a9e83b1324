#!/usr/bin/env python3
"""The CPU time of `check` on some servers, and on ten times as many."""

import argparse
import json
import resource
import tempfile
from collections.abc import Callable
from pathlib import Path

from program import ask


def command(index: int) -> str:
    """No two are alike, so that no answer can be reused."""
    return f"vllm serve Qwen/Qwen3-0.6B --max-model-len {1024 + index}"


def manifest(index: int) -> str:
    variables = {"kind": "ConfigMap", "metadata": {"name": f"v{index}"}, "data": {"A": "b"}}
    container = {
        "name": "server",
        "image": "vllm/vllm-openai",
        "command": ["sh", "-c", command(index)],
        "envFrom": [{"configMapRef": {"name": f"v{index}"}}],
        "resources": {"limits": {"nvidia.com/gpu": 1}},
    }
    pod = {"kind": "Pod", "metadata": {"name": f"p{index}"}, "spec": {"containers": [container]}}
    return "".join(f"---\n{json.dumps({'apiVersion': 'v1'} | one)}\n" for one in (variables, pod))


def swap_file(count: int) -> str:
    return "models:\n" + "".join(f"  m{i}:\n    cmd: {command(i)}\n" for i in range(count))


SHAPES: dict[str, Callable[[int], dict[str, str]]] = {
    "manifests in a folder": lambda count: {f"{i}.yaml": manifest(i) for i in range(count)},
    "documents in one file": lambda count: {"all.yaml": "".join(map(manifest, range(count)))},
    "scripts in a folder": lambda count: {f"{i}.sh": command(i) for i in range(count)},
    "models of llama-swap": lambda count: {"llama-swap.yaml": swap_file(count)},
}


def children_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def seconds_for(program: Path, files: dict[str, str], servers: int) -> float:
    with tempfile.TemporaryDirectory() as scratch:
        for name, text in files.items():
            Path(scratch, name).write_text(text)
        before = children_seconds()
        found, error = ask(program, ["check", ".", "--gpu", "l4"], Path(scratch))
        used = children_seconds() - before
    if not found.get("fits") or len(found["servers"]) != servers:
        raise SystemExit(f"not all of {servers} servers were found to fit: {error}")
    return used


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("program", type=Path)
    parser.add_argument("--servers", type=int, default=200)
    options = parser.parse_args()

    few, many = options.servers, 10 * options.servers
    print(f"| CPU seconds | {few} servers | {many} servers | Ratio |\n|---|---:|---:|---:|")
    for name, make in SHAPES.items():
        short, long = (seconds_for(options.program, make(count), count) for count in (few, many))
        print(f"| {name} | {short:.2f} | {long:.2f} | {long / short:.1f} |")


if __name__ == "__main__":
    main()
