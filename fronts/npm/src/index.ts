// The commands as functions. Each gives what the command prints with --json.

import type * as Replies from "../../page/src/api/replies.js";
import { call, runCommand } from "./call.js";
import type * as Options from "./options.js";
import { type Output, Streams } from "./streams.js";
import { variablesFrom } from "./system.js";
import { withPathTurned } from "./windows.js";

export type * from "../../page/src/api/replies.js";
export type * from "./options.js";

/** The input cannot be sized, or the engine would reject it on any hardware. */
export class InputError extends Error {
  override name = "InputError";
}

/** The network, a server or the system failed; the same question may work later. */
export class SystemFailure extends Error {
  override name = "SystemFailure";
}

/** The most used members have types. The rest of the command's JSON is there too. */
export type Document<Typed> = Typed & { schema: number; [member: string]: unknown };

const [REFUSED, FAILED] = [2, 3];

/** A file's own text is not a path. */
const turned = (key: string, value: unknown) =>
  typeof value === "string" && key !== "text" ? withPathTurned(value) : value;

async function ask<Typed>(action: string, options: object): Promise<Document<Typed>> {
  const [fields, variables] = [JSON.stringify(options, turned), variablesFrom(process.env)];
  const { status, text } = await call(new Streams(), (it) => it.ask(action, fields, variables));
  if (status === REFUSED) throw new InputError(text);
  if (status === FAILED) throw new SystemFailure(text);
  return JSON.parse(text);
}

/** A model's layers, heads, formats and weights. */
export const inspect = (options: Options.InspectOptions) =>
  ask<Replies.Worksheet>("inspect", options);

/**
 * The cache and the budget for a load, or for an engine's `command`. A load that does not fit is an
 * answer, not an error. With a list in an option the answers are in `rows`, and with
 * `engine: "all"` in `engines`.
 */
export const size = (options: Options.SizeOptions) => ask<Replies.Answer>("size", options);

/** The largest load that fits, or the plans for a load. Without a model, the models that run. */
export const fit = (options: Options.FitOptions = {}) => ask<Replies.Fit>("fit", options);

/** An engine's log beside the calculation. */
export const explain = (options: Options.ExplainOptions) =>
  ask<Replies.Explanation>("explain", options);

/** Whether the servers in launch files start and hold their load. */
export const check = (options: Options.CheckOptions) => ask<Replies.Checked>("check", options);

/** Resident sequences and cache over the time of a trace. */
export const replay = (options: Options.ReplayOptions) => ask<Replies.Replay>("replay", options);

/** The built-in models. */
export const models = (options: Options.ModelsOptions = {}) =>
  ask<{ models: Replies.BuiltInModel[] }>("models", options);

/** The cards that `gpu` knows. */
export const cards = (options: Options.CardsOptions = {}) =>
  ask<{ cards: Replies.Card[] }>("cards", options);

function collector(pieces: Uint8Array[]): Output {
  return { isTerminal: false, write: (bytes) => pieces.push(bytes) };
}

/** The command itself, inside this process. `env` replaces the process's variables. */
export async function run(
  words: string[],
  { stdin = "", env }: { stdin?: string; env?: Record<string, string | undefined> } = {},
): Promise<{ status: number; stdout: string; stderr: string }> {
  const output: Uint8Array[] = [];
  const messages: Uint8Array[] = [];
  const streams = new Streams(Buffer.from(stdin), collector(output), collector(messages));
  const status = await runCommand(words, streams, env);
  return { status, stdout: `${Buffer.concat(output)}`, stderr: `${Buffer.concat(messages)}` };
}
