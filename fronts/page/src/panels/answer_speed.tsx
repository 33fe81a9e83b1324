// How fast an answer should be, and what that rests on.

import type { Fix, Speed, SpeedFigure } from "../api/replies";
import { useReader } from "../language/reader";
import { Tile } from "../parts/figures";

interface SpeedTileProps {
  name: string;
  label: string;
  figure: SpeedFigure;
}

export function SpeedTile({ name, label, figure }: SpeedTileProps) {
  const { say, roughly } = useReader();
  const range = say("{low} to {high}", { low: roughly(figure.low), high: roughly(figure.high) });
  return (
    <Tile name={name} label={label} evidence={figure.evidence} detail={range}>
      <data value={figure.value} title={figure.basis ?? undefined}>
        {roughly(figure.value)}
      </data>
    </Tile>
  );
}

export function AnswerSpeed({ speed }: { speed: Speed }) {
  const { say, counted } = useReader();
  const { decode, prefill, first_token, throughput, assumptions } = speed;
  return (
    <>
      <dl class="tiles">
        {decode ? (
          <SpeedTile name="decode" label={say("Tokens a second, each answer")} figure={decode} />
        ) : (
          <SpeedTile name="prefill" label={say("Input tokens a second")} figure={prefill} />
        )}
        {throughput && speed.clients > 1 && (
          <SpeedTile name="throughput" label={say("Tokens a second, in all")} figure={throughput} />
        )}
        {decode && (
          <SpeedTile
            name="first_token"
            label={say("Seconds to the first token")}
            figure={first_token}
          />
        )}
      </dl>
      <p class="hint">
        {decode &&
          say("With {requests} at once and prompts of {tokens}, answers are bound by {bound}.", {
            requests: counted(speed.running, "request"),
            tokens: counted(speed.input, "token"),
            bound: speed.decode_bound_label,
          })}{" "}
        {assumptions.length > 0 &&
          say("In this estimate, {assumptions}.", { assumptions: assumptions.join("; ") })}
      </p>
    </>
  );
}

/** A smaller share of a speed is lost in the noise of any run. */
const LEAST_LOSS_TOLD = 0.02;

export function FixSpeed({ fix: { speed, speed_lost } }: { fix: Fix }) {
  const { say, roughly } = useReader();
  const change = (figure: SpeedFigure | null | undefined, lost: number | null | undefined) =>
    figure && lost && lost > LEAST_LOSS_TOLD * (figure.value + lost)
      ? { rate: roughly(figure.value), before: roughly(figure.value + lost) }
      : undefined;
  const answers = change(speed?.decode, speed_lost?.decode);
  const prompts = change(speed?.prefill, speed_lost?.prefill);
  const words =
    (answers && say("About {rate} tokens a second, down from {before}.", answers)) ??
    (prompts && say("About {rate} prompt tokens a second, down from {before}.", prompts)) ??
    (speed?.decode && say("About {rate} tokens a second.", { rate: roughly(speed.decode.value) }));
  return words ? <small data-figure="fix-speed">{words}</small> : null;
}
