import type { Replay } from "../api/replies";
import { Chart, type Picture, rule, sizeAxis, tinted, washed } from "../charts/chart";
import { Amount, TextField } from "../controls/fields";
import { attach, type NamedFile } from "../files/attach";
import { exampleTrace } from "../files/example_trace";
import { type Reader, useReader } from "../language/reader";
import { Chip, FileButton } from "../parts/buttons";
import { Size, Tile } from "../parts/figures";
import { Panel } from "../parts/panel";
import type { Session } from "../state/session";
import { type State, WITHOUT_OWN_LENGTHS } from "../state/state";
import { type Asked, useFollowUp } from "./asked";
import { NoteList } from "./notes";

const POINTS = 240;

type Point = Replay["series"][number];

function overTime({ series }: Replay, value: (point: Point) => number) {
  return {
    data: series.map((point) => ({ x: point.seconds, y: value(point) })),
    stepped: true,
    borderWidth: 1.5,
  };
}

function timeOptions({ say, count }: Reader, format: (value: number) => string) {
  return {
    x: {
      type: "linear",
      bounds: "data",
      ticks: { maxRotation: 0, includeBounds: false },
      title: { display: true, text: say("Seconds") },
    },
    interaction: { mode: "index", intersect: false },
    callbacks: {
      title: (items: { parsed: { x: number | null } }[]) =>
        say("{count} s", { count: count(items[0]?.parsed.x ?? 0) }),
      label: (item: { dataset: { label?: string }; parsed: { y: number | null } }) =>
        `${item.dataset.label}: ${format(item.parsed.y ?? 0)}`,
    },
  } as const;
}

function cachePicture(replay: Replay, reader: Reader): Picture {
  const { say, size } = reader;
  const { x, interaction, callbacks } = timeOptions(reader, size);
  const limit = replay.capacity.cache_bytes;
  return {
    type: "line",
    data: {
      datasets: [
        {
          label: say("Holds tokens"),
          ...overTime(replay, (point) => point.useful_bytes),
          ...tinted("kv"),
          fill: true,
        },
        {
          label: say("Allocated"),
          ...overTime(replay, (point) => point.cache_bytes),
          ...washed("kv"),
        },
      ],
    },
    options: {
      interaction,
      scales: { x, y: sizeAxis(reader, limit ?? 0) },
      plugins: {
        tooltip: { callbacks },
        annotation: {
          annotations: limit ? [rule("y", limit, `${say("Limit")} ${size(limit)}`, "bad")] : [],
        },
      },
    },
  };
}

function requestsPicture(replay: Replay, reader: Reader): Picture {
  const { say, count } = reader;
  const { x, interaction, callbacks } = timeOptions(reader, count);
  return {
    type: "line",
    data: {
      datasets: [
        {
          label: say("Running"),
          ...overTime(replay, (point) => point.resident),
          ...washed("weights"),
        },
        {
          label: say("Queued"),
          ...overTime(replay, (point) => point.queued),
          ...washed("scratch"),
        },
      ],
    },
    options: {
      interaction,
      scales: { x, y: { beginAtZero: true, ticks: { precision: 0 } } },
      plugins: { tooltip: { callbacks } },
    },
  };
}

