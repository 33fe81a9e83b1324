// Asks `kvgauge serve`, which opens no file by name and so is sent the bytes that it needs.

import { base64Of } from "../files/base64";
import { type Fields, type OpenedFile, TooLarge, Unreachable, withFiles } from "./transport";

/** The server takes a third more, for base64. */
export const LARGEST_FILE = 24 << 20;

async function sent({ name, file }: OpenedFile) {
  if (file.size > LARGEST_FILE) throw new TooLarge(name);
  return { name, base64: base64Of(new Uint8Array(await file.arrayBuffer())) };
}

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
