#!/usr/bin/env node

import { runCommand } from "./call.js";
import { type Output, Streams } from "./streams.js";

const FAILED = 3;

function fail(error: Error) {
  process.exitCode = FAILED;
  console.error(`kvgauge: ${error.message}`);
}

/** As text, which Windows's console needs in order to show it. */
function outputTo(stream: NodeJS.WriteStream): Output {
  const decoder = new TextDecoder();
  return {
    isTerminal: stream.isTTY === true,
    write: (bytes) => stream.write(decoder.decode(bytes, { stream: true })),
  };
}

process.stdout.once("error", fail).on("error", () => {});
const streams = new Streams(undefined, outputTo(process.stdout), outputTo(process.stderr));
await runCommand(process.argv.slice(2), streams).then((status) => {
  process.exitCode ??= status;
}, fail);
