// What can I run? The answer of `fit` without a model.

import { useMemo, useState } from "preact/hooks";
import type { ModelPick, Picks } from "../api/replies";
import { useReply } from "../api/requests";
import { CardsControl, HostMemory } from "../controls/cards";
import { Amount, Scale, SEQUENCE_STOPS, Segments, stopsBetween } from "../controls/fields";
import { useReader } from "../language/reader";
import { SpeedTile } from "../panels/answer_speed";
import { NoteList } from "../panels/notes";
import { Refusal } from "../panels/summary";
import { CommandLine } from "../parts/command";
import { Tile } from "../parts/figures";
import { titleOf } from "../state/engines";
import type { Session } from "../state/session";
import { type State, setOptions } from "../state/state";
import { Layout, type ViewProps } from "./layout";

const CONTEXT_STOPS = stopsBetween(512, 1 << 18);

function Wants({ session: { state, apply }, cards, picks }: ViewProps & { picks?: Picks }) {
  const { say, labels } = useReader();
  const { wants = {}, question } = state;
  const want = (more: State["wants"], gesture?: string) =>
    apply((before) => ({ ...before, wants: { ...before.wants, ...more } }), gesture);
  return (
    <>
      <CardsControl
        gpu={question.gpu}
        cards={cards}
        none={say("No card: the CPU alone")}
        choose={(gpu) => apply(setOptions({ gpu }))}
      />
      <HostMemory
        ram={question.ram}
        hint={say("With it, larger models are tried too, with a part on the CPU.")}
        choose={(ram) => apply(setOptions({ ram }))}
      />
      <Segments
        label={say("What for")}
        name="for"
        value={wants.for ?? "chat"}
        offered={Object.entries(labels.uses)}
        choose={(use) => want({ for: use })}
      />
      <details>
        <summary>{say("More settings")}</summary>
        <Scale
          id="context"
          label={say("Context")}
          hint={say("Tokens in each sequence: the prompt and the answer.")}
          value={wants.context ?? picks?.load.longest ?? 8192}
          stops={CONTEXT_STOPS}
          choose={(context, gesture) => want({ context }, gesture)}
        />
        <Scale
          id="sequences"
          label={say("Sequences")}
          hint={say("Requests that run at once. Queued ones hold no cache.")}
          value={wants.sequences ?? 1}
          stops={SEQUENCE_STOPS}
          choose={(sequences, gesture) => want({ sequences }, gesture)}
        />
        <Amount
          label={say("Tokens/s, at least")}
          placeholder={say("any")}
          value={wants.min_speed}
          choose={(min_speed) => want({ min_speed })}
        />
      </details>
    </>
  );
}

function Picked({ pick, session }: { pick: ModelPick; session: Session }) {
  const { say, labels, count, size } = useReader();
  const { name, speed, picked_as: roles } = pick;
  return (
    <article class="panel half pick" data-pick={name} tabIndex={-1}>
      <span class="role">{roles[0] ? labels.roles[roles[0]] : say("Also runs")}</span>
      <h3>{name}</h3>
      <p class="subject">
        {[pick.weights, titleOf({ ...pick.engine, release: null }, ""), pick.released]
          .filter(Boolean)
          .join(" · ")}
      </p>
      <dl class="tiles">
        {speed &&
          (speed.decode ? (
            <SpeedTile name="decode" label={say("Tokens a second")} figure={speed.decode} />
          ) : (
            <SpeedTile name="prefill" label={say("Input tokens a second")} figure={speed.prefill} />
          ))}
        <Tile
          name="total"
          label={say("Memory")}
          evidence={pick.evidence}
          detail={say("room for {tokens} tokens", { tokens: count(pick.longest_context) })}
        >
          {size(pick.device_bytes || pick.host_bytes)}
        </Tile>
      </dl>
      <p class="hint">{pick.remark}</p>
      {pick.command && (
        <CommandLine name="engine" label={say("Start the engine")} text={pick.command} />
      )}
      <button type="button" class="link" onClick={() => session.adopt(pick.arguments)}>
        {say("See how {model} fits", { model: name })}
      </button>
    </article>
  );
}

function Found({ picks }: { picks: Picks }) {
  const { say, counted, count } = useReader();
  const { models, hardware, load, notes } = picks;
  const sequences = counted(load.sequences, "sequence");
  return (
    <>
      <h2 aria-live="polite">
        <span class={`verdict ${models.length > 0 ? "fits" : "over"}`}>
          {models.length > 0
            ? say("These should run on {hardware}", { hardware })
            : say("Nothing fits")}
        </span>
      </h2>
      <p class="subject">
        {say("{sequences} of {length} tokens", { sequences, length: count(load.longest) })}
        {models.length > 0 && `. ${say("These are estimates. Quality is not judged.")}`}
      </p>
      {picks.reason && <p class="reason">{picks.reason}</p>}
      <NoteList notes={notes.filter(({ level }) => level === "warning")} />
    </>
  );
}

export function PicksView({ session, cards }: ViewProps) {
  const { say } = useReader();
  const { question, wants } = session.state;
  const { gpu, ram } = question;
  const [all, setAll] = useState(false);
  const body = useMemo(
    () => (gpu || ram ? { gpu, ram, ...wants, all } : undefined),
    [gpu, ram, wants, all],
  );
  const reply = useReply<Picks>("fit", body);
  const { value: picks, error } = body ? reply : { value: undefined, error: undefined };
  return (
    <Layout
      session={session}
      stale={Boolean(body) && reply.stale}
      controls={<Wants session={session} cards={cards} picks={picks} />}
      summary={
        <>
          {!body && <p>{say("Choose a card, or give the host's memory to run on the CPU.")}</p>}
          {error && <Refusal title={say("No model can be picked")} error={error} />}
          {picks && <Found picks={picks} />}
        </>
      }
    >
      {picks?.models.map((pick) => (
        <Picked key={pick.name} pick={pick} session={session} />
      ))}
      {picks?.ranked_by && (
        <div class="panel">
          <p class="hint">{picks.ranked_by.words}</p>
          <button
            type="button"
            class="link"
            onClick={() => {
              setAll(!all);
              if (!all) session.show(`.pick:nth-child(${picks.models.length + 1})`);
            }}
          >
            {all ? say("Show fewer") : say("Show every model that runs")}
          </button>
        </div>
      )}
    </Layout>
  );
}
