// The module knows only POSIX paths. Windows takes forward slashes too, so a path keeps its drive
// and has its backslashes turned: C:/models/a.gguf.

import { existsSync } from "node:fs";

export const isWindows = () => process.platform === "win32";

export const withSlashes = (path: string) => (isWindows() ? path.replaceAll("\\", "/") : path);

/** A word or a variable's value, with its backslashes turned if it is a path or ends in `=path`. */
export function withPathTurned(word: string): string {
  if (!isWindows() || !word.includes("\\")) return word;
  const value = word.replace(/^--?[\w-]+=/, "");
  const isRooted = /^([a-z]:|\.\.?|~|\\)\\/i.test(value);
  // The file may be one to write, so it is enough that its first folder is there.
  return isRooted || existsSync(value.slice(0, value.indexOf("\\"))) ? withSlashes(word) : word;
}

/** The module needs a working directory that starts at a root. */
export const rooted = (path: string) => withSlashes(path).replace(/^(?!\/)/, "/");

/** The module takes "C:/b" for a relative path, and may make "/C:/a/C:/b" of it. */
export const fromLastDrive = (path: string) =>
  isWindows() ? path.replace(/^.*\/(?=[a-z]:(\/|$))/i, "") : path;
