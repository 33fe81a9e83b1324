// Asks `kvgauge serve`, which opens no file by name and so is sent the bytes that it needs.

import { base64Of } from "../files/base64";
import { headerOf } from "../files/gguf";
import { type Fields, type OpenedFile, TooLarge, Unreachable, withFiles } from "./transport";

/** The server takes a third more, for base64. */
export const LARGEST_FILE = 24 << 20;

/** The library says what a file of weights is from its first bytes. */
const START_OF_WEIGHTS = 4096;

async function sentWhole(name: string, blob: Blob) {
  if (blob.size > LARGEST_FILE) throw new TooLarge(name);
  return { name, base64: base64Of(new Uint8Array(await blob.arrayBuffer())) };
}

function partsOf({ name, file, beside = [] }: OpenedFile): Blob[] {
  const stemOf = (path: string) => /^(.*)-\d{5}-of-\d{5}\.gguf$/i.exec(path)?.[1];
  const others = beside.filter((other) => other.name !== name && stemOf(name) !== undefined);
  return [{ name, file }, ...others.filter((other) => stemOf(other.name) === stemOf(name))]
    .sort((a, b) => a.name.localeCompare(b.name))
    .map((part) => part.file);
}

async function sentModel(opened: OpenedFile) {
  const { name, file } = opened;
  if ((await file.slice(0, 4).text()) !== "GGUF") {
    return sentWhole(name, file.size > LARGEST_FILE ? file.slice(0, START_OF_WEIGHTS) : file);
  }
  const read = await Promise.all(partsOf(opened).map(headerOf));
  const headers = await sentWhole(name, new Blob(read.map(({ header }) => header)));
  return { ...headers, bytes_after_headers: read.reduce((sum, one) => sum + one.bytesAfter, 0) };
}

const models = new WeakMap<OpenedFile, ReturnType<typeof sentModel>>();

/** A model's file as a route takes it. Of a GGUF that is its headers, which fit in a link. */
export function asSentModel(opened: OpenedFile) {
  const sent = models.get(opened) ?? sentModel(opened);
  models.set(opened, sent);
  return sent;
}

const sent = (opened: OpenedFile, key: string) =>
  key === "model" ? asSentModel(opened) : sentWhole(opened.name, opened.file);

export async function askServer(route: string, fields?: Fields, signal?: AbortSignal) {
  const post = fields && {
    method: "POST",
    headers: { "Content-Type": "application/json" },
    body: JSON.stringify(await withFiles(fields, sent)),
  };
  return fetch(`api/${route}`, { signal, ...post }).catch(() => {
    throw new Unreachable();
  });
}
