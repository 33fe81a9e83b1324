// Packs the npm package. The arguments are OUT MODULE NOTICES VERSION.

import { execFileSync } from "node:child_process";
import { copyFileSync, mkdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { build } from "esbuild";

const [out, moduleFolder, notices, version] = process.argv.slice(2);
const source = (name) => fileURLToPath(new URL(name, import.meta.url));
const staged = join(moduleFolder, "package");
const run = (program, ...words) => execFileSync(program, words, { stdio: "inherit" });

rmSync(staged, { recursive: true, force: true });
await build({
  entryPoints: [source("src/index.ts"), source("src/main.ts")],
  alias: { "node-module": join(moduleFolder, "kvgauge.mjs") },
  outdir: staged,
  bundle: true,
  splitting: true,
  format: "esm",
  platform: "node",
  target: "node20",
  logLevel: "warning",
});
run(source("node_modules/.bin/tsc"), "-p", source("."), "--outDir", join(staged, "types"));

copyFileSync(join(moduleFolder, "kvgauge.wasm"), join(staged, "kvgauge.wasm"));
copyFileSync(notices, join(staged, "LICENSE"));
copyFileSync(source("README.md"), join(staged, "README.md"));
const { scripts, devDependencies, ...manifest } = JSON.parse(readFileSync(source("package.json")));
writeFileSync(join(staged, "package.json"), JSON.stringify({ ...manifest, version }, null, 2));

mkdirSync(out, { recursive: true });
run("npm", "pack", staged, "--pack-destination", out, "--loglevel=error", "--no-update-notifier");
