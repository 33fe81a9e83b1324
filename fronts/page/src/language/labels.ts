// The page's words for the enumerated values in the routes' JSON.

import type { Say } from "./messages";

export function labelsIn(say: Say) {
  /** The other schemes are abbreviations, which are the same in every language. */
  const schemes: Record<string, string> = {
    hybrid: say("hybrid"),
    recurrent: say("recurrent"),
    compressed: say("compressed"),
  };
  return {
    schemes,
    sections: {
      memory: say("Memory"),
      limits: say("Limits"),
      plans: say("Cards and cost"),
      engines: say("Other engines"),
      traffic: say("Traffic"),
      method: say("The method"),
    },
    uses: {
      chat: say("Chat"),
      code: say("Code"),
      vision: say("Images"),
      embedding: say("Embeddings"),
    },
    roles: {
      balanced: say("Balanced: start here"),
      largest: say("The largest"),
      coder: say("Made for code"),
      fastest: say("The fastest"),
    },
    verdicts: {
      fits: say("Fits"),
      holds: say("Holds the load"),
      offloads: say("Fits with offload"),
      spills: say("Spills to the host"),
      over: say("Does not fit"),
      unsure: say("Cannot tell"),
      open: say("No verdict"),
    },
    costs: {
      none: say("No cost"),
      quality: say("Costs quality"),
      speed: say("Costs speed"),
      capacity: say("Smaller load"),
      hardware: say("Other hardware"),
    },
    lines: {
      weights: say("Weights"),
      runtime: say("Runtime"),
      scratch: say("Scratch"),
      outputs: say("Outputs"),
      state: say("Recurrent state"),
      kv: say("KV cache"),
      saved: say("Saved caches"),
    },
    matches: {
      matches: say("matches"),
      "in range": say("in range"),
      differs: say("differs"),
      "not calculated": say("not calculated"),
      given: say("given"),
    },
    evidence: {
      observed: say("observed"),
      calculated: say("calculated"),
      "from-source": say("from-source"),
      estimated: say("estimated"),
      untested: say("untested"),
    },
    evidenceMeans: {
      observed: say("Read from a run that finished."),
      calculated: say("Follows from the files and a rule that matched the engine's real figures."),
      "from-source": say("By a rule read in the engine's source, never checked against a run."),
      estimated: say(
        "An approximation of something that the engine decides at run time, given with its range.",
      ),
      untested: say("No finished run has confirmed it."),
    },
  };
}
