"""Python's values as a request in JSON, and as files that exist only in memory."""

import csv
import io
import json
import os
import warnings
from collections.abc import Callable, Iterable, Mapping
from functools import partial
from typing import Any

from kvgauge import _core
from kvgauge.errors import InputError, SizingWarning
from kvgauge.values import OnProgress

TRACE_COLUMNS = ("timestamp", "input_tokens", "output_tokens")


def _word(value: Any) -> str:
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, os.PathLike):
        return os.fsdecode(value)
    return str(value).removeprefix("torch.") if type(value).__module__ == "torch" else str(value)


def _value(value: Any) -> Any:
    """An option's value as it would be typed. A list of one asks a single question."""
    if isinstance(value, bool):
        return value
    if isinstance(value, Mapping):
        words = [f"{name}={_word(setting)}" for name, setting in value.items()]
    elif isinstance(value, Iterable) and not isinstance(value, str):
        words = [_word(item) for item in value]
    else:
        words = [_word(value)]
    if any("\0" in word for word in words):
        raise InputError("a name or an option holds a null character")
    return words[0] if len(words) == 1 else words or None


def _plain(value: Any) -> Any:
    """For what json cannot write: a torch dtype, numpy's and torch's numbers, a nested config."""
    for method in ("tolist", "to_dict"):
        if hasattr(value, method):
            return getattr(value, method)()
    if type(value).__module__ == "torch":
        return _word(value)
    if isinstance(value, Mapping):
        return dict(value)
    raise TypeError(f"a {type(value).__name__} cannot be written as JSON")


def _config_of(model: Any) -> Mapping[str, Any]:
    """As its config.json would be. A loaded model may have been cast since its config was made."""
    if isinstance(model, Mapping):
        return model
    config = getattr(model, "config", model)
    if not hasattr(config, "to_json_string"):
        raise TypeError(
            f"a {type(model).__name__} is no model; give a name, a path, a dict, or a transformers "
            "config or model"
        )
    fields: dict[str, Any] = json.loads(config.to_json_string())
    if config is not model:
        fields |= {"dtype": model.dtype, "torch_dtype": model.dtype}
    return fields | {"_name_or_path": config.name_or_path}


def _request_of(item: Any) -> Any:
    if isinstance(item, str):
        return {"prompt": item}
    return {"messages": item} if isinstance(item, list | tuple) else item


def _table_of(rows: Iterable[Any]) -> str:
    """CSV from rows that are dicts, or that have the plain trace's three columns."""
    named = [row if isinstance(row, Mapping) else _named(row) for row in rows]
    text = io.StringIO()
    writer = csv.DictWriter(text, list(dict.fromkeys(name for row in named for name in row)))
    writer.writeheader()
    writer.writerows(named)
    return text.getvalue()


def _named(row: Any) -> dict[str, Any]:
    if len(row) != len(TRACE_COLUMNS):
        raise InputError(f"<trace>: the row {row!r} is not ({', '.join(TRACE_COLUMNS)})")
    return dict(zip(TRACE_COLUMNS, row, strict=True))


class Call:
    """Each of the methods that take an input gives the name that stands for it."""

    def __init__(self, command: str) -> None:
        self.command = command
        self.contents: dict[str, bytes] = {}

    def _held(self, name: str, contents: str | bytes) -> str:
        self.contents[name] = contents.encode() if isinstance(contents, str) else contents
        return name

    def file(self, label: str, given: Any) -> str | None:
        """For a path, an open file or bytes; nothing for any other value."""
        if isinstance(given, str | os.PathLike):
            return os.fsdecode(given)
        if hasattr(given, "read"):
            given = given.read()
            return self._held(label, given)
        return self._held(label, given) if isinstance(given, bytes) else None

    def model(self, given: Any) -> str:
        if (name := self.file("<model>", given)) is not None:
            return name
        config = _config_of(given)
        origin = os.path.basename(str(config.get("_name_or_path") or "").rstrip("/"))
        label = f"<config>/{origin}.json" if origin else "<config>"
        return self._held(label, json.dumps(config, default=_plain))

    def requests(self, given: Any) -> str:
        if (name := self.file("<requests>", given)) is not None:
            return name
        if hasattr(given, "columns") and hasattr(given, "to_json"):
            return self._held("<requests>", given.to_json(orient="records", lines=True))
        items = [given] if isinstance(given, Mapping) else given
        lines = (json.dumps(_request_of(item), default=_plain) + "\n" for item in items)
        return self._held("<requests>", "".join(lines))

    def trace(self, given: Any) -> str:
        if (name := self.file("<trace>", given)) is not None:
            return name
        text = given.to_csv(index=False) if hasattr(given, "to_csv") else _table_of(given)
        return self._held("<trace>", text)

    def text(self, label: str, given: Any) -> str:
        """A string of several lines is the text itself."""
        if isinstance(given, str) and "\n" in given:
            return self._held(label, given)
        if (name := self.file(label, given)) is None:
            raise TypeError(f"{label}: a {type(given).__name__} is neither a file nor its text")
        return name

    def texts(self, label: str, given: Any) -> list[str]:
        """For one file or text, or several."""
        items = given if isinstance(given, list | tuple) else [given]
        return [self.text(f"<{label} {number}>", item) for number, item in enumerate(items, 1)]

    def ask(self, options: Mapping[str, Any], progress: OnProgress | None = None) -> _core.Result:
        readers: dict[str, Callable[[Any], str | list[str]]] = {
            "model": self.model,
            "requests": self.requests,
            "trace": self.trace,
            "files": partial(self.texts, "file"),
            "against": partial(self.texts, "old file"),
            "metrics": partial(self.texts, "scrape"),
            "sheet": partial(self.text, "<sheet>"),
            "log": partial(self.text, "<log>"),
            "offers": partial(self.text, "<offers>"),
            "measured": partial(self.text, "<measured>"),
            "chat_template": partial(self.text, "<chat_template>"),
        }
        # An option that is named like a keyword of Python is written with an underscore: `for_`.
        request = {
            name.removesuffix("_"): _value(readers[name](value) if name in readers else value)
            for name, value in options.items()
            if value is not None
        }
        # A file's name may hold any bytes.
        body = os.fsencode(json.dumps(request, ensure_ascii=False))
        result = _core.ask(self.command, body, self.contents, progress)
        for code, text in result.warnings:
            warnings.warn(SizingWarning(text, code), stacklevel=3)
        return result
