// The same question at other contexts. Every point is an answer of the library's.

import type { ChartDataset } from "chart.js";
import type { AnnotationOptions } from "chartjs-plugin-annotation";
import { type Answer, LINES } from "../api/replies";
import { Chart, countAxis, type Picture, rule, sizeAxis, tinted, washed } from "../charts/chart";
import { type Reader, useReader } from "../language/reader";
import { Badge, ExactSize, Size } from "../parts/figures";
import { Figures, Panel } from "../parts/panel";
import { tightest, Verdict } from "../parts/verdict";
import { ENGINES, ENGINES_OWN_SETTINGS } from "../state/engines";
import { WITHOUT_OWN_LENGTHS } from "../state/state";
import { type Asked, useFollowUp } from "./asked";

/** Round lengths as far as the model goes, or as far as keeps the reader's own in view. */
function contextsAround(context: number, { model, fits }: Answer): number[] {
  const trained = model.trained_length;
  const last = Math.max(
    context,
    Math.min(trained ?? Infinity, (fits === false ? 2 : 4) * 2 ** Math.ceil(Math.log2(context))),
  );
  const shares = [1 / 64, 1 / 16, 1 / 8, 2 / 8, 3 / 8, 4 / 8, 5 / 8, 6 / 8, 7 / 8, 1];
  const contexts = shares.map((share) => Math.ceil(last * share)).filter((length) => length > 1);
  return [...new Set([...contexts, context])].sort((a, b) => a - b);
}

function series(rows: Answer[], bytesOf: (row: Answer) => number) {
  return rows.map((row) => ({ x: row.load.longest, y: bytesOf(row) }));
}

interface Frame {
  rows: Answer[];
  context: number;
  limit?: number;
  stacks?: boolean;
}

function picture(
  datasets: ChartDataset<"line", { x: number; y: number }[]>[],
  marks: AnnotationOptions[],
  { rows, context, limit, stacks }: Frame,
  reader: Reader,
): Picture {
  const { say, size, count } = reader;
  const farSide = context < (rows.at(-1)?.load.longest ?? 0) / 2 ? "end" : "start";
  const rules = [
    rule("x", context, say("Your load"), "text", "end"),
    ...(limit ? [rule("y", limit, `${say("Limit")} ${size(limit)}`, "bad", farSide)] : []),
  ];
  return {
    type: "line",
    data: { datasets },
    options: {
      interaction: { mode: "nearest", axis: "x", intersect: false },
      scales: {
        x: {
          ...countAxis(reader, say("Context"), "linear"),
          min: 0,
          max: rows.at(-1)?.load.longest,
        },
        y: { ...sizeAxis(reader, limit), stacked: stacks },
      },
      plugins: {
        tooltip: {
          callbacks: {
            title: ([first]) => `${say("Context")}: ${count(first?.parsed.x ?? 0)}`,
            label: ({ dataset, parsed }) => `${dataset.label}: ${size(parsed.y ?? 0)}`,
          },
        },
        annotation: { clip: false, annotations: [...marks, ...rules] },
      },
    },
  };
}

/** Finds the answer's fullest memory in another row, where a different one may be the fullest. */
function sameMemoryAs(answer: Answer) {
  const fullest = answer.devices.indexOf(tightest(answer));
  return (row: Answer) => row.devices[fullest] ?? row.host;
}

/** What a load that spills keeps in the host's memory. */
function onHost({ spill, host: { lines } }: Answer): number {
  return spill ? lines.weights.bytes + lines.kv.bytes + lines.state.bytes : 0;
}

/**
 * The lines of the answer's fullest memory, one on another, under that memory's own limit. An
 * engine that spills keeps a card below its limit, so what it moves off stands on top.
 */
function growing(rows: Answer[], answer: Answer, reader: Reader): Picture {
  const context = answer.load.longest;
  const place = sameMemoryAs(answer);
  const datasets = LINES.filter(
    (name) => name !== "saved" && rows.some((row) => place(row).lines[name].bytes > 0),
  ).map((name, index) => ({
    label: reader.labels.lines[name],
    data: series(rows, (row) => place(row).lines[name].bytes),
    ...tinted(name),
    borderWidth: 0,
    fill: index === 0 ? "origin" : "-1",
  }));
  if (answer.devices.length > 0 && rows.some(onHost)) {
    const label = reader.say("In the host's memory");
    datasets.push({
      label,
      data: series(rows, onHost),
      ...washed("bad"),
      borderWidth: 1,
      fill: "-1",
    });
  }
  const limit = place(answer).usable?.bytes;
  return picture(datasets, [], { rows, context, limit, stacks: true }, reader);
}

