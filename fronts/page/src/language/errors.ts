import { isStatic, TooLarge, Unreachable } from "../api/requests";
import { LARGEST_FILE } from "../api/server";
import type { Notice } from "./reader";

/** The library's refusals are in its own words. The page has words for not reaching it. */
export function wordsOf(error: unknown): Notice {
  return ({ say, briefSize }) => {
    if (error instanceof Unreachable) {
      return isStatic
        ? say("A part of this page could not be loaded. Check the connection, then reload it.")
        : say("kvgauge serve does not answer. Start it again, then reload this page.");
    }
    if (error instanceof TooLarge) {
      return say("{name} is larger than {limit}. The kvgauge command reads such files.", {
        name: error.message,
        limit: briefSize(LARGEST_FILE),
      });
    }
    if (error instanceof DOMException) return say("That file cannot be read.");
    return error instanceof Error ? error.message : String(error);
  };
}
