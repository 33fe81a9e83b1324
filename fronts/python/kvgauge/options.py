"""The keywords of each function. `kvgauge COMMAND --help` says what each option means."""

# Made from core/question/options.cpp by scripts/write-option-types. Do not edit.

from collections.abc import Mapping, Sequence
from typing import TypedDict

from kvgauge.values import Count, Dtype, File, Path, Rows, Size


class InspectOptions(TypedDict, total=False):
    assume_plain: bool
    weights: str | None
    server: str | None
    lang: str | None


class SizeOptions(TypedDict, total=False):
    assume_plain: bool
    weights: str | None
    layers: Count | None
    kv_heads: Count | Sequence[Count] | None
    head_dim: Count | None
    key_dim: Count | None
    value_dim: Count | None
    window: Count | None
    sliding_layers: Count | None
    server: str | None
    context: Count | Sequence[Count] | None
    input: Count | None
    long_input: Count | None
    output: Count | None
    lengths: Sequence[Count] | None
    sequences: Count | Sequence[Count] | None
    beams: Count | None
    encoder_positions: Count | None
    shared_prefix: Count | None
    images: str | Sequence[str] | None
    requests: Rows | None
    metrics: File | Sequence[File] | None
    interval: float | None
    tokenizer: Path | None
    chat_template: File | None
    keep_going: bool
    engine: str | None
    command: str | Sequence[Path | int] | None
    cache: str | Sequence[str] | None
    block_size: Count | None
    dtype: Dtype
    kv_dtype: Dtype
    set: Mapping[str, object] | None
    acceptance: float | None
    gpu: str | Sequence[str] | None
    ram: Size | None
    ram_bandwidth: float | None
    measured: File | None
    cards: Path | None
    save: Path | None
    shell: str | None
    lang: str | None


class FitOptions(TypedDict, total=False):
    assume_plain: bool
    weights: str | None
    layers: Count | None
    kv_heads: Count | Sequence[Count] | None
    head_dim: Count | None
    key_dim: Count | None
    value_dim: Count | None
    window: Count | None
    sliding_layers: Count | None
    server: str | None
    for_: str | None
    on_disk: bool
    folder: Path | None
    context: Count | Sequence[Count] | None
    input: Count | None
    long_input: Count | None
    output: Count | None
    lengths: Sequence[Count] | None
    sequences: Count | Sequence[Count] | None
    beams: Count | None
    encoder_positions: Count | None
    shared_prefix: Count | None
    images: str | Sequence[str] | None
    requests: Rows | None
    metrics: File | Sequence[File] | None
    interval: float | None
    tokenizer: Path | None
    chat_template: File | None
    keep_going: bool
    engine: str | None
    command: str | Sequence[Path | int] | None
    cache: str | Sequence[str] | None
    block_size: Count | None
    dtype: Dtype
    kv_dtype: Dtype
    set: Mapping[str, object] | None
    acceptance: float | None
    gpu: str | Sequence[str] | None
    ram: Size | None
    ram_bandwidth: float | None
    measured: File | None
    cards: Path | None
    offers: File | None
    min_speed: float | None
    max_first_token: float | None
    all: bool
    trace: Rows | None
    columns: str | None
    rate: float | None
    seed: Count | None
    max_sequences: Count | None
    timeout: float | None
    prefill_rate: float | None
    decode_rate: float | None
    step_time: float | None
    one_speed: bool
    max_wait: float | None
    percentile: float | None
    max_preemptions: float | None
    shell: str | None
    lang: str | None


class CountOptions(TypedDict, total=False):
    server: str | None
    chat_template: File | None
    no_special_tokens: bool
    one_prompt: bool
    as_chat: bool
    context: Count | None
    output: Count | None
    keep_going: bool
    threads: Count | None
    per_request: bool
    lang: str | None


class ReplayOptions(TypedDict, total=False):
    assume_plain: bool
    weights: str | None
    layers: Count | None
    kv_heads: Count | Sequence[Count] | None
    head_dim: Count | None
    key_dim: Count | None
    value_dim: Count | None
    window: Count | None
    sliding_layers: Count | None
    server: str | None
    context: Count | None
    input: Count | None
    long_input: Count | None
    output: Count | None
    lengths: Sequence[Count] | None
    sequences: Count | None
    beams: Count | None
    encoder_positions: Count | None
    shared_prefix: Count | None
    images: str | Sequence[str] | None
    engine: str | None
    command: str | Sequence[Path | int] | None
    cache: str | Sequence[str] | None
    block_size: Count | None
    dtype: Dtype
    kv_dtype: Dtype
    set: Mapping[str, object] | None
    acceptance: float | None
    pool: Size | None
    gpu: str | Sequence[str] | None
    ram: Size | None
    ram_bandwidth: float | None
    measured: File | None
    cards: Path | None
    replicas: Count | None
    columns: str | None
    rate: float | None
    seed: Count | None
    max_sequences: Count | None
    timeout: float | None
    prefill_rate: float | None
    decode_rate: float | None
    step_time: float | None
    one_speed: bool
    series: Path | None
    chart: Path | None
    points: Count | None
    steps: Path | None
    shell: str | None
    lang: str | None


class ExplainOptions(TypedDict, total=False):
    assume_plain: bool
    weights: str | None
    server: str | None
    engine: str | None
    command: str | Sequence[Path | int] | None
    gpu: str | Sequence[str] | None
    ram: Size | None
    cards: Path | None
    shell: str | None
    lang: str | None


class CheckOptions(TypedDict, total=False):
    against: File | Sequence[File] | None
    server: str | None
    model: Path | None
    weights: str | None
    assume_plain: bool
    engine: str | None
    context: Count | None
    input: Count | None
    long_input: Count | None
    output: Count | None
    sequences: Count | None
    lengths: Sequence[Count] | None
    shared_prefix: Count | None
    images: str | Sequence[str] | None
    requests: Rows | None
    sheet: File | None
    metrics: File | Sequence[File] | None
    interval: float | None
    set: Mapping[str, object] | None
    acceptance: float | None
    gpu: str | Sequence[str] | None
    ram: Size | None
    ram_bandwidth: float | None
    measured: File | None
    cards: Path | None
    min_speed: float | None
    max_first_token: float | None
    fail_on_close: bool
    shell: str | None
    lang: str | None


class ModelsOptions(TypedDict, total=False):
    lang: str | None


class CardsOptions(TypedDict, total=False):
    cards: Path | None
    lang: str | None
