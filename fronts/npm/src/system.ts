// What the module asks of this machine besides its files.

import { spawnSync } from "node:child_process";
import { realpathSync } from "node:fs";
import { homedir, totalmem } from "node:os";
import { basename, dirname, join, resolve } from "node:path";
import { fromLastDrive, isWindows, withPathTurned, withSlashes } from "./windows.js";

const PROGRAM_MILLISECONDS = 20_000;

/** Follows the links of as much of the path as exists. */
function canonical(path: string): string {
  try {
    return realpathSync(path);
  } catch {
    return dirname(path) === path ? path : join(canonical(dirname(path)), basename(path));
  }
}

export const system = {
  get platform() {
    return process.platform;
  },
  get memory() {
    return totalmem();
  },
  resolved: (path: string) => withSlashes(canonical(resolve(fromLastDrive(path)))),

  /** Nothing where the program is not installed. */
  outputOf([program = "", ...words]: string[]) {
    const { error, status, stdout, stderr } = spawnSync(program, words, {
      encoding: "utf8",
      timeout: PROGRAM_MILLISECONDS,
      windowsHide: true,
      // Windows would look for the program in the working directory first.
      cwd: isWindows() ? process.env.SystemRoot : undefined,
    });
    if (error && "code" in error && error.code === "ENOENT") return undefined;
    return { succeeded: status === 0, text: error?.message ?? (stdout || stderr) };
  },
};

/** These variables as the module expects them. Windows has neither HOME nor LANG. */
export function variablesFrom(given: Record<string, string | undefined>): Record<string, string> {
  const usual = isWindows()
    ? { HOME: homedir(), LANG: Intl.DateTimeFormat().resolvedOptions().locale.replace("-", "_") }
    : {};
  return Object.fromEntries(
    Object.entries({ ...usual, ...given }).flatMap(([name, value]) =>
      value === undefined ? [] : [[name, withPathTurned(value)]],
    ),
  );
}
