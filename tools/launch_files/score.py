#!/usr/bin/env python3
"""Sets `check` on public launch files against `size` on their commands written out."""

import argparse
import shlex
import sys
import tempfile
from collections import Counter
from enum import IntEnum
from pathlib import Path

from program import Json, ask, figures_of
from sources import Server, Source, read_sources


class Outcome(IntEnum):
    """A file has the last of its servers' outcomes."""

    NO_SERVER = 0
    ANSWERED = 1
    CANNOT_TELL = 2
    MODEL_OUT_OF_REACH = 3
    REFUSED = 4
    NEEDLESS_CANNOT_TELL = 5
    NEEDLESSLY_REFUSED = 6
    MISREAD = 7

    def __str__(self) -> str:
        return self.name.lower().replace("_", " ")


Score = tuple[Outcome, str]
SIGNS_OF_ABSENCE = ["KVGAUGE_OFFLINE", "no such file", "address of a file"]


def size_arguments(source: Source, server: Server) -> list[str]:
    arguments = ["size", *filter(None, [server.model])]
    if server.engine:
        arguments += ["--engine", server.engine]
    if source.gpu:
        arguments += ["--gpu", source.gpu]
    return [*arguments, *source.options(), "--", *shlex.split(server.command)]


def is_room(key: str, got: Json) -> bool:
    """`size` knows neither the file's memory limit nor the servers that share a card."""
    if key.startswith("/host/"):
        return "usable" in key or "free" in key or "in_use" in key
    return bool(got["beside"]) and key.endswith(("/in_use_bytes", "/free_bytes"))


def score_server(program: Path, source: Source, server: Server, got: Json, folder: Path) -> Score:
    reason = str(got.get("reason"))
    if server.unknown:
        if got["fits"] is None:
            return Outcome.CANNOT_TELL, reason
        return Outcome.MISREAD, f"{got['verdict']} without knowing {server.unknown}"
    wanted, refusal = ask(program, size_arguments(source, server), folder)
    if not wanted:
        if got["fits"] is not None:
            return Outcome.MISREAD, f"{got['verdict']}, but size says {refusal}"
        is_absent = any(sign in refusal for sign in SIGNS_OF_ABSENCE)
        return (Outcome.MODEL_OUT_OF_REACH if is_absent else Outcome.CANNOT_TELL), refusal
    ours, theirs = figures_of(got), figures_of(wanted)
    if got["fits"] is None and (wanted["fits"] is not None or not ours):
        return Outcome.NEEDLESS_CANNOT_TELL, reason
    for key in sorted(ours | theirs, key=lambda key: key != "/engine"):
        if ours.get(key) != theirs.get(key) and not is_room(key, got):
            return Outcome.MISREAD, f"{key} is {ours.get(key)}, not {theirs.get(key)}"
    if got["fits"] != (wanted["fits"] and not server.fails) or server.fails not in reason:
        return Outcome.MISREAD, f"{got['verdict']}, not {wanted['verdict']}: {reason}"
    return (Outcome.CANNOT_TELL if got["fits"] is None else Outcome.ANSWERED), got["verdict"]


def score_file(program: Path, source: Source, text: str) -> Score:
    with tempfile.TemporaryDirectory() as scratch:
        folder, name = Path(scratch), Path(source.name).name
        (folder / name).write_text(text)
        found, error = ask(program, ["check", name, *source.options()], folder)
        servers = found.get("servers", [])
        if not found or found["errors"]:
            detail = error or str(found["errors"])
            return (Outcome.REFUSED if source.broken else Outcome.NEEDLESSLY_REFUSED), detail
        if source.broken and servers and all(one["fits"] is None for one in servers):
            return Outcome.CANNOT_TELL, str(servers[0].get("reason"))
        if not servers and not source.broken and (source.optional or not source.server):
            return Outcome.NO_SERVER, ""
        if source.broken or len(servers) != len(source.server):
            return Outcome.MISREAD, f"{len(servers)} servers, not {len(source.server)}"
        pairs = zip(source.server, servers, strict=True)
        return max(score_server(program, source, one, got, folder) for one, got in pairs)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("program", type=Path)
    parser.add_argument("folder", type=Path, help="holds the files that sources.toml names")
    parser.add_argument("only", nargs="*", help="the starts of their names")
    options = parser.parse_args()

    as_published: Counter[Outcome] = Counter()
    with_stand_ins: Counter[Outcome] = Counter()
    for source in read_sources(options.only):
        text = (options.folder / source.name).read_text()
        outcome, detail = score_file(options.program, source, text)
        print(f"{source.name}\t{outcome}\t{detail}")
        as_published[outcome] += 1
        if source.stand_ins:
            changed = source.substituted(text)
            outcome, detail = score_file(options.program, source.with_stand_ins(), changed)
            print(f"  with stand-ins\t{outcome}\t{detail}")
        with_stand_ins[outcome] += 1

    print("\n| Files | As published | With stand-ins |\n|---|---:|---:|")
    for outcome in Outcome:
        print(f"| {outcome} | {as_published[outcome]} | {with_stand_ins[outcome]} |")
    return int(Outcome.MISREAD in as_published + with_stand_ins)


if __name__ == "__main__":
    sys.exit(main())