function Replayed({ replay }: { replay: Replay }) {
  const { say, labels, count } = useReader();
  const { peak, evidence, outcomes } = replay;
  if (replay.starts === false) {
    return <p class="failure">{replay.reason}</p>;
  }
  const ends = [
    outcomes.finished > 0 && say("{count} finished", { count: count(outcomes.finished) }),
    outcomes.cut_short > 0 && say("{count} cut short", { count: count(outcomes.cut_short) }),
    outcomes.rejected > 0 && say("{count} rejected", { count: count(outcomes.rejected) }),
    outcomes.failed > 0 && say("{count} failed", { count: count(outcomes.failed) }),
    outcomes.cancelled > 0 && say("{count} timed out", { count: count(outcomes.cancelled) }),
    outcomes.preemptions > 0 && say("{count} preemptions", { count: count(outcomes.preemptions) }),
  ].filter(Boolean);
  return (
    <>
      <dl class="tiles">
        <Tile name="peak" label={say("Peak cache")} evidence={evidence}>
          <Size bytes={peak.cache_bytes} />
        </Tile>
        <Tile name="resident" label={say("Most running")} evidence={evidence}>
          {count(peak.resident)}
        </Tile>
        <Tile name="queued" label={say("Longest queue")} evidence={evidence}>
          {count(peak.queued)}
        </Tile>
        <Tile name="wait" label={say("Wait, 99th percentile")} evidence={evidence}>
          {say("{count} s", { count: count(replay.wait_seconds.p99) })}
        </Tile>
      </dl>
      <Chart
        label={labels.lines.kv}
        height={220}
        draw={(reader) => cachePicture(replay, reader)}
        from={[replay]}
      />
      <Chart
        label={say("Requests")}
        height={180}
        draw={(reader) => requestsPicture(replay, reader)}
        from={[replay]}
      />
      <p class="hint">
        {say("Requests")}: {ends.join(", ")}.<br />
        {say("Evidence")}: {replay.basis}.
      </p>
      <NoteList notes={replay.notes.filter(({ level }) => level === "warning")} />
    </>
  );
}

function TraceControls({ session: { state, apply, show } }: { session: Session }) {
  const { say } = useReader();
  const set = (changes: Partial<State>) => apply((before) => ({ ...before, ...changes }));
  const choose = (trace: State["trace"]) => {
    set({ trace, columns: undefined });
    show("#replay");
  };
  const open = async ([file]: NamedFile[]) => file && choose(await attach(file));
  if (!state.trace) {
    return (
      <div class="row">
        <FileButton label={say("Open a trace")} take={open} />
        <button type="button" onClick={() => choose(exampleTrace())}>
          {say("Try a made-up one")}
        </button>
      </div>
    );
  }
  const rateLabels = {
    prefill_rate: say("Prefill, tokens a second"),
    decode_rate: say("Decode, tokens a second"),
  };
  return (
    <div class="row">
      <Chip name={state.trace.name} remove={() => choose(undefined)} />
      {(["prefill_rate", "decode_rate"] as const).map((name) => (
        <Amount
          key={name}
          label={rateLabels[name]}
          placeholder={say("from the cards")}
          value={state.rates?.[name]}
          choose={(rate) => set({ rates: { ...state.rates, [name]: rate } })}
        />
      ))}
      <TextField
        label={say("Columns")}
        option="--columns"
        placeholder="time=Start:ms,input=Prompt,output=Answer"
        value={state.columns}
        choose={(columns) => set({ columns })}
      />
    </div>
  );
}

export function ReplayPanel(asked: Asked) {
  const { say } = useReader();
  const { trace, rates, columns } = asked.session.state;
  // The trace is the load, and meets the very server that the answer is about.
  const { command } = asked.answer;
  const reply = useFollowUp<Replay>(
    asked,
    "replay",
    ({ context, sequences, other }) =>
      trace && {
        ...WITHOUT_OWN_LENGTHS,
        // What a request generates where its record does not say.
        output: Number(other?.output) || undefined,
        trace,
        columns,
        command: command ?? undefined,
        ...rates,
        points: POINTS,
        one_speed: true,
        sequences: undefined,
        context: command ? undefined : context,
        max_sequences: command ? undefined : sequences,
      },
    [trace, rates, columns],
  );
  return (
    <Panel
      id="replay"
      title={say("Replay a trace")}
      hint={say(
        "Real traffic comes and goes. Give arrival times and lengths as CSV or JSON Lines, and see what the engine holds over time.",
      )}
      reply={trace && reply}
    >
      <TraceControls session={asked.session} />
      {trace && reply.value && <Replayed replay={reply.value} />}
    </Panel>
  );
}
