import { useMemo } from "preact/hooks";
import type { Answer, Compared } from "../api/replies";
import { Chart, type Picture, sizeAxis, tinted } from "../charts/chart";
import { type Reader, useReader } from "../language/reader";
import { Badge, ExactSize } from "../parts/figures";
import { Panel } from "../parts/panel";
import { Verdict } from "../parts/verdict";
import { ENGINES, ENGINES_OWN_SETTINGS, formatsFor, titleOf } from "../state/engines";
import { chooseEngine, dropCommand, setOptions } from "../state/state";
import { type Asked, useFollowUp } from "./asked";

function picture(answers: Answer[], reader: Reader): Picture {
  const { say, labels, size } = reader;
  const bars = [
    {
      label: say("Holds tokens"),
      data: answers.map(({ cache }) => cache.useful_bytes),
      ...tinted("kv"),
    },
    {
      label: say("Allocated"),
      data: answers.map(({ cache }) => cache.kv_bytes),
      ...tinted("saved"),
    },
    {
      label: labels.lines.state,
      data: answers.map(({ cache }) => cache.state_bytes),
      ...tinted("state"),
    },
  ];
  return {
    type: "bar",
    data: {
      labels: answers.map(({ engine }) => titleOf({ ...engine, release: null }, say("Formula"))),
      datasets: bars.filter(({ data }) => data.some(Boolean)),
    },
    options: {
      indexAxis: "y",
      interaction: { mode: "index", axis: "y", intersect: false },
      scales: { x: sizeAxis(reader), y: { grid: { display: false } } },
      plugins: {
        tooltip: {
          callbacks: { label: ({ dataset, raw }) => `${dataset.label}: ${size(Number(raw))}` },
        },
      },
    },
  };
}

function Sized({ entry }: { entry: Exclude<Compared, { refused: string }> }) {
  const { cache, weights, reason, difference } = entry;
  return (
    <>
      <span class="whole">
        <ExactSize bytes={cache.kv_bytes} /> <Badge evidence={cache.evidence} />
      </span>
      <Verdict answer={entry} />
      <code>{[weights?.format, cache.format].filter(Boolean).join(" · ")}</code>
      <small>
        {reason && <span>{reason}</span>}
        {difference && <span>{difference}</span>}
      </small>
    </>
  );
}

/** Every engine, with the formats of `like` that come nearest to the chosen ones. */
function useComparison(asked: Asked, like: string) {
  return useFollowUp<{ engines: Compared[] }>(asked, "size", (question) => ({
    ...formatsFor(like, question),
    ...ENGINES_OWN_SETTINGS,
    model: asked.session.state.file ?? question.model,
    context: question.context,
    sequences: question.sequences,
    engine: "all",
    command: undefined,
  }));
}

export function Engines(asked: Asked) {
  const { say } = useReader();
  const gguf = useComparison(asked, "llama.cpp");
  const safetensors = useComparison(asked, "vllm");
  const entries = useMemo(
    () =>
      [...ENGINES].flatMap(([name, { loads_gguf: loadsGguf }]) => {
        const reply = loadsGguf ? gguf : safetensors;
        return reply.value?.engines.filter(({ engine }) => engine.name === name) ?? [];
      }),
    [gguf.value, safetensors.value],
  );
  const answers = entries.filter((entry) => "cache" in entry);
  // The row shows its formats, so choosing it asks for those.
  const choose = (name: string) =>
    asked.session.apply((state) =>
      setOptions(formatsFor(name, state.question))(
        chooseEngine(name)(dropCommand(asked.answer)(state)),
      ),
    );
  const reply = { ...(gguf.value ? gguf : safetensors), stale: gguf.stale || safetensors.stale };
  return (
    <Panel
      id="engines"
      title={say("The engines side by side")}
      hint={say("The same load, with the flags that kvgauge would choose for each.")}
      reply={reply}
    >
      {entries.length > 0 && (
        <>
          <Chart
            label={say("The engines side by side")}
            height={250}
            draw={(reader) => picture(answers, reader)}
            from={[entries]}
          />
          <ul class="engines">
            {entries.map((entry) => (
              <li key={entry.engine.name}>
                <button type="button" class="link" onClick={() => choose(entry.engine.name)}>
                  {titleOf(entry.engine, say("Formula"))}
                </button>
                {"cache" in entry ? <Sized entry={entry} /> : <small>{entry.refused}</small>}
              </li>
            ))}
          </ul>
        </>
      )}
    </Panel>
  );
}
