// The parts of the routes' JSON that the page shows. The manual describes the fields.

export const EVIDENCE = ["observed", "calculated", "from-source", "estimated", "untested"] as const;
export type Evidence = (typeof EVIDENCE)[number];

export const LINES = ["weights", "runtime", "scratch", "outputs", "state", "kv", "saved"] as const;
export type Line = (typeof LINES)[number];

export interface Figure {
  bytes: number;
  low: number;
  high: number;
  evidence: Evidence;
  basis: string | null;
}

export interface Note {
  level: "remark" | "warning";
  code: string;
  text: string;
}

export interface Model {
  name: string;
  source: string | null;
  scheme: string;
  layers: number;
  trained_length: number | null;
}

export interface BuiltInModel extends Model {
  uses: string[];
  released: string | null;
  parameters: number;
}

export interface Engine {
  name: string;
  release: string | null;
}

export interface Budget {
  name: string;
  total_bytes: number;
  low: number;
  high: number;
  evidence: Evidence;
  in_use_bytes: number;
  reserved_bytes: number;
  free_bytes: number | null;
  load_lacks_bytes: number;
  usable: Figure | null;
  lines: Record<Line, Figure>;
}

export interface SpeedFigure {
  value: number;
  low: number;
  high: number;
  evidence: Evidence;
  basis: string | null;
}

/** A model that only embeds or ranks has no `decode` and no `throughput`. */
export interface Speed {
  decode: SpeedFigure | null;
  prefill: SpeedFigure;
  first_token: SpeedFigure;
  throughput: SpeedFigure | null;
  decode_bound_label: string;
  input: number;
  clients: number;
  running: number;
  assumptions: string[];
}

export interface Fix {
  summary: string;
  cost: "none" | "quality" | "speed" | "capacity" | "hardware";
  price: string | null;
  close: boolean;
  speed: Speed | null;
  speed_lost: { decode: number | null; prefill: number } | null;
  command: string | null;
  arguments: string[];
}

export interface Answer {
  model: Model;
  engine: Engine;
  load: { sequences: number; longest: number; is_capacity: boolean };
  cache: {
    kv_bytes: number;
    state_bytes: number;
    useful_bytes: number;
    bytes_per_position: number;
    evidence: Evidence;
    format: string;
    groups: { kind: string; layers: number; bytes: number; working: string }[];
  };
  weights: (Figure & { format: string }) | null;
  devices: Budget[];
  host: Budget;
  pool: (Figure & { sequences: number }) | null;
  starts: boolean | null;
  fits: boolean | null;
  cannot_tell: boolean;
  close: boolean;
  reason: string | null;
  spill: { what: string; bytes_per_token: number; chosen: boolean } | null;
  speed: Speed | null;
  command: string | null;
  fixes: Fix[];
  notes: Note[];
  /** From `size` itself: the same question as a line for the reader's shell. */
  size_command?: string;
  /** For a question with a command or a login: both without what might be secret. */
  shareable?: { command: string; model: string; left_out: string[] };
}

export type Compared =
  (Answer & { difference: string | null }) | { engine: Engine; refused: string };

export interface Worksheet {
  model: Model;
  layers: { kind: string; layers: number[]; shape: string }[];
}

/** A question that `fit` found to fit. */
export interface Setup {
  context: number;
  sequences: number;
  weights: string | null;
  gpu: string | null;
  evidence: Evidence;
  close: boolean;
  spill: string | null;
  arguments: string[];
}

export interface Limit extends Setup {
  value: number;
  safe_value: number;
  /** At `safe_value`, where that is less than `value` and not 0. */
  safe: Setup | null;
  limited_by: string;
}

/** `count` cards in all. */
export interface Deployment {
  card: string;
  count: number;
  replicas: number;
  nodes: number;
  speed: Speed | null;
  service: { first_token: number } | null;
  headroom: { share: number } | null;
  commands: string[];
}

