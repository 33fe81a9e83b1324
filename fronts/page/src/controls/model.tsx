import { useState } from "preact/hooks";
import type { BuiltInModel } from "../api/replies";
import { useListing } from "../api/requests";
import { useReader } from "../language/reader";
import { ByHandLink } from "../panels/by_hand";
import { Chip, FileButton } from "../parts/buttons";
import type { Session } from "../state/session";
import { chooseModel, type State } from "../state/state";

/** By the letters that their names start with. */
function families(models: BuiltInModel[]): [string, BuiltInModel[]][] {
  const groups = new Map<string, BuiltInModel[]>();
  for (const model of models) {
    const family = /^[a-z]*/.exec(model.name)?.[0] ?? "";
    groups.set(family, [...(groups.get(family) ?? []), model]);
  }
  return [...groups];
}

/** "qwen3-coder-next · 80B · code · 2026-02", in the words of `kvgauge models`. */
function described({ name, parameters, uses, released }: BuiltInModel): string {
  const billions = parameters / 1e9;
  const size =
    billions < 0.9995
      ? `${Math.round(billions * 1000)}M`
      : `${billions.toFixed(billions < 9.95 ? 1 : 0)}B`;
  return [name, size, uses.join(", "), released].filter(Boolean).join(" · ");
}

function PasteBox({ session }: { session: Session }) {
  const { say } = useReader();
  const [text, setText] = useState("");
  const take = (given: string) => {
    if (given.trim()) session.take(given);
    setText("");
  };
  return (
    <div class="paste">
      <input
        aria-label={say("Hub id, engine command or log")}
        title={say("Qwen/Qwen3-8B, or vllm serve …")}
        placeholder={say("Hub id, engine command or log")}
        autocapitalize="off"
        autocomplete="off"
        spellcheck={false}
        value={text}
        onInput={({ currentTarget }) => setText(currentTarget.value)}
        onKeyDown={({ key, isComposing, currentTarget }) => {
          if (key === "Enter" && !isComposing) take(currentTarget.value);
        }}
        onPaste={(event) => {
          // A field of one line would run a log's lines together.
          const pasted = event.clipboardData?.getData("text") ?? "";
          if (text && !pasted.trim().includes("\n")) return;
          event.preventDefault();
          take(pasted);
        }}
      />
      <button type="button" disabled={!text.trim()} onClick={() => take(text)}>
        {say("Use")}
      </button>
    </div>
  );
}

interface ModelSelectProps {
  value: string | undefined;
  /** What no model is called. */
  none: string;
  choose(model: string | undefined): void;
}

export function ModelSelect({ value = "", none, choose }: ModelSelectProps) {
  const models = useListing<BuiltInModel>("models");
  return (
    <select
      id="model"
      value={value}
      onChange={({ currentTarget }) => choose(currentTarget.value || undefined)}
    >
      <option value="">{none}</option>
      {value && !models.some(({ name }) => name === value) && <option>{value}</option>}
      {families(models).map(([family, members]) => (
        <optgroup key={family} label={family}>
          {members.map((model) => (
            <option key={model.name} value={model.name}>
              {described(model)}
            </option>
          ))}
        </optgroup>
      ))}
    </select>
  );
}

/** The files that bear on the answer besides the model's own. A folder's stand as one. */
function OpenFiles({ session: { state, apply } }: { session: Session }) {
  const { beside = [], load, measured } = state;
  const topOf = ({ name }: { name: string }) => /^(\.\/)?[^/]*/.exec(name)?.[0] ?? name;
  const chip = (name: string, without: Partial<State>) => (
    <Chip key={name} name={name} remove={() => apply((before) => ({ ...before, ...without }))} />
  );
  return (
    <>
      {[...new Set(beside.map(topOf))].map((name) =>
        chip(name, { beside: beside.filter((file) => topOf(file) !== name) }),
      )}
      {Object.values(load ?? {})
        .flat()
        .map(({ name }) => chip(name, { load: undefined }))}
      {measured && chip(measured.name, { measured: undefined })}
    </>
  );
}

export function ModelControl({ session }: { session: Session }) {
  const { say } = useReader();
  const { state, apply, take } = session;
  return (
    <div class="field">
      <label for="model">{say("Model")}</label>
      <ModelSelect
        value={state.question.model}
        none={state.question.command ? say("As the command says") : say("Choose a built-in model")}
        choose={(model) => apply(chooseModel(model))}
      />
      <PasteBox session={session} />
      <div class="pair">
        <FileButton label={say("Open files")} take={take} />
        <FileButton folder label={say("Open a folder")} take={take} />
      </div>
      <p class="hint">
        {say(
          "Or drop them anywhere: a GGUF, a config.json, a launch file. Of weights, only the header is read.",
        )}
      </p>
      <ByHandLink session={session} />
      <OpenFiles session={session} />
    </div>
  );
}
