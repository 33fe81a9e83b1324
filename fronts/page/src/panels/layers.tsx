import { useMemo } from "preact/hooks";
import type { Worksheet } from "../api/replies";
import { useReply } from "../api/requests";
import { Chart, type Picture, tinted } from "../charts/chart";
import { type Reader, useReader } from "../language/reader";
import { Panel } from "../parts/panel";
import type { Asked } from "./asked";

const COLOURS = ["kv", "weights", "scratch", "state", "outputs", "runtime"];
const colourAt = (index: number) => COLOURS[index % COLOURS.length] ?? "kv";

/** A row for each kind, and in it a block for each layer. */
function picture({ layers: groups, model }: Worksheet, { say }: Reader): Picture {
  return {
    type: "bar",
    data: {
      labels: groups.map((_, index) => String(index)),
      datasets: groups.map(({ layers }, index) => ({
        data: layers.map((layer) => ({ x: [layer - 0.42, layer + 0.42], y: String(index) })),
        ...tinted(colourAt(index)),
      })),
    },
    options: {
      indexAxis: "y",
      events: [],
      datasets: {
        bar: { grouped: false, barThickness: 20, borderRadius: 2, borderSkipped: false },
      },
      scales: {
        x: {
          min: -0.5,
          max: model.layers - 0.5,
          grid: { display: false },
          ticks: { precision: 0, includeBounds: false, maxRotation: 0 },
          title: { display: true, text: say("Layer") },
        },
        y: { display: false },
      },
      plugins: { legend: { display: false } },
    },
  };
}

export function Layers({ session: { state }, answer }: Asked) {
  const { say, labels, counted } = useReader();
  const model = state.file ?? state.question.model ?? answer.model.source ?? answer.model.name;
  const { beside } = state;
  const { assume_plain } = state.question;
  const body = useMemo(() => ({ model, assume_plain, beside }), [model, assume_plain, beside]);
  const reply = useReply<Worksheet>("inspect", body);
  const sheet = reply.value;
  const { scheme } = answer.model;
  const hint = `${counted(answer.model.layers, "layer")} · ${labels.schemes[scheme] ?? scheme}`;
  return (
    <Panel id="layers" title={say("Layers by kind")} hint={hint} reply={reply}>
      {sheet && (
        <>
          <Chart
            label={say("Layers by kind")}
            height={56 + 26 * sheet.layers.length}
            draw={(reader) => picture(sheet, reader)}
            from={[sheet]}
          />
          <ul class="kinds">
            {sheet.layers.map(({ kind, layers, shape }, index) => (
              <li key={index}>
                <i class="swatch" style={{ background: `var(--${colourAt(index)})` }} />
                <b>{kind}</b> · {counted(layers.length, "layer")} · {shape}
              </li>
            ))}
          </ul>
        </>
      )}
    </Panel>
  );
}
