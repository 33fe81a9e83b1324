"""The rows of sources.toml."""

import tomllib
from dataclasses import dataclass, field, replace
from pathlib import Path


@dataclass
class Server:
    command: str = ""
    engine: str = ""
    model: str = ""
    unknown: str = ""
    fails: str = ""


@dataclass
class Source:
    name: str
    repository: str
    commit: str
    path: str
    made: str = ""
    gpu: str = ""
    assume: str = ""
    broken: str = ""
    optional: bool = False
    stand_ins: dict[str, str] = field(default_factory=dict)
    server: list[Server] = field(default_factory=list)

    def options(self) -> list[str]:
        return self.assume.split()

    def substituted(self, text: str) -> str:
        for real, stand_in in self.stand_ins.items():
            text = text.replace(real, stand_in)
        return text

    def with_stand_ins(self) -> "Source":
        servers = [replace(one, command=self.substituted(one.command)) for one in self.server]
        return replace(self, server=servers)


def read_sources(only: list[str]) -> list[Source]:
    rows = tomllib.loads(Path(__file__).with_name("sources.toml").read_text())["file"]
    return [
        Source(**row | {"server": [Server(**one) for one in row.get("server", [])]})
        for row in rows
        if not only or row["name"].startswith(tuple(only))
    ]
