// The controls of the second question.

import type { Answer, Card } from "../api/replies";
import { useReader } from "../language/reader";
import { Chip } from "../parts/buttons";
import { ENGINES, engineOf, formatsFor } from "../state/engines";
import { optionWords, type Question, questionOfArguments } from "../state/question";
import type { Session } from "../state/session";
import { chooseEngine, chooseLengths, dropCommand, setOptions } from "../state/state";
import { CardsControl, HostMemory } from "./cards";
import {
  Choice,
  CommandField,
  Scale,
  SEQUENCE_STOPS,
  Segments,
  stopsBetween,
  TextField,
} from "./fields";
import { ModelControl } from "./model";

const LONGEST_UNTRAINED = 1 << 20;
const CACHE_KINDS = ["dynamic", "static", "quantized", "offloaded"];

interface Props {
  session: Session;
  answer: Answer | undefined;
}

function EngineControl({ session: { state, apply }, answer }: Props) {
  const { say } = useReader();
  return (
    <Segments
      label={say("Engine")}
      name="engine"
      value={engineOf(state.question, answer)}
      offered={[...ENGINES].map(([name, { title }]) => [name, title || say("Formula")])}
      choose={(name) => apply((before) => chooseEngine(name)(dropCommand(answer)(before)))}
    />
  );
}

function CommandControl({ session: { state, apply }, answer }: Props) {
  const { say } = useReader();
  const edit = (command: string | undefined) =>
    apply(
      command
        ? (before) => ({ ...setOptions({ command, engine: undefined })(before), pasted: true })
        : dropCommand(answer),
    );
  return (
    <div>
      <CommandField
        label={say("Engine command")}
        hint={say("Its flags set the capacity; the load below is judged against them.")}
        value={state.question.command}
        choose={edit}
      />
      <button type="button" class="link" onClick={() => edit(undefined)}>
        {say("Let kvgauge choose the flags")}
      </button>
    </div>
  );
}

function LoadControls({ session: { state, apply }, answer }: Props) {
  const { say, count } = useReader();
  const { context = answer?.load.longest, sequences = answer?.load.sequences } = state.question;
  const trained = answer?.model.trained_length;
  return (
    <>
      <Scale
        id="context"
        label={say("Context")}
        hint={`${say("Tokens in each sequence: the prompt and the answer.")} ${trained ? say("Trained for {length}.", { length: count(trained) }) : ""}`}
        value={context ?? 4096}
        stops={stopsBetween(512, trained ?? LONGEST_UNTRAINED)}
        choose={(chosen, gesture) => apply(chooseLengths(chosen, sequences), gesture)}
      />
      <Scale
        id="sequences"
        label={say("Sequences")}
        hint={say("Requests that run at once. Queued ones hold no cache.")}
        value={sequences ?? 1}
        stops={SEQUENCE_STOPS}
        choose={(chosen, gesture) => apply(chooseLengths(context, chosen), gesture)}
      />
    </>
  );
}

function MoreControls({ session: { state, apply }, answer }: Props) {
  const { say } = useReader();
  const { question } = state;
  const engine = engineOf(question, answer);
  const set = (options: Question) => apply(setOptions(options));
  const add = (typed = "") => {
    const added = questionOfArguments(
      typed
        .split(/\s+/)
        .flatMap((word) => /^(--[\w-]+)=(.*)/.exec(word)?.slice(1) ?? word)
        .filter(Boolean),
    );
    set({
      ...added,
      set: { ...question.set, ...added.set },
      other: { ...question.other, ...added.other },
    });
  };
  return (
    <details open={Boolean(question.cache) || undefined}>
      <summary>{say("More settings")}</summary>
      <HostMemory ram={question.ram} choose={(ram) => set({ ram })} />
      <div class="pair">
        <TextField
          label={say("Engine release")}
          placeholder={answer?.engine.release ?? ""}
          disabled={!engine || ENGINES.get(engine)?.is_formula}
          value={question.engine?.split("@")[1]}
          choose={(release) => set({ engine: [engine, release].filter(Boolean).join("@") })}
        />
        {(ENGINES.get(engine ?? "")?.runs_in_process || question.cache) && (
          <Choice
            label={say("Kind of cache")}
            value={question.cache}
            none={say("Default")}
            offered={CACHE_KINDS}
            choose={(cache) => set({ cache })}
          />
        )}
      </div>
      <TextField
        key={question}
        label={say("Any other option of the command")}
        placeholder="--shared-prefix 2k"
        value=""
        choose={add}
      />
      <label class="check">
        <input
          type="checkbox"
          checked={Boolean(question.assume_plain)}
          onChange={({ currentTarget }) =>
            set({ assume_plain: currentTarget.checked || undefined })
          }
        />
        {say("Size unknown layers as ordinary attention")}
      </label>
    </details>
  );
}

