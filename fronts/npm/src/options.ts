// Made from core/question/options.cpp by scripts/write-option-types. Do not edit.

/** A file's contents, in place of its path. */
export type SentFile = { name: string; text: string } | { name: string; base64: string };

export type OneOrMore<Value> = Value | Value[];

export interface InspectOptions {
  model?: string | SentFile;
  assume_plain?: boolean;
  weights?: string;
  server?: string;
  lang?: string;
}

export interface SizeOptions {
  model?: string | SentFile;
  assume_plain?: boolean;
  weights?: string;
  layers?: number | string;
  kv_heads?: OneOrMore<number | string>;
  head_dim?: number | string;
  key_dim?: number | string;
  value_dim?: number | string;
  window?: number | string;
  sliding_layers?: number | string;
  server?: string;
  context?: OneOrMore<number | string>;
  input?: number | string;
  long_input?: number | string;
  output?: number | string;
  lengths?: (number | string)[];
  sequences?: OneOrMore<number | string>;
  beams?: number | string;
  encoder_positions?: number | string;
  shared_prefix?: number | string;
  images?: OneOrMore<string>;
  requests?: string | SentFile;
  metrics?: (string | SentFile)[];
  interval?: number;
  tokenizer?: string;
  chat_template?: string | SentFile;
  keep_going?: boolean;
  engine?: string;
  command?: string | string[];
  cache?: OneOrMore<string>;
  block_size?: number | string;
  dtype?: string;
  kv_dtype?: OneOrMore<string>;
  set?: Record<string, string | number | boolean>;
  acceptance?: number;
  gpu?: OneOrMore<string>;
  ram?: number | string;
  ram_bandwidth?: number;
  measured?: string | SentFile;
  cards?: string;
  save?: string;
  shell?: string;
  lang?: string;
}

export interface FitOptions {
  model?: string | SentFile;
  assume_plain?: boolean;
  weights?: string;
  layers?: number | string;
  kv_heads?: OneOrMore<number | string>;
  head_dim?: number | string;
  key_dim?: number | string;
  value_dim?: number | string;
  window?: number | string;
  sliding_layers?: number | string;
  server?: string;
  for?: string;
  on_disk?: boolean;
  folder?: string;
  context?: OneOrMore<number | string>;
  input?: number | string;
  long_input?: number | string;
  output?: number | string;
  lengths?: (number | string)[];
  sequences?: OneOrMore<number | string>;
  beams?: number | string;
  encoder_positions?: number | string;
  shared_prefix?: number | string;
  images?: OneOrMore<string>;
  requests?: string | SentFile;
  metrics?: (string | SentFile)[];
  interval?: number;
  tokenizer?: string;
  chat_template?: string | SentFile;
  keep_going?: boolean;
  engine?: string;
  command?: string | string[];
  cache?: OneOrMore<string>;
  block_size?: number | string;
  dtype?: string;
  kv_dtype?: OneOrMore<string>;
  set?: Record<string, string | number | boolean>;
  acceptance?: number;
  gpu?: OneOrMore<string>;
  ram?: number | string;
  ram_bandwidth?: number;
  measured?: string | SentFile;
  cards?: string;
  offers?: string | SentFile;
  min_speed?: number;
  max_first_token?: number;
  all?: boolean;
  trace?: string | SentFile;
  columns?: string;
  rate?: number;
  seed?: number | string;
  max_sequences?: number | string;
  timeout?: number;
  prefill_rate?: number;
  decode_rate?: number;
  step_time?: number;
  one_speed?: boolean;
  max_wait?: number;
  percentile?: number;
  max_preemptions?: number;
  shell?: string;
  lang?: string;
}

export interface ReplayOptions {
  model?: string | SentFile;
  assume_plain?: boolean;
  weights?: string;
  layers?: number | string;
  kv_heads?: OneOrMore<number | string>;
  head_dim?: number | string;
  key_dim?: number | string;
  value_dim?: number | string;
  window?: number | string;
  sliding_layers?: number | string;
  server?: string;
  context?: number | string;
  input?: number | string;
  long_input?: number | string;
  output?: number | string;
  lengths?: (number | string)[];
  sequences?: number | string;
  beams?: number | string;
  encoder_positions?: number | string;
  shared_prefix?: number | string;
  images?: OneOrMore<string>;
  engine?: string;
  command?: string | string[];
  cache?: OneOrMore<string>;
  block_size?: number | string;
  dtype?: string;
  kv_dtype?: OneOrMore<string>;
  set?: Record<string, string | number | boolean>;
  acceptance?: number;
  pool?: number | string;
  gpu?: OneOrMore<string>;
  ram?: number | string;
  ram_bandwidth?: number;
  measured?: string | SentFile;
  cards?: string;
  replicas?: number | string;
  trace?: string | SentFile;
  columns?: string;
  rate?: number;
  seed?: number | string;
  max_sequences?: number | string;
  timeout?: number;
  prefill_rate?: number;
  decode_rate?: number;
  step_time?: number;
  one_speed?: boolean;
  series?: string;
  chart?: string;
  points?: number | string;
  steps?: string;
  shell?: string;
  lang?: string;
}

export interface ExplainOptions {
  model?: string | SentFile;
  assume_plain?: boolean;
  weights?: string;
  log?: string | SentFile;
  server?: string;
  engine?: string;
  command?: string | string[];
  gpu?: OneOrMore<string>;
  ram?: number | string;
  cards?: string;
  shell?: string;
  lang?: string;
}

export interface CheckOptions {
  files?: (string | SentFile)[];
  against?: (string | SentFile)[];
  server?: string;
  model?: string | SentFile;
  weights?: string;
  assume_plain?: boolean;
  engine?: string;
  context?: number | string;
  input?: number | string;
  long_input?: number | string;
  output?: number | string;
  sequences?: number | string;
  lengths?: (number | string)[];
  shared_prefix?: number | string;
  images?: OneOrMore<string>;
  requests?: string | SentFile;
  sheet?: string | SentFile;
  metrics?: (string | SentFile)[];
  interval?: number;
  set?: Record<string, string | number | boolean>;
  acceptance?: number;
  gpu?: OneOrMore<string>;
  ram?: number | string;
  ram_bandwidth?: number;
  measured?: string | SentFile;
  cards?: string;
  min_speed?: number;
  max_first_token?: number;
  fail_on_close?: boolean;
  shell?: string;
  lang?: string;
}

export interface ModelsOptions {
  lang?: string;
}

export interface CardsOptions {
  cards?: string;
  lang?: string;
}
