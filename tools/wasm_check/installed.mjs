import { execFileSync } from "node:child_process";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { pathToFileURL } from "node:url";

/** Installs the tarball in a temporary folder, and imports it by its name as a user's code would. */
export async function installed(tarball) {
  const folder = mkdtempSync(join(tmpdir(), "kvgauge-npm-"));
  process.on("exit", () => rmSync(folder, { recursive: true }));
  const quietly = ["--offline", "--no-audit", "--no-fund", "--loglevel=error"];
  execFileSync("npm", ["install", "--prefix", folder, ...quietly, resolve(tarball)]);
  const entry = join(folder, "entry.mjs");
  writeFileSync(entry, 'export * from "kvgauge";\n');
  return {
    library: await import(pathToFileURL(entry)),
    command: join(folder, "node_modules/.bin/kvgauge"),
  };
}
