// Why did it run out of memory? The answer of `explain`.

import { useMemo, useState } from "preact/hooks";
import type { Explanation } from "../api/replies";
import { useReply } from "../api/requests";
import { CardsControl, HostMemory } from "../controls/cards";
import { CommandField, TextField } from "../controls/fields";
import { ModelSelect } from "../controls/model";
import { useReader } from "../language/reader";
import { Devices } from "../panels/devices";
import { Fixes } from "../panels/fixes";
import { LogLines } from "../panels/log_lines";
import { EvidenceKey, Notes } from "../panels/notes";
import { Refusal } from "../panels/summary";
import { Chip, FileButton } from "../parts/buttons";
import { titleOf } from "../state/engines";
import type { Question } from "../state/question";
import type { Session } from "../state/session";
import { bodyOf, type Logged } from "../state/state";
import { Layout, type ViewProps } from "./layout";

function LogBox({ session: { state, apply, take } }: { session: Session }) {
  const { say } = useReader();
  const [text, setText] = useState("");
  const explain = (given: string) => {
    if (given.trim()) take(given);
    setText("");
  };
  return (
    <div class="field">
      <label for="log-text">{say("Log or error")}</label>
      <textarea
        id="log-text"
        rows={state.logged ? 2 : 7}
        spellcheck={false}
        placeholder={say("Paste it here")}
        value={text}
        onInput={({ currentTarget }) => setText(currentTarget.value)}
        onPaste={(event) => {
          if (text) return;
          event.preventDefault();
          explain(event.clipboardData?.getData("text") ?? "");
        }}
      />
      <div class="row">
        <button type="button" class="primary" disabled={!text.trim()} onClick={() => explain(text)}>
          {say("Explain it")}
        </button>
        <FileButton label={say("Open a file")} take={take} />
      </div>
      {state.logged && (
        <Chip
          name={state.logged.log.name}
          remove={() => apply((before) => ({ ...before, logged: undefined }))}
        />
      )}
    </div>
  );
}

interface AddedProps extends ViewProps {
  logged: Logged;
  explanation: Explanation | undefined;
}

/** What a log may not show, and the reader may know. */
function Added({ session: { apply }, cards, logged, explanation }: AddedProps) {
  const { say } = useReader();
  const { question } = logged;
  const set = (options: Question, more?: Partial<Logged>) =>
    apply((state) => ({
      ...state,
      logged: { ...logged, ...more, question: { ...question, ...options } },
    }));
  const engine = explanation?.engine.name || question.engine?.split("@")[0];
  return (
    <>
      <div class="field">
        <label for="model">{say("Model")}</label>
        <ModelSelect
          value={question.model}
          none={say("As the log says")}
          choose={(model) => set({ model }, { file: undefined })}
        />
        <p class="hint">{say("For another model, open its GGUF or its config.json.")}</p>
      </div>
      <CardsControl
        gpu={question.gpu}
        cards={cards}
        none={say("As the log says")}
        choose={(gpu) => set({ gpu })}
      />
      <CommandField
        label={say("The command that was run")}
        hint={say("It gives the settings that a log does not show.")}
        value={question.command}
        choose={(command) => set({ command })}
      />
      <HostMemory ram={question.ram} choose={(ram) => set({ ram })} />
      {engine && (
        <TextField
          label={say("Engine release")}
          option="--engine"
          placeholder={explanation?.engine.release ?? ""}
          value={question.engine?.split("@")[1]}
          choose={(release) => set({ engine: release && `${engine}@${release}` })}
        />
      )}
    </>
  );
}

function Invitation() {
  const { say } = useReader();
  return (
    <>
      <h2>{say("Paste what the server printed")}</h2>
      <p>
        {say(
          "Its log from the start shows where the memory went, and which changes would make it fit. The error alone gives the cause and what to try.",
        )}
      </p>
      <p class="hint">
        {say(
          "Most servers print their log in the terminal. For a container use docker logs, and for a service journalctl. The log is read on this machine, and no link carries it.",
        )}
      </p>
    </>
  );
}

function Outcome({ explanation }: { explanation: Explanation }) {
  const { say, count } = useReader();
  const { started, failure, engine, model } = explanation;
  const failed = !engine.name
    ? say("Out of memory")
    : started
      ? say("The server started, and then failed")
      : say("The server did not start");
  const ended = started
    ? say("The server started")
    : say("The log ends before the server is ready");
  const title = engine.name && titleOf(engine, say("Formula"));
  return (
    <>
      <h2 aria-live="polite">
        <span class={`verdict ${failure ? "over" : started ? "fits" : "open"}`}>
          {failure ? failed : ended}
        </span>
      </h2>
      <p class="subject">{[model, title].filter(Boolean).join(" · ")}</p>
      {failure && (
        <>
          <p class="reason">
            {say("Why")}: {failure.cause} ({say("line {line}", { line: count(failure.log_line) })})
          </p>
          <p>
            <b>{say("What to do")}:</b> {failure.advice}
          </p>
        </>
      )}
    </>
  );
}

export function ExplainView({ session, cards }: ViewProps) {
  const { say } = useReader();
  const { logged, beside } = session.state;
  const body = useMemo(
    () => logged && { ...bodyOf({ ...logged, beside }), log: logged.log },
    [logged, beside],
  );
  const reply = useReply<Explanation>("explain", body, true);
  const { value: explanation, error } = logged ? reply : { value: undefined, error: undefined };
  const stale = Boolean(logged) && reply.stale;
  const answer = explanation?.calculation;
  return (
    <Layout
      session={session}
      stale={stale}
      answerFirst={Boolean(logged)}
      controls={
        <>
          <LogBox session={session} />
          {logged && (
            <Added session={session} cards={cards} logged={logged} explanation={explanation} />
          )}
        </>
      }
      summary={
        <>
          {!logged && <Invitation />}
          {error && <Refusal title={say("This log cannot be explained")} error={error} />}
          {explanation && <Outcome explanation={explanation} />}
        </>
      }
    >
      {explanation && (
        <>
          {answer && <Fixes fixes={answer.fixes} session={session} stale={stale} />}
          <LogLines explanation={explanation} />
          {answer && <Devices answer={answer} />}
          <Notes notes={explanation.notes} />
          {explanation.lines.length > 0 && <EvidenceKey />}
        </>
      )}
    </Layout>
  );
}
