"""Runs kvgauge offline, with nothing of this machine's environment."""

import json
import subprocess
from collections.abc import Sequence
from pathlib import Path
from typing import Any

Json = dict[str, Any]
ENVIRONMENT = {"KVGAUGE_OFFLINE": "1", "HOME": "/nonexistent", "LC_ALL": "C.UTF-8"}
# What an answer says about the server itself, and not about its file.
FIGURES = ["model", "engine", "load", "cache", "weights", "devices", "host", "pool"]


def ask(program: Path, arguments: Sequence[str], folder: Path) -> tuple[Json, str]:
    """The JSON, which is empty for a refusal, and the standard error."""
    ended = subprocess.run(
        [program.resolve(), arguments[0], "--json", *arguments[1:]],
        cwd=folder,
        env=ENVIRONMENT,
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
        timeout=600,
        check=False,
    )
    if ended.returncode not in range(5):
        raise SystemExit(f"status {ended.returncode} from {arguments}:\n{ended.stderr}")
    return json.loads(ended.stdout or "{}"), ended.stderr.strip()


def numbers_in(value: object, path: str = "") -> dict[str, object]:
    """Each number by its JSON pointer."""
    if isinstance(value, dict | list):
        items = value.items() if isinstance(value, dict) else enumerate(value)
        return {k: v for key, item in items for k, v in numbers_in(item, f"{path}/{key}").items()}
    return {path: value} if isinstance(value, int | float) else {}


def figures_of(answer: Json) -> dict[str, object]:
    figures = numbers_in({key: answer.get(key) for key in FIGURES})
    return figures | {"/engine": answer.get("engine")} if answer.get("cache") else {}