/** Without `each`, it cannot serve the load, and has only its name and the reason. */
export interface RankedOffer extends Deployment {
  name: string;
  copies: number;
  cost_per_hour: number;
  cost_per_million_tokens: number | null;
  reason: string | null;
  each: Setup | null;
}

export interface Fit {
  load: { sequences: number; longest: number };
  reason: string | null;
  longest_context: Limit | null;
  most_sequences: Limit | null;
  frontier: Limit[];
  largest_weights: Setup | null;
  offloaded: Setup | null;
  targets: { min_speed: number | null };
  fewest_cards: (Setup & Deployment)[];
  short_list: boolean;
  price_unit: string | null;
  offers: RankedOffer[];
}

export interface ModelPick {
  name: string;
  picked_as: ("balanced" | "largest" | "coder" | "fastest")[];
  released: string | null;
  engine: Engine;
  weights: string;
  device_bytes: number;
  host_bytes: number;
  evidence: Evidence;
  longest_context: number;
  speed: Speed | null;
  remark: string;
  command: string | null;
  arguments: string[];
}

/** What `fit` finds without a model. */
export interface Picks {
  hardware: string;
  load: { sequences: number; longest: number };
  reason: string | null;
  ranked_by: { words: string } | null;
  models: ModelPick[];
  notes: Note[];
}

export interface Place {
  file: string | null;
  line: number | null;
}

export type Remark = Place & { text: string };

export interface FileFix {
  summary: string;
  price: string | null;
  edits: (Place & { before: string | null; after: string | null })[];
  edits_suffice: boolean;
}

/** One that could not be sized has only its verdict. */
export type CheckedServer = Place &
  (Answer | Pick<Answer, "starts" | "fits" | "cannot_tell" | "close" | "reason">) & {
    name: string | null;
    file_fixes: FileFix[];
    file_warnings: Remark[];
    file_remarks: Remark[];
  };

export interface Checked {
  fits: boolean | null;
  summary: string;
  servers: CheckedServer[];
  errors: Remark[];
  warnings: Remark[];
}

/** What a file or a text is, by its content. */
export interface Identity {
  kind:
    | "gguf"
    | "companion"
    | "safetensors"
    | "config"
    | "name"
    | "sheet"
    | "command"
    | "launch"
    | "variables"
    | "log"
    | "error"
    | "trace"
    | "offers"
    | "requests"
    | "measurements"
    | "metrics"
    | "unknown";
  /** The parts of one GGUF have the same. */
  set: string | null;
  /** For the name of a model that has files of its own: their format. */
  weights: "gguf" | "safetensors" | null;
  /** For a sheet: its question. */
  arguments: string[] | null;
  /** Why it is of no use alone. */
  refusal: string | null;
}

export interface ExplainedLine {
  place_label: string;
  item_label: string;
  unit: "bytes" | "sequences" | "tokens";
  observed: number;
  calculated: number | null;
  evidence: Evidence | null;
  match: "matches" | "in range" | "differs" | "not calculated" | "given";
}

export interface Explanation {
  engine: Engine;
  model: string | null;
  started: boolean;
  failure: { cause: string; advice: string; log_line: number } | null;
  lines: ExplainedLine[];
  unaccounted_bytes: number;
  calculation: Answer | null;
  notes: Note[];
}

export interface Card {
  id: string;
  name: string;
  usable: Figure;
  vendor: string | null;
}

export interface Replay {
  starts: boolean | null;
  reason: string | null;
  evidence: Evidence;
  basis: string | null;
  capacity: { cache_bytes: number | null };
  peak: { resident: number; queued: number; cache_bytes: number };
  wait_seconds: { p99: number };
  outcomes: Record<
    "finished" | "cut_short" | "rejected" | "failed" | "cancelled" | "preemptions",
    number
  >;
  series: Record<"seconds" | "resident" | "queued" | "cache_bytes" | "useful_bytes", number>[];
  notes: Note[];
}
