// Made from core/question/options.cpp by scripts/write-option-types. Do not edit.

/** No route opens a file by its name. */
export type SentFile = { name: string; text: string } | { name: string; base64: string };

/** The keys of a route's body, each with one value. */
export interface Options {
  model?: string;
  assume_plain?: boolean;
  weights?: string;
  layers?: number;
  kv_heads?: number;
  head_dim?: number;
  key_dim?: number;
  value_dim?: number;
  log?: SentFile;
  server?: string;
  files?: SentFile[];
<<<<<<< HEAD
=======
  against?: SentFile[];
>>>>>>> fac22c1 (Show what a change of the files or of the release does in check, and give check a scraped load)
  engine?: string;
  context?: number;
  input?: number;
  long_input?: number;
  output?: number;
  sequences?: number;
  for?: string;
  on_disk?: boolean;
  folder?: string;
  lengths?: number[];
  beams?: number;
  encoder_positions?: number;
  shared_prefix?: number;
  images?: string;
  requests?: SentFile;
  sheet?: SentFile;
  metrics?: SentFile[];
  interval?: number;
  tokenizer?: string;
  chat_template?: SentFile;
  keep_going?: boolean;
  command?: string;
  cache?: string;
  block_size?: number;
  dtype?: string;
  kv_dtype?: string;
  set?: Record<string, string>;
  acceptance?: number;
  pool?: number;
  gpu?: string;
  ram?: number;
  ram_bandwidth?: number;
  measured?: SentFile;
  cards?: string;
  offers?: SentFile;
  replicas?: number;
  min_speed?: number;
  max_first_token?: number;
  fail_on_close?: boolean;
  all?: boolean;
  no_special_tokens?: boolean;
  one_prompt?: boolean;
  as_chat?: boolean;
  threads?: number;
  trace?: SentFile;
  columns?: string;
  rate?: number;
  seed?: number;
  max_sequences?: number;
  timeout?: number;
  prefill_rate?: number;
  decode_rate?: number;
  step_time?: number;
  one_speed?: boolean;
  max_wait?: number;
  percentile?: number;
  max_preemptions?: number;
  per_request?: boolean;
  save?: string;
  series?: string;
  chart?: string;
  points?: number;
  steps?: string;
  shell?: string;
  lang?: string;
}
