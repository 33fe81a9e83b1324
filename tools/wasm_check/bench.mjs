// The size of the static page's first load, and an answer's time beside the native program's.

import { spawnSync } from "node:child_process";
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { gzipSync } from "node:zlib";
import { installed } from "./installed.mjs";

const [page, tarball, native] = process.argv.slice(2);
if (!native) {
  console.error("usage: node bench.mjs PAGE_FOLDER TARBALL PROGRAM");
  process.exit(2);
}
const LARGEST_LOAD = 2_000_000;
const SLOWEST_RATIO = 3;
const ROUNDS = 7;
const QUESTIONS = [
  "inspect gemma-3-12b",
  "size gemma-3-12b --weights Q4_K_M --gpu rtx4090 --context 32k --sequences 4",
  "size qwen3-32b --weights Q4_K_M --gpu rtx3060 --ram 64GB --context 64k",
  "size --gpu h100:2 -- vllm serve Qwen/Qwen3-32B -tp 2",
  "fit gemma-3-12b --weights Q4_K_M --gpu rtx4090",
  "fit --gpu rtx4070 --ram 64GB",
  "fit llama-3.1-70b --context 8k --sequences 32",
  "replay qwen3-8b --engine vllm --gpu h100 --rate 5 --input 2k --output 300",
];
process.env.KVGAUGE_OFFLINE = "1";

// The service worker fetches every file but the licences. Level 6 is what web hosts use.
let load = 0;
for (const name of readdirSync(page).filter((file) => file !== "licenses.txt")) {
  const size = gzipSync(readFileSync(join(page, name)), { level: 6 }).length;
  console.log(`${String(size).padStart(9)}  ${name}`);
  load += size;
}
console.log(`${String(load).padStart(9)}  bytes with gzip; the target is ${LARGEST_LOAD}\n`);

const { library, command } = await installed(tarball);

/** Milliseconds of one run. The shell reports the CPU time, and starts the program several times. */
function timeProgram(program, words, repeats) {
  const script = `TIMEFORMAT='%3R %3U %3S'; time for ((i = 0; i < ${repeats}; ++i)); do "$@" &>/dev/null; done`;
  const env = { ...process.env, LC_NUMERIC: "C" };
  const { stderr } = spawnSync("bash", ["-c", script, "-", program, ...words], { env });
  const [wall, user, system] = `${stderr}`.split(" ").map((part) => (1000 * part) / repeats);
  return { wall, cpu: user + system };
}

async function timeModule(words) {
  const [start, before] = [performance.now(), process.cpuUsage()];
  const { stdout, stderr } = await library.run(words);
  const { user, system } = process.cpuUsage(before);
  if (!stdout) throw new Error(stderr);
  return { wall: performance.now() - start, cpu: (user + system) / 1000 };
}

const median = (runs, key) => runs.map((run) => run[key]).sort((a, b) => a - b)[runs.length >> 1];
const row = (cells, last) => console.log(`${cells.map((c) => c.padStart(9)).join("")}  ${last}`);

console.log("Milliseconds of CPU time, and the ratio by the clock too:");
row(["native", "module", "ratio", "by clock", "first", "command"], "question");
let worst = 0;
for (const question of QUESTIONS) {
  const [action, ...rest] = question.split(" ");
  const words = [action, "--json", ...rest];
  const first = await timeModule(words);
  const [theirs, ours] = [[], []];
  for (let round = 0; round < ROUNDS; ++round) {
    theirs.push(timeProgram(native, words, first.cpu < 500 ? 4 : 1));
    ours.push(await timeModule(words));
  }
  const ratio = (key) => median(ours, key) / median(theirs, key);
  const times = [median(theirs, "cpu"), median(ours, "cpu"), ratio("cpu"), ratio("wall")];
  const cold = [first.cpu, timeProgram(command, words, 1).cpu];
  row([...times.map((n) => n.toFixed(1)), ...cold.map((n) => n.toFixed(0))], question);
  worst = Math.max(worst, ratio("cpu"));
}
console.log(`The worst ratio is ${worst.toFixed(2)}; the target is ${SLOWEST_RATIO}.`);
process.exitCode = load <= LARGEST_LOAD && worst <= SLOWEST_RATIO ? 0 : 1;