/** Offers the engine's nearest formats where it does not list the chosen ones. */
function OtherFormats({ session: { state, apply }, answer }: Props) {
  const { say } = useReader();
  const { question } = state;
  const nearest = formatsFor(engineOf(question, answer) ?? "formula", question);
  const changed = (["weights", "kv_dtype"] as const).filter(
    (name) => nearest[name] !== question[name],
  );
  if (changed.length === 0) return null;
  const chosen = changed.map((name) => question[name]).join(", ");
  const other = changed.map((name) => nearest[name] ?? say("Default")).join(", ");
  return (
    <p class="hint" id="other-formats">
      {say("This engine is not usually run with {chosen}.", { chosen })}{" "}
      <button type="button" class="link" onClick={() => apply(setOptions(nearest))}>
        {say("Use {other} instead", { other })}
      </button>
    </p>
  );
}

/** Options that have no control of their own, which the reader, a fix or a link may have set. */
function OtherOptions({ session: { state, apply } }: Props) {
  const { question } = state;
  const chip = (words: string[], without: Question) => (
    <Chip key={words.join(" ")} name={words.join(" ")} remove={() => apply(setOptions(without))} />
  );
  const chipsOf = (group: "set" | "other", words: (name: string, value: string) => string[]) =>
    Object.entries(question[group] ?? {}).map(([name, value], _, all) =>
      chip(words(name, value), {
        [group]: Object.fromEntries(all.filter(([one]) => one !== name)),
      }),
    );
  const chips = [
    ...chipsOf("set", (name, value) => ["--set", `${name}=${value}`]),
    ...chipsOf("other", optionWords),
    ...(["block_size", "dtype", "encoder_positions"] as const)
      .filter((name) => question[name])
      .map((name) => chip(optionWords(name, String(question[name])), { [name]: undefined })),
  ];
  return chips.length > 0 ? (
    <div id="other-options" class="field">
      {chips}
    </div>
  ) : null;
}

export function Controls({ cards, ...props }: Props & { cards: Card[] }) {
  const { say } = useReader();
  const { state, apply } = props.session;
  const { question } = state;
  const offer = ENGINES.get(engineOf(question, props.answer) ?? "formula");
  return (
    <>
      <ModelControl session={props.session} />
      <CardsControl
        gpu={question.gpu}
        cards={cards}
        none={say("No card: suggest some")}
        choose={(gpu) => apply(setOptions({ gpu }))}
      />
      <EngineControl {...props} />
      {question.command && <CommandControl {...props} />}
      <div class="pair">
        <Choice
          label={say("Weights")}
          value={question.weights}
          none={offer?.usual_weights ? say("Default") : say("As stored")}
          offered={offer?.weights ?? []}
          choose={(weights) => apply(setOptions({ weights }))}
        />
        <Choice
          label={say("Cache format")}
          value={question.kv_dtype}
          none={say("Default")}
          offered={offer?.caches ?? []}
          choose={(kv_dtype) => apply(setOptions({ kv_dtype }))}
        />
      </div>
      <OtherFormats {...props} />
      <LoadControls {...props} />
      <MoreControls {...props} />
      <OtherOptions {...props} />
    </>
  );
}
