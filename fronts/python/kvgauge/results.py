"""What the functions return. Each has every field of its command's --json; sizes are bytes."""

from typing import Any, Literal

from kvgauge.records import Record, Result, code_block

Evidence = Literal["observed", "calculated", "from-source", "estimated", "untested"]


class Note(Record):
    level: Literal["warning", "remark"]
    code: str
    text: str


class ModelSummary(Record):
    name: str
    source: str | None
    hub_id: str | None
    revision: str | None
    family: str | None
    layers: int
    trained_length: int | None


class Engine(Record):
    name: str
    release: str | None


class Load(Record):
    sequences: int
    longest: int
    shortest: int
    output: int | None
    is_capacity: bool


class Figure(Record):
    bytes: int
    low: int
    high: int
    evidence: Evidence
    basis: str | None


class Weights(Figure):
    parameters: int
    format: str


class Pool(Figure):
    blocks: int | None
    block_size: int | None
    sequences: float
    longest_sequence: int


class Cache(Record):
    kv_bytes: int
    state_bytes: int
    useful_bytes: int
    bytes_per_position: int
    format: str
    evidence: Evidence


class Budget(Record):
    name: str
    weights_bytes: int
    kv_bytes: int
    state_bytes: int
    scratch_bytes: int
    runtime_bytes: int
    total_bytes: int
    usable_bytes: int | None
    reserved_bytes: int
    free_bytes: int | None
    load_lacks_bytes: int
    evidence: Evidence


class SpeedFigure(Record):
    value: float
    low: float
    high: float
    evidence: Evidence
    basis: str | None


Bound = Literal[
    "weights", "cache", "arithmetic", "attention", "overhead", "links", "bus", "host", "prompts"
]


class Speed(Record):
    """Tokens a second, and `first_token` in seconds. A model that only embeds has no `decode`."""

    decode: SpeedFigure | None
    prefill: SpeedFigure
    first_token: SpeedFigure
    throughput: SpeedFigure | None
    decode_bound: Bound
    prefill_bound: Bound
    input: int
    output: int
    clients: int
    running: int
    corrected: bool
    assumptions: list[str]


class SpeedLost(Record):
    """Tokens a second, as against the same flags without the fix and with memory enough."""

    decode: float | None
    prefill: float


class Fix(Record):
    summary: str
    cost: Literal["none", "quality", "speed", "capacity", "hardware"]
    speed: Speed | None
    speed_lost: SpeedLost | None
    arguments: list[str]


class Answer(Result):
    """Of `size`. A table has only `fits` and `rows`, and a comparison `fits` and `engines`."""

    model: ModelSummary
    engine: Engine
    load: Load
    cache: Cache
    weights: Weights | None
    scratch: Figure
    runtime: Figure
    devices: list[Budget]
    host: Budget
    pool: Pool | None
    starts: bool | None
    fits: bool | None
    cannot_tell: bool
    uncounted: list[str]
    verdict: str | None
    reason: str | None
    speed: Speed | None
    command: str | None
    fixes: list[Fix]
    notes: list[Note]

    rows: "list[Answer]"
    engines: "list[Answer]"

    def __getattr__(self, name: str) -> Any:
        # A list of one value asks a single question.
        return [self] if name == "rows" and "cache" in self else super().__getattr__(name)

    def _repr_markdown_(self) -> str | None:
        """The table of one answer lacks its budget and its fixes, so the text follows it."""
        table = super()._repr_markdown_()
        if table is None or not self._fields.get("devices"):
            return table
        return f"{table}\n{code_block(self.render())}"


class LayerGroup(Record):
    kind: str
    count: int
    layers: list[int]
    heads: int | None
    kv_heads: int | None
    key_dim: int | None
    value_dim: int | None
    window: int | None


class CacheCost(Record):
    format: str
    bytes_per_position: int
    state_bytes_per_sequence: int
    evidence: Evidence


class Worksheet(Result):
    """Of `inspect`."""

    model: ModelSummary
    layers: list[LayerGroup]
    weights: Weights | None
    cache: CacheCost
    notes: list[Note]


class Setup(Record):
    context: int
    sequences: int
    gpu: str | None
    command: str | None
    evidence: Evidence


