#!/usr/bin/env python3
"""Saves each public launch file as Windows and people do, and compares the readings."""

import argparse
import codecs
import sys
import tempfile
from collections import Counter
from collections.abc import Callable
from pathlib import Path

from program import Json, ask, figures_of
from sources import read_sources


def with_title(text: str) -> str:
    """A script keeps its first line."""
    start = text.index("\n") + 1 if text.startswith("#!") else 0
    return f"{text[:start]}# Máy chủ: the server's launch file\n\n{text[start:]}"


def with_trailing_spaces(text: str) -> str:
    """Not after a backslash, where a space changes what a shell runs."""
    return "\n".join(line if line.endswith("\\") else line + "  " for line in text.split("\n"))


def with_crlf(text: str) -> str:
    return text.replace("\n", "\r\n")


FORMS: dict[str, Callable[[str], bytes]] = {
    "CRLF": lambda text: with_crlf(text).encode(),
    "byte order mark": lambda text: text.encode("utf-8-sig"),
    "UTF-16 and CRLF": lambda text: codecs.BOM_UTF16_LE + with_crlf(text).encode("utf-16-le"),
    "trailing spaces": lambda text: with_trailing_spaces(text).encode(),
    "no last newline": lambda text: text.rstrip("\n").encode(),
    "title comment": lambda text: with_title(text).encode(),
}
OUTCOMES = ["same", "said so", "misread"]


def reading_in(found: Json) -> list[object]:
    return [(one["name"], one["fits"], figures_of(one)) for one in found.get("servers", [])]


def outcome_of(clean: Json, found: Json) -> str:
    if reading_in(found) == reading_in(clean):
        return "same"
    if not found or found["errors"]:
        return "said so"
    if len(found["servers"]) != len(clean.get("servers", [])):
        return "misread"
    rows = zip(found["servers"], reading_in(found), reading_in(clean), strict=True)
    return "said so" if all(one["fits"] is None or a == b for one, a, b in rows) else "misread"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("program", type=Path)
    parser.add_argument("folder", type=Path, help="holds the files that sources.toml names")
    parser.add_argument("only", nargs="*", help="the starts of their names")
    options = parser.parse_args()

    counts: Counter[tuple[str, str]] = Counter()
    for source in read_sources(options.only):
        text = source.substituted((options.folder / source.name).read_text())
        with tempfile.TemporaryDirectory() as scratch:
            file = Path(scratch) / Path(source.name).name
            arguments = ["check", file.name, *source.options()]
            file.write_text(text)
            clean, _ = ask(options.program, arguments, file.parent)
            for form, save in FORMS.items():
                file.write_bytes(save(text))
                outcome = outcome_of(clean, ask(options.program, arguments, file.parent)[0])
                counts[form, outcome] += 1
                if outcome != "same":
                    print(f"{source.name}\t{form}\t{outcome}")

    print("\n| Saved with | Same | Said so | Misread |\n|---|---:|---:|---:|")
    for form in FORMS:
        print(f"| {form} | {' | '.join(str(counts[form, outcome]) for outcome in OUTCOMES)} |")
    return int(any(outcome == "misread" for _, outcome in counts))


if __name__ == "__main__":
    sys.exit(main())
