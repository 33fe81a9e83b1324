// Everything that the reader chose, and the changes that touch more than one field.

import type { Answer } from "../api/replies";
import { ask, type Body } from "../api/requests";
import { ENGINES, ENGINES_OWN_SETTINGS, engineOf, GGUF_ENGINE } from "./engines";
import { optionsOf, type Question, questionOfArguments } from "./question";

/** The reader's own bytes, as the routes take them. */
export type Attachment =
  | {
      name: string;
      base64: string;
      /** For weights, of which only the headers are sent. */
      bytes_after_headers?: number;
    }
  | { name: string; file: Blob };

/** The three questions. */
export const VIEWS = ["run", "fit", "why"] as const;
/** What the second of them shows below its answer, one at a time. */
export const SECTIONS = ["memory", "limits", "plans", "engines", "traffic", "method"] as const;
export type Section = (typeof SECTIONS)[number];

/** All that `size` is asked. */
export interface Sizing {
  question: Question;
  /** Stands in for `question.model`, which is then only its name. */
  file?: Attachment;
  /** The files that the question or its command names: a model's folder, a draft model. */
  beside?: Attachment[];
  /** A file that gives the load, under the name of its option. */
  load?: { requests?: Attachment; metrics?: Attachment[] };
  measured?: Attachment;
}

/** A log, with what the reader adds to it. */
export interface Logged extends Pick<Sizing, "question" | "file"> {
  log: Attachment;
}

/** Launch files, with the options that override what they say. */
export interface Launch {
  files: Attachment[];
  options: Pick<Question, "gpu" | "context" | "sequences">;
}

export interface State extends Sizing {
  view: (typeof VIEWS)[number];
  section?: Section;
  /** The command is the reader's own, not one that a fix wrote. */
  pasted?: boolean;
  /** What a model is picked for. The cards are those of `question`. */
  wants?: { for?: string; context?: number; sequences?: number; min_speed?: number };
  logged?: Logged;
  /** With these, the page checks them in place of answering the question. */
  launch?: Launch;
  trace?: Attachment;
  columns?: string;
  /** Tokens a second for a replay; without them, the library estimates them from the cards. */
  rates?: { prefill_rate?: number; decode_rate?: number };
  /** For the plans. A link carries the targets, and not the prices. */
  targets?: { min_speed?: number; max_first_token?: number };
  offers?: Attachment;
}

export type Change = (state: State) => State;

/** The first question, and a worked example that waits behind the second. */
export const OPENING: State = {
  view: "run",
  question: {
    model: "gemma-3-12b",
    engine: "llama.cpp",
    weights: "Q4_K_M",
    gpu: "rtx4090",
    context: 32768,
    sequences: 4,
  },
};

export function bodyOf({ question, file, beside, load, measured }: Sizing): Body {
  const model = file ?? question.model;
  return { ...optionsOf(question), model, beside, ...load, measured } as Body;
}

/** Unsets every way to give the lengths but `context`. */
export const WITHOUT_OWN_LENGTHS = {
  input: undefined,
  long_input: undefined,
  output: undefined,
  lengths: undefined,
  requests: undefined,
  metrics: undefined,
  interval: undefined,
};

export function hasOwnLengths({ question, load }: Sizing): boolean {
  return Object.keys({ ...question.other, ...load }).some((name) => name in WITHOUT_OWN_LENGTHS);
}

export const setOptions =
  (options: Question): Change =>
  (state) => ({ ...state, question: { ...state.question, ...options } });

/** A context and a number of sequences, in place of any other description of the load. */
export const chooseLengths =
  (context: number | undefined, sequences: number | undefined): Change =>
  (state) => {
    const kept = Object.entries(state.question.other ?? {}).filter(
      ([name]) => !(name in WITHOUT_OWN_LENGTHS),
    );
    const other = Object.fromEntries(kept);
    return { ...setOptions({ context, sequences, other })(state), load: undefined };
  };

/** Requests say how long they are. A server's metrics also say how many ran at once. */
export const chooseLoad =
  (load: NonNullable<Sizing["load"]>): Change =>
  (state) => ({
    ...chooseLengths(undefined, load.requests && state.question.sequences)(state),
    load,
  });

