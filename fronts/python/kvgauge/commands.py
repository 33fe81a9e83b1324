"""The commands as functions. Each raises InputError or SystemFailure, and warns by SizingWarning.

A model is a built-in name, a hub id, a path, a sheet, a config as a dict, or a transformers config
or model. All release the GIL, and stop at Ctrl-C.
"""

from typing import Unpack

from kvgauge._call import Call
from kvgauge.options import (
    CardsOptions,
    CheckOptions,
    CountOptions,
    ExplainOptions,
    FitOptions,
    InspectOptions,
    ModelsOptions,
    ReplayOptions,
    SizeOptions,
)
from kvgauge.results import (
    Answer,
    CardList,
    Check,
    Explanation,
    Fit,
    ModelList,
    Replay,
    TokenCounts,
    Worksheet,
)
from kvgauge.values import File, Model, OnProgress, Rows


def inspect(model: Model, **options: Unpack[InspectOptions]) -> Worksheet:
    """A model's layers, heads, formats and weights."""
    call = Call("inspect")
    return Worksheet.of(call.ask({"model": model, **options}))


def size(model: Model | None = None, **options: Unpack[SizeOptions]) -> Answer:
    """The cache and the budget for a load, or for an engine's `command`.

        size("qwen3-32b", context="32k", sequences=4, gpu="h100")
        size(command="llama-server -m model.gguf -c 32768 -np 4", gpu="rtx3060")

    With a list in `context`, `sequences`, `kv_heads` or `kv_dtype` the answers are in `rows`, and
    with engine="all" in `engines`. A load that does not fit is an answer, not an error.
    """
    call = Call("size")
    return Answer.of(call.ask({"model": model, **options}))


def fit(
    model: Model | None = None, *, progress: OnProgress | None = None, **options: Unpack[FitOptions]
) -> Fit:
    """The largest load that fits the cards, or the plans that serve a load, `rate` or `trace`.

    fit("gemma-3-12b", weights="Q4_K_M", gpu="rtx4090").longest_context.value
    fit("qwen3-8b", context=4096, sequences=200, min_speed=30).fewest_cards[0].replicas

    Without a model, it gives the models that this machine runs, or that of `gpu` and `ram`:

    fit(for_="code", context="64k").models[0].command
    """
    call = Call("fit")
    return Fit.of(call.ask({"model": model, **options}, progress))


def count(
    model: Model,
    requests: Rows,
    *,
    progress: OnProgress | None = None,
    **options: Unpack[CountOptions],
) -> TokenCounts:
    """The tokens of each request after the chat template.

    `requests` is a file, a DataFrame, or an iterable of request bodies, of lists of messages or of
    prompts. A config or a loaded model stands for the folder or the hub id that it came from.
    """
    call = Call("count")
    origin = getattr(getattr(model, "config", model), "name_or_path", None)
    given = {"model": origin or model, "requests": requests, **options}
    return TokenCounts.of(call.ask(given, progress))


def replay(
    model: Model | None = None,
    *,
    trace: Rows,
    progress: OnProgress | None = None,
    **options: Unpack[ReplayOptions],
) -> Replay:
    """Resident sequences and cache over time, through the engine's own admission.

    `trace` is a file, a DataFrame, or an iterable of dicts or of (seconds, input, output) rows.
    """
    call = Call("replay")
    return Replay.of(call.ask({"model": model, "trace": trace, **options}, progress))


def explain(
    log: File, model: Model | None = None, **options: Unpack[ExplainOptions]
) -> Explanation:
    """An engine's start-up log beside the calculation. `log` is a file, or its text."""
    call = Call("explain")
    return Explanation.of(call.ask({"model": model, "log": log, **options}))


def check(
    *files: File, progress: OnProgress | None = None, **options: Unpack[CheckOptions]
) -> Check:
    """Whether the servers in launch files start and hold their load.

        check("deploy/", gpu="l40s").fits

    Each of `files` is a file, a folder, or a file's text. One that cannot be read is in `errors`,
    and `fits` is then not True.
    """
    call = Call("check")
    return Check.of(call.ask({"files": files, **options}, progress))


def models(**options: Unpack[ModelsOptions]) -> ModelList:
    """The built-in models."""
    return ModelList.of(Call("models").ask(options))


def cards(**options: Unpack[CardsOptions]) -> CardList:
    """The cards that `gpu` knows."""
    return CardList.of(Call("cards").ask(options))