/** A cache that is reserved whatever the load is itself the limit on what the load needs. */
function reserved(rows: Answer[], needs: Answer[], context: number, reader: Reader): Picture {
  const { say } = reader;
  const cacheOf = (row: Answer) => row.cache.kv_bytes;
  const started = rows.filter(({ starts }) => starts !== false);
  const datasets = [
    { label: say("Allocated"), data: series(started, cacheOf), ...tinted("bad"), pointRadius: 2 },
    { label: say("Needed, by the formula"), data: series(needs, cacheOf), ...washed("kv") },
  ];
  const crosses = rows.flatMap((row, index): AnnotationOptions[] => {
    if (row.fits !== false) return [];
    const place = { xValue: row.load.longest, yValue: cacheOf(needs[index] ?? row) };
    return [
      {
        type: "point",
        ...place,
        pointStyle: "crossRot",
        radius: 6,
        borderWidth: 2,
        ...tinted("bad"),
      },
    ];
  });
  return picture(datasets, crosses, { rows, context }, reader);
}

export function Curve(asked: Asked) {
  const { say, labels, counted, count } = useReader();
  const { answer, session } = asked;
  const { question, file } = session.state;
  const isReserved = Boolean(question.command || ENGINES.get(answer.engine.name)?.pooled);
  const loads = () => ({
    ...WITHOUT_OWN_LENGTHS,
    context: contextsAround(answer.load.longest, answer),
    sequences: answer.load.sequences,
  });
  const reply = useFollowUp<{ rows: Answer[] }>(asked, "size", loads);
  const byFormula = useFollowUp<{ rows: Answer[] }>(asked, "size", (whole) =>
    isReserved
      ? {
          ...ENGINES_OWN_SETTINGS,
          weights: undefined,
          measured: undefined,
          ...loads(),
          model: file ?? whole.model,
          engine: "formula",
          kv_dtype: answer.cache.format,
          command: undefined,
        }
      : undefined,
  );
  const [rows, needs] = [reply.value?.rows, byFormula.value?.rows];
  const { longest } = answer.load;
  const sequences = counted(answer.load.sequences, "sequence");
  const place = answer.devices.length > 0 ? tightest(answer).name : say("Total");
  const spilling = rows?.find(({ spill }) => spill && !spill.chosen);
  const hint = isReserved
    ? say(
        "With {sequences}. The engine reserves its cache at the start; a cross marks a load that does not fit.",
        { sequences },
      )
    : say("{place}, with {sequences}.", { sequences, place });
  return (
    <Panel
      id="curve"
      half={Boolean(question.gpu ?? question.ram)}
      title={say("Cache against context")}
      hint={hint}
      reply={{ ...reply, stale: reply.stale || byFormula.stale }}
    >
      {rows && (
        <>
          <Chart
            label={say("Cache against context")}
            height={310}
            draw={(reader) =>
              isReserved
                ? reserved(rows, needs ?? [], longest, reader)
                : growing(rows, answer, reader)
            }
            from={[rows, needs]}
          />
          {spilling?.spill && (
            <p class="hint" data-figure="spill">
              {say("At {tokens} it spills, with {what}.", {
                tokens: counted(spilling.load.longest, "token"),
                what: spilling.spill.what,
              })}
            </p>
          )}
          <Figures
            head={[say("Context"), labels.lines.kv, "", place, say("Verdict")]}
            rows={rows.map((row) => [
              count(row.load.longest),
              <ExactSize bytes={row.cache.kv_bytes} />,
              <Badge evidence={row.cache.evidence} />,
              <Size bytes={sameMemoryAs(answer)(row).total_bytes} />,
              <Verdict answer={row} />,
            ])}
          />
        </>
      )}
    </Panel>
  );
}
