// What the controls offer for each engine. The library judges every choice again.

import type { Answer, Engine } from "../api/replies";
import { ask } from "../api/requests";
import type { Question } from "./question";

interface Offer {
  name: string;
  title: string;
  weights: string[];
  caches: string[];
  /** What it sizes for a model that is only named. */
  usual_weights: string | null;
  /** It fills the cards with one pool, whatever the load. */
  pooled: boolean;
  loads_gguf: boolean;
  is_formula: boolean;
  /** It is a Python library, whose user chooses the kind of cache. */
  runs_in_process: boolean;
  port: number | null;
}

/** Filled by `loadEngines` before the page is drawn. */
export const ENGINES = new Map<string, Offer>();

/** For a GGUF, where the chosen engine loads none. */
export const GGUF_ENGINE = "llama.cpp";

/** Servers come first, and the formula last. It has no title, since that is a word to translate. */
export async function loadEngines(): Promise<void> {
  const { engines } = (await (await ask("engines")).json()) as { engines: Offer[] };
  const servers = engines.filter(({ port }) => port !== null);
  const others = engines.filter(({ port }) => port === null).reverse();
  for (const offer of [...servers, ...others]) {
    ENGINES.set(offer.name, offer.is_formula ? { ...offer, title: "" } : offer);
  }
}

/** The one that the question names, or else the one that answered it. */
export function engineOf(question: Question, answer?: Answer): string | undefined {
  return question.engine?.split("@")[0] ?? answer?.engine.name;
}

/** "llama.cpp b9222". The formula's title is a word of the reader's language. */
export function titleOf({ name, release }: Engine, formula: string): string {
  return [ENGINES.get(name)?.title || formula, release].filter(Boolean).join(" ");
}

/** Formats of about the same size on either side, to offer where an engine lacks the chosen one. */
const ALIKE = [
  ["f16", "bf16"],
  ["Q8_0", "q8_0", "fp8", "int8"],
  ["Q4_K_M", "awq", "IQ4_XS", "gptq", "nf4", "nvfp4", "mxfp4"],
];

function nearestFormat(format: string | undefined, offered: string[]): string | undefined {
  if (!format || offered.includes(format)) return format;
  return ALIKE.find((row) => row.includes(format))?.find((other) => offered.includes(other));
}

/** What means nothing to another engine, unset. */
export const ENGINES_OWN_SETTINGS: Question = {
  cache: undefined,
  block_size: undefined,
  dtype: undefined,
  set: undefined,
};

/** The formats of an engine that come nearest to a question's. */
export function formatsFor(engine: string, { weights, kv_dtype }: Question): Question {
  const offer = ENGINES.get(engine);
  return {
    weights: nearestFormat(weights, offer?.weights ?? []),
    kv_dtype: nearestFormat(kv_dtype, offer?.caches ?? []),
  };
}
