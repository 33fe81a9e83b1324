// The kinds of cache that transformers offers, side by side for the question's load.

import { useState } from "preact/hooks";
import type { Answer, Budget, Note } from "../api/replies";
import { Amount } from "../controls/fields";
import { useReader } from "../language/reader";
import { CopyButton } from "../parts/buttons";
import { Badge, Code, ExactSize, Size } from "../parts/figures";
import { Panel } from "../parts/panel";
import { tightest, Verdict } from "../parts/verdict";
import { ENGINES, ENGINES_OWN_SETTINGS, formatsFor } from "../state/engines";
import { hasOwnLengths } from "../state/state";
import { type Asked, useFollowUp } from "./asked";

type Row = Answer & { cache_kind: string; call: string | null };

const cacheIn = ({ lines }: Budget) => lines.kv.bytes + lines.state.bytes;

function Kind({ row }: { row: Row }) {
  const { say } = useReader();
  const { cache, devices, host, call } = row;
  const whole = cache.kv_bytes + cache.state_bytes;
  const meanings: Record<string, string> = {
    dynamic: say("Grows with each token."),
    static: say("Reserves the whole context at the start."),
    quantized: say("Keeps fewer bits of each value, which can change answers."),
    offloaded: say("Stays in host RAM, and moves to the card a layer at a time."),
  };
  const places: [string, number][] = [
    [say("Cache on the cards"), whole - cacheIn(host)],
    [say("Cache on the host"), cacheIn(host)],
    [say("Total on the fullest card"), tightest(row).total_bytes],
    [say("Total on the host"), host.total_bytes],
  ];
  return (
    <li data-cache={row.cache_kind}>
      <h3>
        {row.cache_kind} <code>{cache.format}</code>
      </h3>
      <p class="hint">{meanings[row.cache_kind]}</p>
      <p>
        <ExactSize bytes={whole} /> <Badge evidence={cache.evidence} />
      </p>
      {devices.length > 0 && (
        <dl>
          {places.map(([label, bytes]) => (
            <div key={label}>
              <dt>{label}</dt>
              <dd>
                <Size bytes={bytes} />
              </dd>
            </div>
          ))}
        </dl>
      )}
      <p>
        <Verdict answer={row} /> <small>{row.reason}</small>
      </p>
      {call && (
        <div class="call">
          <Code text={call} />
          <CopyButton label={say("Copy")} text={() => call} />
        </div>
      )}
    </li>
  );
}

export function Caches(asked: Asked) {
  const { say } = useReader();
  const { state } = asked.session;
  const [held, setHeld] = useState<number>();
  const [engine = "", offer] = [...ENGINES].find(([, one]) => one.runs_in_process) ?? [];
  const ownLengths = hasOwnLengths(state);
  const reply = useFollowUp<{ rows: Row[]; notes: Note[] }>(
    asked,
    "size",
    (question) => ({
      ...formatsFor(engine, question),
      ...ENGINES_OWN_SETTINGS,
      model: state.file ?? question.model,
      context: question.context,
      sequences: question.sequences,
      ...(held && !ownLengths && { input: held }),
      engine,
      cache: "all",
      kv_dtype: undefined,
      command: undefined,
    }),
    [held],
  );
  return (
    <Panel
      id="caches"
      title={say("The kinds of cache side by side")}
      hint={say("The same load in {engine}, with each cache that it offers.", {
        engine: offer?.title ?? engine,
      })}
      reply={reply}
    >
      {!ownLengths && (
        <div class="dimensions">
          <Amount
            whole
            label={say("Tokens really used")}
            placeholder={String(asked.answer.load.longest)}
            value={held}
            choose={setHeld}
          />
        </div>
      )}
      <ul class="caches">
        {reply.value?.rows.map((row) => (
          <Kind key={row.cache_kind} row={row} />
        ))}
      </ul>
      {reply.value?.notes.map(({ text }) => (
        <p key={text} class="hint">
          {text}
        </p>
      ))}
    </Panel>
  );
}
