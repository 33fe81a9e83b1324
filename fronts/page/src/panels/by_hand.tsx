// A model that the reader describes, with the formula filled in. It leaves their question alone.

import { useEffect, useState } from "preact/hooks";
import type { Answer } from "../api/replies";
import { useReply } from "../api/requests";
import { Amount, Choice } from "../controls/fields";
import { useReader } from "../language/reader";
import { CommandLine } from "../parts/command";
import { Panel } from "../parts/panel";
import { ENGINES } from "../state/engines";
import type { Session } from "../state/session";
import { Products } from "./working";

const EXAMPLE = {
  layers: 48,
  sliding_layers: 40,
  window: 1024,
  kv_heads: 8,
  head_dim: 256,
  context: 32768,
  sequences: 1,
};
type Described = Partial<typeof EXAMPLE> & { kv_dtype?: string };

/** It outlives a look at another section. */
let last: Described = EXAMPLE;

/** With no sliding layers, the window has nothing to apply to. */
const bodyOf = ({ window, ...rest }: Described) =>
  rest.sliding_layers ? { ...rest, window } : rest;

/** Opens the section that has the panel, and goes to it once that is drawn. */
export function ByHandLink({ session }: { session: Session }) {
  const { say } = useReader();
  const open = () => {
    session.apply((state) => ({ ...state, section: "method" }), "section");
    setTimeout(() => document.querySelector<HTMLElement>("#by-hand input")?.focus());
  };
  return (
    <button type="button" class="link" onClick={open}>
      {say("Describe a model by hand")}
    </button>
  );
}

export function ByHand() {
  const { say } = useReader();
  const [described, describe] = useState(last);
  const [body, setBody] = useState(() => bodyOf(described));
  useEffect(() => {
    if (described !== last) setBody(bodyOf(described));
    last = described;
  }, [described]);
  const reply = useReply<Answer>("size", body, true);
  const answer = reply.value;
  const change = (changes: Described) => describe((before) => ({ ...before, ...changes }));
  const labels: Record<keyof typeof EXAMPLE, string> = {
    layers: say("Layers"),
    sliding_layers: say("Sliding-window layers"),
    window: say("Window size"),
    kv_heads: say("KV heads"),
    head_dim: say("Head size"),
    context: say("Tokens per sequence"),
    sequences: say("Number of sequences"),
  };
  return (
    <Panel
      id="by-hand"
      title={say("Describe a model by hand")}
      hint={say(
        "Each layer keeps a key and a value for each KV head and position. A sliding layer keeps only its window.",
      )}
      reply={reply}
    >
      <div class="dimensions">
        {(Object.keys(labels) as (keyof typeof labels)[]).map((name) => (
          <Amount
            key={name}
            whole
            label={labels[name]}
            value={described[name]}
            placeholder={name === "sliding_layers" ? say("none") : undefined}
            choose={(value) => change({ [name]: value })}
          />
        ))}
        <Choice
          label={say("Number format")}
          value={described.kv_dtype}
          none={say("Default")}
          offered={[...ENGINES.values()].find((engine) => engine.is_formula)?.caches ?? []}
          choose={(kv_dtype) => change({ kv_dtype })}
        />
      </div>
      {answer && (
        <>
          <Products cache={answer.cache} />
          <CommandLine
            name="by-hand"
            label={say("The same answer in a terminal")}
            text={answer.size_command ?? ""}
          />
        </>
      )}
    </Panel>
  );
}
