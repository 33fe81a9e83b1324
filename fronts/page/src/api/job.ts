// The messages between the page and a worker. The first to a worker is the compiled module.

import type { Pass, Replies } from "../../../wasm/network";

/** One pass over a question. */
export interface Job {
  route: string;
  body?: string;
  /** The worker's whole disk, by path. A Blob is passed as a handle, not as its bytes. */
  files: Map<string, Blob>;
  environment: Record<string, string>;
  replies: Replies;
}

export interface Answered {
  status: number;
  type: string;
  body: string;
}

/** After a crash the worker is of no more use. */
export type Done = Pass<Answered> | { crash: string };
