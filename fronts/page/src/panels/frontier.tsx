// What `fit` finds: the largest loads on the reader's cards.

import type { Fit, Limit, Setup } from "../api/replies";
import { Chart, countAxis, type Picture, tinted, washed } from "../charts/chart";
import { type Reader, useReader } from "../language/reader";
import { Adopt } from "../parts/buttons";
import { Badge } from "../parts/figures";
import { Figures, Panel } from "../parts/panel";
import { type Asked, useFollowUp } from "./asked";

function picture({ frontier, load }: Fit, reader: Reader): Picture {
  const { say, count } = reader;
  const points = (contextOf: (limit: Limit) => number) =>
    frontier.map((limit) => ({ x: limit.sequences, y: contextOf(limit) })).filter(({ y }) => y > 0);
  return {
    type: "line",
    data: {
      datasets: [
        {
          label: say("Your load"),
          data: [{ x: load.sequences, y: load.longest }],
          ...tinted("text"),
          pointRadius: 5,
        },
        {
          label: say("Longest context"),
          data: points(({ value }) => value),
          ...washed("kv"),
          fill: "start",
          pointRadius: 3,
        },
        {
          label: say("If every estimate is at its highest"),
          data: points(({ safe_value }) => safe_value),
          ...tinted("scratch"),
          borderWidth: 1.5,
        },
      ].filter(({ data }) => data.length > 0),
    },
    options: {
      clip: false,
      layout: { padding: 6 },
      interaction: { mode: "nearest", intersect: false },
      scales: {
        x: { ...countAxis(reader, say("Sequences"), "logarithmic"), min: 1, bounds: "data" },
        y: countAxis(reader, say("Context"), "logarithmic"),
      },
      plugins: {
        tooltip: {
          callbacks: {
            title: ([first]) => `${say("Sequences")}: ${count(first?.parsed.x ?? 0)}`,
            label: ({ dataset, parsed }) => `${dataset.label}: ${count(parsed.y ?? 0)}`,
          },
        },
      },
    },
  };
}

interface FitProps {
  fit: Fit;
  stale: boolean;
  adopt(words: string[]): void;
}

function Choice({
  setup,
  label,
  value,
  stale,
  adopt,
}: FitProps & { setup: Setup; label?: string; value: string }) {
  const { say } = useReader();
  return (
    <Adopt words={setup.arguments} stale={stale} adopt={adopt}>
      {label && <small>{label}</small>}
      <strong>{value}</strong>
      <small>
        <Badge evidence={setup.evidence} /> {setup.close && say("close")}
      </small>
    </Adopt>
  );
}

function Limits(props: FitProps) {
  const { say, count, counted } = useReader();
  const {
    longest_context: longest,
    most_sequences: most,
    largest_weights: weights,
    offloaded,
    frontier,
  } = props.fit;
  return (
    <>
      <div class="choices narrow">
        {longest && (
          <Choice
            {...props}
            setup={longest}
            label={say("Longest context, for {sequences}", {
              sequences: counted(longest.sequences, "sequence"),
            })}
            value={count(longest.value)}
          />
        )}
        {longest?.safe && (
          <Choice
            {...props}
            setup={longest.safe}
            label={say("Safe context, for {sequences}", {
              sequences: counted(longest.sequences, "sequence"),
            })}
            value={count(longest.safe_value)}
          />
        )}
        {most && (
          <Choice
            {...props}
            setup={most}
            label={say("Most sequences, of {tokens}", { tokens: counted(most.context, "token") })}
            value={count(most.value)}
          />
        )}
        {most?.safe && (
          <Choice
            {...props}
            setup={most.safe}
            label={say("Safe number of sequences")}
            value={count(most.safe_value)}
          />
        )}
        {weights && (
          <Choice
            {...props}
            setup={weights}
            label={say("Largest weights")}
            value={weights.weights ?? ""}
          />
        )}
      </div>
      {offloaded && (
        <div class="choices">
          <Choice
            {...props}
            setup={offloaded}
            label={say("Your load, partly on the CPU")}
            value={offloaded.spill ?? ""}
          />
        </div>
      )}
      {frontier.length === 0 ? (
        <p>
          {offloaded ? say("No load fits on the cards alone.") : say("No load fits here.")}{" "}
          {props.fit.reason}
        </p>
      ) : (
        <>
          <Chart
            label={say("The most that fits")}
            height={240}
            draw={(reader) => picture(props.fit, reader)}
            from={[props.fit]}
          />
          <Figures
            head={[
              say("Sequences"),
              say("Longest context"),
              say("If every estimate is at its highest"),
              say("Limited by"),
            ]}
            rows={frontier.map((limit) => [
              count(limit.sequences),
              count(limit.value),
              count(limit.safe_value),
              limit.limited_by,
            ])}
          />
        </>
      )}
    </>
  );
}

export function Frontier(asked: Asked) {
  const { say } = useReader();
  const reply = useFollowUp<Fit>(asked, "fit", ({ context, sequences }) => ({
    context,
    sequences,
  }));
  return (
    <Panel id="frontier" half title={say("The most that fits")} reply={reply}>
      {reply.value && <Limits fit={reply.value} stale={reply.stale} adopt={asked.session.adopt} />}
    </Panel>
  );
}
