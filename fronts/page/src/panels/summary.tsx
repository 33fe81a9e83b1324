// The verdict and the headline figures, or the reason why there are none.

import type { ComponentChildren } from "preact";
import type { Answer } from "../api/replies";
import { useReader } from "../language/reader";
import { Badge, Failure, Size, Tile } from "../parts/figures";
import { tightest, Verdict } from "../parts/verdict";
import { ENGINES, titleOf } from "../state/engines";
import { AnswerSpeed } from "./answer_speed";
import { NoteList } from "./notes";

function Tiles({ answer }: { answer: Answer }) {
  const { say, labels, size } = useReader();
  const { cache, weights, devices } = answer;
  const place = tightest(answer);
  const fillsCards = answer.starts && ENGINES.get(answer.engine.name)?.pooled;
  const placeLabel = [say("Total"), say("On the card")][devices.length] ?? say("Fullest card");
  return (
    <dl class="tiles">
      <Tile
        name="kv"
        label={fillsCards ? say("KV cache, all of the pool") : labels.lines.kv}
        evidence={cache.evidence}
        detail={`${cache.format} · ${say("{bytes} a token", { bytes: size(cache.bytes_per_position) })}`}
      >
        <Size bytes={cache.kv_bytes} />
      </Tile>
      {cache.state_bytes > 0 && (
        <Tile name="state" label={labels.lines.state} evidence={cache.evidence}>
          <Size bytes={cache.state_bytes} />
        </Tile>
      )}
      {weights && (
        <Tile
          name="weights"
          label={say("Weights")}
          evidence={weights.evidence}
          detail={weights.format}
        >
          <Size bytes={weights.bytes} />
        </Tile>
      )}
      <Tile
        name="total"
        label={placeLabel}
        evidence={place.evidence}
        detail={place.usable && say("of {bytes} usable", { bytes: size(place.usable.bytes) })}
      >
        <Size bytes={place.total_bytes} />
      </Tile>
    </dl>
  );
}

function Remarks({ answer: { fits, cannot_tell, reason, spill, close } }: { answer: Answer }) {
  const { say, size } = useReader();
  return (
    <>
      {reason && (
        <p class="reason">
          {say("Why")}: {reason}
        </p>
      )}
      {spill && fits !== false && (
        <p>
          {say("It runs, with {what}: each token reads {bytes} from host memory.", {
            what: spill.what,
            bytes: size(spill.bytes_per_token),
          })}
        </p>
      )}
      {close && (
        <p>
          {fits && spill
            ? say(
                "Even with part of the model on the CPU, little memory is left, so it could still run out.",
              )
            : say(
                "The limit lies inside the range of the estimates, so a run could go either way.",
              )}
        </p>
      )}
      {!cannot_tell && (
        <p class="hint">
          {fits !== null && <Badge evidence="untested" />}{" "}
          {fits === null
            ? say("Choose a card and an engine for a verdict.")
            : say("No run has confirmed this verdict.")}
        </p>
      )}
    </>
  );
}

function Subject({ answer: { model, engine, load } }: { answer: Answer }) {
  const { say, counted, count } = useReader();
  const title = titleOf(engine, say("Formula"));
  return (
    <p class="subject">
      {model.name} · {title} ·{" "}
      {say("{sequences} of {length} tokens", {
        sequences: counted(load.sequences, "sequence"),
        length: count(load.longest),
      })}
      {load.is_capacity && ` (${say("the command's capacity")})`}
    </p>
  );
}

/** On a narrow screen, it keeps the answer in view while the controls move. */
function Ribbon({ answer }: { answer: Answer }) {
  const { size } = useReader();
  const { total_bytes, usable } = tightest(answer);
  return (
    <p class="ribbon" aria-hidden="true">
      <Verdict answer={answer} />
      {size(total_bytes)}
      {usable && ` / ${size(usable.bytes)}`}
    </p>
  );
}

interface RefusalProps {
  title: string;
  error: Error;
  children?: ComponentChildren;
}

export function Refusal({ title, error, children }: RefusalProps) {
  return (
    <div role="alert" tabIndex={-1}>
      <h2>
        <span class="verdict open">{title}</span>
      </h2>
      <Failure error={error} />
      {children}
      <div class="ribbon" aria-hidden="true">
        <Failure error={error} />
      </div>
    </div>
  );
}

/** The children come below the figures. */
export function Summary({ answer, children }: { answer: Answer; children: ComponentChildren }) {
  return (
    <>
      <h2 aria-live="polite">
        <Verdict answer={answer} />
      </h2>
      <Subject answer={answer} />
      <Remarks answer={answer} />
      <Tiles answer={answer} />
      {answer.speed && <AnswerSpeed speed={answer.speed} />}
      <NoteList notes={answer.notes.filter(({ level }) => level === "warning")} />
      {children}
      <Ribbon answer={answer} />
    </>
  );
}
