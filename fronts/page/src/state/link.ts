// The state as the part of the address after '#', which a browser sends to no server.

import { base64Of, bytesOf } from "../files/base64";
import { pairsOf, questionFrom } from "./question";
import { type Attachment, answerTo, OPENING, SECTIONS, type State, VIEWS } from "./state";

const VERSION = "1";
const ATTACHMENTS = ["file", "trace"] as const;
/** A table of times and counts below one line of titles. Any other trace may hold requests. */
const NUMBERS_ALONE = /^[^\n{[]*\n\s*[\d"][\d\s.,;:+/"TZ-]*$/;
const RATES = ["prefill_rate", "decode_rate"] as const;
const TARGETS = ["min_speed", "max_first_token"] as const;
const WANTS = ["context", "sequences", "min_speed"] as const;
/** For each attachment, packed. A GGUF's header takes a few thousand. */
const MOST_CHARACTERS = 30_000;
/** Larger ones would not pack small enough, so they are not tried. */
const MOST_UNPACKED = 8 << 20;

async function through(stream: GenericTransformStream, base64: string): Promise<string> {
  const output = new Blob([bytesOf(base64)]).stream().pipeThrough(stream);
  return base64Of(new Uint8Array(await new Response(output).arrayBuffer()));
}

const packed = new WeakMap<Attachment, string>();

/** Empty for one that is too large for a link. */
async function pack(attachment: Attachment): Promise<string> {
  if (
    !packed.has(attachment) &&
    "base64" in attachment &&
    attachment.base64.length <= MOST_UNPACKED
  ) {
    const text = await through(new CompressionStream("deflate"), attachment.base64);
    packed.set(attachment, text.length <= MOST_CHARACTERS ? text : "");
  }
  return packed.get(attachment) ?? "";
}

export interface Link {
  fragment: string;
  /** The names of the attachments that are too large for it. */
  leftOut: string[];
  /** What might hold a secret, and so is not in it. */
  withheld: string[];
}

const namesOf = (files: (Attachment | undefined)[]) => files.flatMap((file) => file?.name ?? []);

/**
 * The part of the state that is known to be harmless. The library says which that is for what was
 * typed or pasted; of a question that it refuses, nothing typed is kept.
 */
async function harmlessPart(state: State): Promise<{ state: State; withheld: string[] }> {
  const { question, file, trace, offers, beside = [], load, measured } = state;
  const kept = { ...state };
  const withheld = namesOf([offers, ...beside, ...Object.values(load ?? {}).flat(), measured]);
  if (trace && "base64" in trace && !NUMBERS_ALONE.test(atob(trace.base64))) {
    kept.trace = undefined;
    withheld.push(trace.name);
  }
  if (!question.command && !file && /^[\w.-]*$/.test(question.model ?? "")) {
    return { state: kept, withheld };
  }
  const answer = await answerTo(state).catch(() => undefined);
  const safe = answer ? answer.shareable : { command: "", model: "", left_out: [] };
  if (!answer) {
    kept.file = undefined;
    withheld.push(file?.name ?? (question.command ? "command" : "model"));
  }
  if (safe) {
    kept.question = { ...question, command: safe.command, model: safe.model };
    withheld.push(...safe.left_out);
  }
  return { state: kept, withheld };
}

/** The fields of the second question, when it is about one model. */
async function addSizing(whole: State, fields: URLSearchParams) {
  const { state, withheld } = await harmlessPart(whole);
  for (const pair of pairsOf(state.question)) fields.append(...pair);
  const { section, pasted, columns, rates, targets } = state;
  addValues({ section, pasted, columns, ...rates, ...targets }, fields);
  const leftOut = [];
  for (const name of ATTACHMENTS) {
    const attachment = state[name];
    if (!attachment) continue;
    const data = await pack(attachment);
    if (data && "base64" in attachment) {
      const after = attachment.bytes_after_headers;
      addValues({ [name]: attachment.name, [`${name}_data`]: data }, fields);
      if (after !== undefined) fields.set(`${name}_after`, String(after));
    } else {
      leftOut.push(attachment.name);
    }
  }
  const files = namesOf([whole.file, whole.trace, whole.offers, whole.measured]);
  const lacksFiles =
    [...leftOut, ...withheld].some((name) => files.includes(name)) ||
    Boolean(whole.beside?.length || whole.load);
  return { leftOut, withheld, lacksFiles };
}

function addValues(values: Record<string, unknown>, fields: URLSearchParams) {
  for (const [name, value] of Object.entries(values)) if (value) fields.set(name, String(value));
}

/** It carries the question that is in view, and not the other two. */
export async function linkOf(state: State, language: string): Promise<Link> {
  const { view, question, wants, logged, launch } = state;
  const fields = new URLSearchParams({ v: VERSION, lang: language, view });
  let part = { leftOut: [] as string[], withheld: [] as string[], lacksFiles: false };
  if (view === "run") {
    addValues({ gpu: question.gpu, ram: question.ram, ...wants }, fields);
  } else if (view === "why" || launch) {
    const withheld = namesOf(view === "why" ? [logged?.log] : (launch?.files ?? []));
    part = { ...part, withheld, lacksFiles: withheld.length > 0 };
  } else {
    part = await addSizing(state, fields);
  }
  addValues({ without_files: part.lacksFiles }, fields);
  return { ...part, fragment: `#${fields}` };
}

function numbersIn<Name extends string>(fields: URLSearchParams, names: readonly Name[]) {
  const given = names.filter((name) => Number(fields.get(name)) > 0);
  const entries = given.map((name) => [name, Number(fields.get(name))]);
  return Object.fromEntries(entries) as Partial<Record<Name, number>>;
}

async function attachmentIn(fields: URLSearchParams, name: string) {
  const data = fields.get(`${name}_data`)?.slice(0, MOST_CHARACTERS);
  if (!data) return undefined;
  const after = fields.get(`${name}_after`);
  return {
    name: fields.get(name) ?? name,
    base64: await through(new DecompressionStream("deflate"), data),
    bytes_after_headers: after ? Number(after) : undefined,
  };
}

/** Throws for a link that is damaged or of a later version. */
export async function stateOfLink(fields: URLSearchParams): Promise<State> {
  if ((fields.get("v") ?? VERSION) !== VERSION) throw new Error("a link of another version");
  const question = questionFrom(fields);
  const view = VIEWS.find((name) => name === fields.get("view"));
  const log = await attachmentIn(fields, "log");
  if (log) return { ...OPENING, view: "why", logged: { log, question } };
  if (view === "why" || fields.has("without_log")) return { ...OPENING, view: "why" };
  if (view === "run") {
    const { gpu, ram } = question;
    const wants = { for: fields.get("for") ?? undefined, ...numbersIn(fields, WANTS) };
    return { view, question: { ...OPENING.question, gpu, ram }, wants };
  }
  if (!view && pairsOf(question).length === 0) return OPENING;
  return {
    view: "fit",
    section: SECTIONS.find((name) => name === fields.get("section")),
    question,
    pasted: fields.has("pasted"),
    columns: fields.get("columns") ?? undefined,
    rates: numbersIn(fields, RATES),
    targets: numbersIn(fields, TARGETS),
    file: await attachmentIn(fields, "file"),
    trace: await attachmentIn(fields, "trace"),
  };
}
