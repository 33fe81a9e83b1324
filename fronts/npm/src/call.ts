// One instance of the module serves every call. A pass runs to its end, so calls may overlap.

import load, { type NodeModule } from "node-module";
import { answered, fetched, pass } from "../../wasm/network.js";
import { connect } from "./disk.js";
import type { Streams } from "./streams.js";
import { system, variablesFrom } from "./system.js";
import { withPathTurned } from "./windows.js";

async function start() {
  const module = await load({ system });
  return { module, use: connect(module.FS) };
}

let started: ReturnType<typeof start> | undefined;

export async function call<Value>(
  streams: Streams,
  work: (module: NodeModule) => Value | undefined,
): Promise<Value> {
  try {
    return await answered(
      async (replies) => {
        started ??= start();
        const { module, use } = await started;
        use(streams);
        return pass(module, replies, () => work(module));
      },
      (wanted) => fetched(wanted, "manual"),
    );
  } catch (crash) {
    started = undefined;
    throw crash;
  } finally {
    streams.close();
  }
}

/** Gives the command's exit status. */
export function runCommand(words: string[], streams: Streams, environment = process.env) {
  const variables = variablesFrom(environment);
  return call(streams, (module) => module.run(words.map(withPathTurned), variables));
}
