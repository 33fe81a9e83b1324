// How the module reaches the hub. It cannot wait, so a call that needs a reply says so and ends.
// The reply is fetched here, and the call is made again from its start. Every rule about retries,
// redirects and tokens stays in host/http, and nothing blocks while a server is slow.

/** One GET, as http.cpp describes it. Times are in milliseconds. */
export interface Wanted {
  url: string;
  headers: string[];
  /** Otherwise `length` is the most that the whole reply may hold. */
  ranged: boolean;
  offset: number;
  length: number;
  timeout: number;
  pause: number;
  triesBefore: number;
}

export interface Fetched {
  url: string;
  status: number;
  headers: [string, string][];
  body: Uint8Array;
  failure: "" | "unreachable" | "stalled" | "cut" | "large";
  detail: string;
}

/** By `keyOf` the request. */
export type Replies = Map<string, Fetched>;

/** How one call of the module ended. */
export type Pass<Value> = { value: Value } | { wanted: Wanted[] };

export interface Networked {
  replyTo?: (wanted: Wanted) => Fetched | undefined;
}

export const keyOf = (wanted: Wanted) => JSON.stringify(wanted);

/** Makes one call of the module, with the replies that have come so far. */
export function pass<Value>(
  module: Networked,
  replies: Replies,
  call: () => Value | undefined,
): Pass<Value> {
  const missing: Wanted[] = [];
  module.replyTo = (wanted) => {
    const reply = replies.get(keyOf(wanted));
    if (!reply) missing.push(wanted);
    return reply;
  };
  const value = call();
  return value === undefined ? { wanted: missing } : { value };
}

/** Repeats `attempt` until it wants nothing more. */
export async function answered<Value>(
  attempt: (replies: Replies) => Pass<Value> | Promise<Pass<Value>>,
  get: (wanted: Wanted) => Promise<Fetched>,
): Promise<Value> {
  const replies: Replies = new Map();
  for (;;) {
    const ended = await attempt(replies);
    if ("value" in ended) return ended.value;
    await Promise.all(ended.wanted.map(async (one) => replies.set(keyOf(one), await get(one))));
  }
}

function headersOf({ headers, ranged, offset, length }: Wanted): [string, string][] {
  const lines = ranged ? [...headers, `Range: bytes=${offset}-${offset + length - 1}`] : headers;
  return lines.map((line) => [line.slice(0, line.indexOf(":")), line.slice(line.indexOf(":") + 1)]);
}

/** Reads no further than `end`, so that a server which ignores ranges cannot send a whole model. */
async function bytesBetween(response: Response, start: number, end: number, onData: () => void) {
  const reader = response.body?.getReader();
  const pieces: BlobPart[] = [];
  let received = 0;
  while (reader && received < end) {
    const { value } = await reader.read();
    if (!value) break;
    onData();
    pieces.push(value.slice(Math.max(0, start - received), end - received));
    received += value.length;
  }
  reader?.cancel().catch(() => {});
  return new Uint8Array(await new Blob(pieces).arrayBuffer());
}

/** Node tells these apart from a server that cannot be reached. A browser does not. */
const CUT_CONNECTION = ["ECONNRESET", "EPIPE", "UND_ERR_SOCKET"];

/** Never rejects. A browser hides where a redirect leads, so there `redirect` must be "follow". */
export async function fetched(wanted: Wanted, redirect: "follow" | "manual"): Promise<Fetched> {
  const { url, timeout } = wanted;
  const reply: Fetched = {
    url,
    status: 0,
    headers: [],
    body: new Uint8Array(),
    failure: "",
    detail: "",
  };
  await new Promise((resume) => setTimeout(resume, wanted.pause));
  const stalled = new AbortController();
  let timer: ReturnType<typeof setTimeout> | undefined;
  const onData = () => {
    clearTimeout(timer);
    timer = setTimeout(() => stalled.abort(), timeout);
  };
  try {
    onData();
    const response = await fetch(url, {
      headers: headersOf(wanted),
      redirect,
      signal: stalled.signal,
      credentials: "omit",
      referrerPolicy: "no-referrer",
    });
    Object.assign(reply, { url: response.url || url, status: response.status });
    reply.headers = [...response.headers];
    const start = response.status === 200 ? wanted.offset : 0;
    const end = start + wanted.length + (wanted.ranged ? 0 : 1);
    reply.body = await bytesBetween(response, start, end, onData);
    if (reply.body.length > wanted.length) reply.failure = "large";
  } catch (error) {
    const { message, cause } = error as Error & { cause?: { code?: string } };
    const wasCut = reply.status !== 0 || CUT_CONNECTION.includes(cause?.code ?? "");
    reply.failure = stalled.signal.aborted ? "stalled" : wasCut ? "cut" : "unreachable";
    // Node's own message repeats an address that holds a password.
    reply.detail = stalled.signal.aborted
      ? `${timeout / 1000} s`
      : (cause?.code ?? message.replaceAll(url, ""));
  } finally {
    clearTimeout(timer);
  }
  return reply;
}
