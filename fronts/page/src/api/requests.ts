import { useEffect, useRef, useState } from "preact/hooks";
import { useReader } from "../language/reader";
import { currentShell, useShell } from "../state/shell";
import { askModule, isStatic } from "./module";
import type { Options, SentFile } from "./options";
import { askServer } from "./server";
import type { OpenedFile } from "./transport";

export { type OpenedFile, TooLarge, Unreachable } from "./transport";
export { isStatic };

/** The options that take a list, which asks for a table of answers. */
type Listed = "context" | "sequences" | "kv_heads" | "kv_dtype";

type OrOpened<Value> = Value extends SentFile
  ? Value | OpenedFile
  : Value extends SentFile[]
    ? (SentFile | OpenedFile)[]
    : Value;

export type Body = {
  [Name in keyof Options as Exclude<Name, "model" | Listed>]: OrOpened<Options[Name]>;
} & { model?: string | SentFile | OpenedFile } & {
  [Name in Listed]?: Options[Name] | NonNullable<Options[Name]>[];
};

/** The routes whose replies have commands, which are printed for the reader's shell. */
const WITH_COMMANDS = ["size", "fit", "replay", "explain", "check"];

/**
 * Asks in the page's language: the module where the page is static files, and else the server.
 * Throws the library's own words when it refuses.
 */
export async function ask(route: string, body?: Body, signal?: AbortSignal): Promise<Response> {
  const shell = WITH_COMMANDS.includes(route) ? currentShell() : undefined;
  const fields = body && { ...body, shell, lang: document.documentElement.lang };
  const response = await (isStatic ? askModule : askServer)(route, fields, signal);
  if (!response.ok) throw new Error((await response.json()).error);
  return response;
}

/** The latest reply. While `stale`, it answers an earlier question, which is `body`. */
export interface Reply<Value> {
  value?: Value;
  error?: Error;
  body?: Body;
  stale: boolean;
}

const SETTLE_MILLISECONDS = 120;

/**
 * Keeps the reply to `body`, which must keep its identity for as long as it means the same. Replies
 * to earlier bodies are dropped. With no body, the last reply stays and is stale. A change of
 * language or shell asks again.
 *
 * An eager request goes out at once. Any other waits for the controls to settle and for the one
 * before it to end. The module ends an abandoned search, while the server would go on with it.
 */
export function useReply<Value>(route: string, body: Body | undefined, eager = false) {
  const [reply, setReply] = useState<Omit<Reply<Value>, "stale"> & { wording?: string }>({});
  const wording = [useReader().language, useShell()].join();
  const before = useRef<Promise<void>>();

  useEffect(() => {
    if (!body) return;
    const abandoned = new AbortController();
    const send = async () => {
      if (abandoned.signal.aborted) return;
      const outcome = await ask(route, body, eager || isStatic ? abandoned.signal : undefined)
        .then(async (response) => ({ value: (await response.json()) as Value }))
        .catch((error: Error) => ({ error }));
      if (!abandoned.signal.aborted) setReply({ ...outcome, body, wording });
    };
    const queue = () => {
      before.current = before.current?.then(send) ?? send();
    };
    const timer = eager ? setTimeout(send) : setTimeout(queue, SETTLE_MILLISECONDS);
    return () => {
      clearTimeout(timer);
      abandoned.abort();
    };
  }, [route, body, wording, eager]);

  const stale = !body || reply.body !== body || reply.wording !== wording;
  return { ...reply, stale } satisfies Reply<Value>;
}

/** `models` or `cards`; empty until it arrives, or if it never does. */
export function useListing<Entry>(route: "models" | "cards"): Entry[] {
  const [entries, setEntries] = useState<Entry[]>([]);
  useEffect(() => {
    ask(route)
      .then(async (response) => setEntries((await response.json())[route]))
      .catch(console.error);
  }, [route]);
  return entries;
}
