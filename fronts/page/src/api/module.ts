// Asks the WebAssembly module. Workers read the files and calculate; only the hub is fetched here.

import { answered, type Fetched, fetched, keyOf, type Wanted } from "../../../wasm/network";
import type { Job } from "./job";
import { Pool } from "./pool";
import { type Fields, type OpenedFile, withFiles } from "./transport";

/** build.mjs writes these into the static index.html. */
const setting = (name: string) =>
  document.querySelector<HTMLMetaElement>(`meta[name="kvgauge-${name}"]`)?.content;

/** Whether the page came from a plain web host, rather than from `kvgauge serve`. */
export const isStatic = setting("module") !== undefined;

const hub = setting("hub");
const environment: Job["environment"] = hub ? { HF_ENDPOINT: hub } : { KVGAUGE_OFFLINE: "1" };
const pool = new Pool(setting("module") ?? "", setting("worker") ?? "");

if (isStatic) {
  // Without it, as over plain http, the page only lacks its use offline.
  addEventListener("load", () => navigator.serviceWorker?.register("offline.js").catch(() => {}));
}

/** As long as the library remembers a model. A failure is kept only for the questions beside it. */
const KEPT_MILLISECONDS = { reply: 300_000, failure: 2_000 };
const kept = new Map<string, Promise<Fetched>>();

/** All workers and questions share one request. */
function fromHub(wanted: Wanted): Promise<Fetched> {
  const key = keyOf(wanted);
  const reply =
    kept.get(key) ??
    fetched(wanted, "follow").then((came) => {
      const failed = came.failure || came.status >= 400;
      setTimeout(() => kept.delete(key), KEPT_MILLISECONDS[failed ? "failure" : "reply"]);
      return came;
    });
  kept.set(key, reply);
  return reply;
}

/** Gives the file's path on the worker's disk. A second one of the same name gets a folder. */
function place({ name, file }: OpenedFile, files: Job["files"]): string {
  const steps = name.split("/").filter((step) => !["", ".", "..", "-"].includes(step));
  const own = steps.join("/") || "file";
  const path = files.has(own) ? `${files.size}/${own}` : own;
  files.set(path, file);
  return path;
}

export async function askModule(route: string, fields?: Fields, signal?: AbortSignal) {
  const files: Job["files"] = new Map();
  const named = fields && (await withFiles(fields, (opened) => place(opened, files)));
  const job = { route, body: named && JSON.stringify(named), files, environment };
  const answer = answered((replies) => pool.run({ ...job, replies }, signal), fromHub);
  const abandoned = new Promise<never>((_, reject) =>
    signal?.addEventListener("abort", () => reject(signal.reason)),
  );
  const { status, type, body } = await Promise.race([answer, abandoned]);
  return new Response(body, { status, headers: { "Content-Type": type } });
}