class Limit(Setup):
    value: int
    safe_value: int
    limited_by: str


class Service(Record):
    """What `percentile` of the requests got, or bettered, in a replay. Times are seconds."""

    percentile: float
    decode: float | None
    first_token: float
    wait: float


class Headroom(Record):
    limit: Literal["memory", "speed", "first_token", "wait"]
    share: float


class Plan(Record):
    """`count` cards in all. `gpu` and `command` are those of one replica."""

    card: str
    name: str
    count: int
    replicas: int
    nodes: int
    gpu: str
    speed: Speed | None
    service: Service | None
    headroom: Headroom | None
    command: str | None
    commands: list[str]
    evidence: Evidence


class RankedOffer(Record):
    """Where it cannot serve the load, `reason` says why and the plan's fields are None."""

    name: str
    gpu: str
    price: float
    fits: bool
    reason: str | None
    copies: int
    cost: float | None
    cost_per_hour: float | None
    cost_per_million_tokens: float | None
    count: int | None
    replicas: int | None
    nodes: int | None
    speed: Speed | None
    service: Service | None
    headroom: Headroom | None
    command: str | None
    commands: list[str]


class ModelPick(Record):
    name: str
    picked_as: list[Literal["balanced", "largest", "coder", "fastest"]]
    parameters: int
    engine: Engine
    weights: str
    longest_context: int
    speed: Speed | None
    command: str | None
    arguments: list[str]


class Fit(Result):
    """Of `fit`. With a trace it has the fields of `fit --trace --json`."""

    model: ModelSummary
    engine: Engine
    fits: bool | None
    cannot_tell: bool
    reason: str | None
    longest_context: Limit | None
    most_sequences: Limit | None
    frontier: list[Limit]
    fewest_cards: list[Plan]
    offers: list[RankedOffer]
    other_way: Setup | None
    models: list[ModelPick]  # Only without a model, in place of the model and its limits.
    notes: list[Note]


class Distribution(Record):
    median: int
    p95: int
    p99: int


class CountedRequest(Record):
    tokens: int


class TokenCounts(Result):
    """Of `count`. It has `requests` with per_request=True."""

    input: Distribution
    requests: list[CountedRequest]
    evidence: Evidence
    notes: list[Note]


class Totals(Record):
    requests: int
    input_tokens: int
    output_tokens: int


class Peak(Record):
    resident: int
    queued: int
    cache_bytes: int


class Replay(Result):
    """Of `replay`. Its table is the series over time."""

    model: ModelSummary
    engine: Engine
    totals: Totals
    peak: Peak
    evidence: Evidence
    notes: list[Note]


class ExplainedLine(Record):
    place: str
    item: str
    unit: Literal["bytes", "sequences", "tokens"]
    observed: float
    calculated: float | None
    match: str


class Explanation(Result):
    """Of `explain`."""

    engine: Engine
    lines: list[ExplainedLine]
    notes: list[Note]


class Place(Record):
    file: str | None
    line: int | None


class Remark(Place):
    text: str


class Edit(Place):
    before: str | None
    after: str | None


class FileFix(Record):
    summary: str
    edits: list[Edit]
    edits_suffice: bool


class CheckedServer(Answer):
    """One that could not be sized has only its place, its verdict and the reason."""

    file: str | None
    line: int | None
    name: str | None
    gpu: str | None
    cause: Place | None
    beside: list[int]
    file_fixes: list[FileFix]
    file_warnings: list[Remark]


class Check(Result):
    """Of `check`."""

    fits: bool | None
    cannot_tell: bool
    servers: list[CheckedServer]
    errors: list[Remark]
    warnings: list[Remark]


class Copy(Record):
    """A model's weights as someone has published them."""

    kind: Literal["gguf", "ollama", "mlx", "checkpoint"]
    name: str
    format: str


class BuiltInModel(ModelSummary):
    uses: list[Literal["chat", "code", "vision", "embedding"]]
    released: str | None
    parameters: int
    active_parameters: int
    copies: list[Copy]


class ModelList(Result):
    """Of `models`."""

    models: list[BuiltInModel]


class Card(Record):
    id: str
    name: str
    usable: Figure


class CardList(Result):
    """Of `cards`."""

    cards: list[Card]
