// Asks the npm package and the native program every case of some suites, and compares what they
// print, byte for byte, and their exit statuses.

import { spawnSync } from "node:child_process";
import { readdirSync, readFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { installed } from "./installed.mjs";

const [tarball, native, folder, ...named] = process.argv.slice(2);
if (!folder) {
  console.error("usage: node compare.mjs TARBALL PROGRAM FOLDER [SUITE...]");
  process.exit(2);
}
const MOST_SHOWN = 5;
const program = resolve(native);
const { library } = await installed(tarball);
process.chdir(folder);

function firstDifference(ours, theirs) {
  if (ours.status !== theirs.status) {
    return `exit ${ours.status}, natively ${theirs.status}: ${ours.stderr || theirs.stderr}`;
  }
  const linesOf = ({ stdout, stderr }) => (stdout + stderr).split("\n");
  const [left, right] = [linesOf(ours), linesOf(theirs)];
  const at = [...left, undefined].findIndex((line, index) => line !== right[index]);
  return at < 0 ? undefined : `${left[at]?.trim()} | natively ${right[at]?.trim()}`;
}

async function compareSuite(name) {
  const rows = readFileSync(join("suites", `${name}.jsonl`), "utf8")
    .split("\n")
    .filter(Boolean)
    .map((line) => JSON.parse(line));
  const tally = { equal: 0, answered: 0, different: 0, skipped: 0 };
  for (const { args, stdin = "", env: own } of rows.filter((row) => row.args)) {
    if (args[0] === "count") {
      ++tally.skipped; // The package has no tokenizer.
      continue;
    }
    const env = { ...process.env, KVGAUGE_OFFLINE: "1", TZ: "UTC", ...own };
    const options = { input: stdin, env, encoding: "utf8", maxBuffer: 1 << 28 };
    const theirs = spawnSync(program, args, options);
    const ours = await library
      .run(args, { stdin, env })
      .catch((crash) => ({ status: "by a crash", stderr: crash.stack }));
    const difference = firstDifference(ours, theirs);
    if (difference === undefined) {
      ++tally.equal;
      if (ours.stdout) ++tally.answered;
    } else if (++tally.different <= MOST_SHOWN) {
      console.log(`  ${args.join(" ")}\n    ${difference}`);
    }
  }
  const { equal, answered, different, skipped } = tally;
  console.log(
    `${name}: ${equal} equal (${answered} answers), ${different} different, ${skipped} skipped`,
  );
  return tally;
}

const all = readdirSync("suites").map((file) => file.replace(/\.jsonl$/, ""));
const tallies = [];
for (const name of named.length > 0 ? named : all) tallies.push(await compareSuite(name));
const sum = (key) => tallies.reduce((total, tally) => total + tally[key], 0);
console.log(`in all: ${sum("equal")} equal, ${sum("different")} different`);
process.exitCode = sum("different") === 0 && sum("equal") > 0 ? 0 : 1;
