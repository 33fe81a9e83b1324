// Workers that run the module. A long search gets one to itself, so that no question waits for it.

import type { Pass } from "../../../wasm/network";
import type { Answered, Done, Job } from "./job";
import { Unreachable } from "./transport";

const MOST_WORKERS = 5;
/** Starting a worker costs about this much, so a job gets as long to end before one is started. */
const PATIENCE_MILLISECONDS = 150;

export class Pool {
  private compiled?: Promise<WebAssembly.Module>;
  private readonly idle: Worker[] = [];
  private readonly waiting: ((worker: Worker) => void)[] = [];
  private count = 0;
  private growing?: ReturnType<typeof setTimeout>;

  constructor(
    private readonly moduleAddress: string,
    private readonly workerAddress: string,
  ) {}

  /** A job that is abandoned and does not end soon loses its worker. */
  async run(job: Job, signal?: AbortSignal): Promise<Pass<Answered>> {
    const worker = await this.take(await this.compile());
    if (signal?.aborted) {
      this.giveBack(worker);
      throw signal.reason;
    }
    let ending: ReturnType<typeof setTimeout> | undefined;
    const listening = new AbortController();
    try {
      const done = await new Promise<Done>((resolve, reject) => {
        const abandon = () => {
          ending = setTimeout(() => reject(signal?.reason), PATIENCE_MILLISECONDS);
        };
        signal?.addEventListener("abort", abandon, { signal: listening.signal });
        worker.onmessage = ({ data }) => resolve(data);
        worker.onerror = () => reject(new Unreachable());
        worker.postMessage(job);
      });
      if ("crash" in done) throw new Error(done.crash);
      this.giveBack(worker);
      return done;
    } catch (error) {
      worker.terminate();
      --this.count;
      this.grow(await this.compile());
      throw error;
    } finally {
      clearTimeout(ending);
      listening.abort();
    }
  }

  /** Not by compileStreaming, which needs a host that knows the file's type. */
  private compile(): Promise<WebAssembly.Module> {
    this.compiled ??= fetch(this.moduleAddress)
      .then(async (response) => WebAssembly.compile(await response.arrayBuffer()))
      .catch((cause) => {
        this.compiled = undefined;
        throw new Unreachable("", { cause });
      });
    return this.compiled;
  }

  private take(module: WebAssembly.Module): Promise<Worker> {
    return new Promise((resolve) => {
      const worker = this.idle.pop();
      if (worker) return resolve(worker);
      this.waiting.push(resolve);
      this.grow(module);
    });
  }

  private giveBack(worker: Worker) {
    const next = this.waiting.shift();
    if (next) next(worker);
    else this.idle.push(worker);
  }

  /** Adds one worker at a time, for as long as jobs are left waiting. */
  private grow(module: WebAssembly.Module) {
    const add = () => {
      this.growing = undefined;
      if (this.waiting.length === 0 || this.count === MOST_WORKERS) return;
      ++this.count;
      const worker = new Worker(this.workerAddress);
      worker.postMessage(module);
      this.giveBack(worker);
      this.grow(module);
    };
    this.growing ??= setTimeout(add, this.count === 0 ? 0 : PATIENCE_MILLISECONDS);
  }
}