/** They replace files of the same names, and all that an earlier `folder` of that name held. */
export const addBeside =
  (files: Attachment[], folder?: string): Change =>
  (state) => {
    const stays = ({ name }: Attachment) =>
      !files.some((file) => file.name === name) && !name.startsWith(`${folder}/`);
    return { ...state, beside: [...(state.beside ?? []).filter(stays), ...files] };
  };

/** What only the command said, the model, the engine and the load, is kept from its answer. */
export const dropCommand =
  (answer?: Answer): Change =>
  (state) => {
    const { model, engine, context, sequences, command } = state.question;
    if (!command) return state;
    const kept = setOptions({
      command: undefined,
      model: model ?? answer?.model.source ?? answer?.model.name,
      engine: engine ?? answer?.engine.name,
      context: context ?? answer?.load.longest,
      sequences: sequences ?? answer?.load.sequences,
    });
    return { ...kept(state), pasted: false };
  };

/** A command or a setting that a fix wrote was sized for the model before. */
export const chooseModel =
  (model: string | undefined, file?: Attachment): Change =>
  (state) => {
    const unfixed = state.pasted ? state : dropCommand()(state);
    return { ...setOptions({ model, set: undefined })(unfixed), file };
  };

/** A repository has files of its own, which are sized as they are stored. */
export const chooseNamed = (name: string, stored: "gguf" | "safetensors" | null): Change =>
  stored ? chooseStored(name, undefined, stored === "gguf") : chooseModel(name);

export const chooseStored =
  (name: string, file: Attachment | undefined, isGguf: boolean): Change =>
  (state) => {
    const loadsGguf = ENGINES.get(engineOf(state.question) ?? "")?.loads_gguf;
    const moves = isGguf && !loadsGguf && !state.pasted;
    const ready = moves ? chooseEngine(GGUF_ENGINE)(state) : state;
    return setOptions({ weights: undefined })(chooseModel(name, file)(ready));
  };

/** The formats stay as the reader chose them, whether or not the engine takes them. */
export const chooseEngine =
  (engine: string): Change =>
  (state) =>
    setOptions({ engine, ...ENGINES_OWN_SETTINGS })(dropCommand()(state));

/** The answer becomes the command's capacity, on the chosen cards. It may name the open file. */
export const chooseCommand =
  (command: string): Change =>
  (state) => {
    const { gpu, ram } = state.question;
    const kept = state.file ? addBeside([state.file])(state) : state;
    const question = { gpu, ram, command };
    return { ...kept, question, file: undefined, load: undefined, pasted: true };
  };

export async function answerTo(sizing: Sizing): Promise<Answer> {
  return (await ask("size", bodyOf(sizing))).json();
}

async function commandFor(question: Question, state: State) {
  const answer = await answerTo({ ...state, question });
  return { words: answer.command?.split(" ").sort().join(" "), format: answer.cache.format };
}

/**
 * A fix that changes a flag comes as a whole command, which pins the capacity. Where the control
 * for the cache's format leads to the same flags, that is used, so that the sliders stay free.
 */
async function unpinned(question: Question, state: State): Promise<Question> {
  const pinned = await commandFor(question, state);
  const free = { ...question, command: undefined, kv_dtype: pinned.format };
  return (await commandFor(free, state)).words === pinned.words ? free : question;
}

/** The state that asks the `arguments` of a fix, a limit or a pick, which give the whole load. */
export async function withArguments(state: State, words: string[]): Promise<State> {
  const { view, logged, launch } = state;
  const question = questionOfArguments(words);
  const next: State = { ...state, view: "fit", question, load: undefined, launch: undefined };
  if (view === "why" && logged) {
    // The model's file may be known only from what the log prints of it.
    return { ...addBeside([logged.log])(next), file: logged.file, pasted: true };
  }
  if (view === "run" || launch) return { ...next, file: undefined, pasted: view !== "run" };
  if (!question.command || state.question.command) return next;
  return { ...next, question: await unpinned(question, next).catch(() => question) };
}
