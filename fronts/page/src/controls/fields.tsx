// The kinds of field that the controls are made of.

import { useEffect, useState } from "preact/hooks";
import { countFrom } from "../language/numbers";
import { useReader } from "../language/reader";

interface ChoiceProps {
  label: string;
  value: string | undefined;
  /** What no choice is called. */
  none: string;
  offered: string[];
  choose(value: string | undefined): void;
}

/** A value from a link or a fix is shown even if it is not on offer. */
export function Choice({ label, value, none, offered, choose }: ChoiceProps) {
  const all = value && !offered.includes(value) ? [value, ...offered] : offered;
  return (
    <label class="field">
      <span>{label}</span>
      <select
        aria-label={label}
        value={value ?? ""}
        disabled={all.length === 0}
        onChange={({ currentTarget }) => choose(currentTarget.value || undefined)}
      >
        <option value="">{none}</option>
        {all.map((name) => (
          <option key={name}>{name}</option>
        ))}
      </select>
    </label>
  );
}

interface SegmentsProps {
  label: string;
  name: string;
  value: string | undefined;
  /** Each value with its title. */
  offered: [string, string][];
  choose(value: string): void;
}

/** A few choices that all stay in view. */
export function Segments({ label, name, value, offered, choose }: SegmentsProps) {
  return (
    <fieldset class="field">
      <legend>{label}</legend>
      <div class={`segments ${name}`}>
        {offered.map(([one, title]) => (
          <label key={one}>
            <input type="radio" name={name} checked={one === value} onChange={() => choose(one)} />
            {title}
          </label>
        ))}
      </div>
    </fieldset>
  );
}

/** What is being typed outlives the replies that redraw the page meanwhile. */
export function useDraft(settled: string) {
  const [draft, setDraft] = useState(settled);
  useEffect(() => setDraft(settled), [settled]);
  return {
    value: draft,
    onInput: ({ currentTarget }: { currentTarget: { value: string } }) =>
      setDraft(currentTarget.value),
  };
}

interface TextProps {
  label: string;
  /** How the command spells it, which is how the library's advice names it. */
  option?: string;
  placeholder?: string;
  disabled?: boolean;
  value: string | undefined;
  choose(value: string | undefined): void;
}

export function TextField({ label, option, placeholder, disabled, value, choose }: TextProps) {
  return (
    <label class="field">
      <span data-option={option}>{label}</span>
      <input
        autocapitalize="off"
        spellcheck={false}
        placeholder={placeholder}
        disabled={disabled}
        {...useDraft(value ?? "")}
        onChange={({ currentTarget }) => choose(currentTarget.value.trim() || undefined)}
      />
    </label>
  );
}

export function CommandField({ label, hint, value, choose }: TextProps & { hint: string }) {
  const edit = (text: string) => {
    if (text.trim() !== (value ?? "")) choose(text.trim() || undefined);
  };
  return (
    <div class="field">
      <label for="command" data-option="-- …">
        {label}
      </label>
      <textarea
        id="command"
        rows={3}
        spellcheck={false}
        {...useDraft(value ?? "")}
        onChange={({ currentTarget }) => edit(currentTarget.value)}
        onKeyDown={(event) => {
          if (event.key !== "Enter" || event.shiftKey || event.isComposing) return;
          event.preventDefault();
          edit(event.currentTarget.value);
        }}
      />
      <p class="hint">{hint}</p>
    </div>
  );
}

interface AmountProps {
  label: string;
  option?: string;
  hint?: string;
  value: number | undefined;
  placeholder?: string;
  whole?: boolean;
  choose(value: number | undefined): void;
}

export function AmountInput({ label, value, placeholder, whole, choose }: AmountProps) {
  return (
    <input
      type="number"
      min={whole ? 1 : 0}
      step={whole ? 1 : "any"}
      aria-label={label}
      title={label}
      placeholder={placeholder}
      {...useDraft(String(value ?? ""))}
      onChange={({ currentTarget }) => {
        if (currentTarget.reportValidity()) choose(currentTarget.valueAsNumber || undefined);
      }}
    />
  );
}

export function Amount(props: AmountProps) {
  return (
    <div class="field">
      <span aria-hidden="true" data-option={props.option}>
        {props.label}
      </span>
      <AmountInput {...props} />
      {props.hint && <p class="hint">{props.hint}</p>}
    </div>
  );
}

/** 1, 2, 3, 4, 6, 8, 12 and so on, times `first`. */
export function stopsBetween(first: number, last: number): number[] {
  const stops = [first];
  for (let stop = 2 * first; stop < last; stop *= 2) stops.push(stop, stop * 1.5);
  return [...stops.filter((stop) => stop < last), last];
}

export const SEQUENCE_STOPS = stopsBetween(1, 256);

interface ScaleProps {
  id: string;
  label: string;
  hint: string;
  value: number;
  /** The slider's stops, rising. Any other number can be typed. */
  stops: number[];
  /** The moves of the slider come with a `gesture`. */
  choose(value: number, gesture?: string): void;
}

export function Scale({ id, label, hint, value, stops, choose }: ScaleProps) {
  const { say, count } = useReader();
  const draft = useDraft(count(value));
  const [refused, setRefused] = useState<string>();
  const all = [...new Set([...stops, value])].sort((a, b) => a - b);
  const invalid = refused === draft.value;
  return (
    <div class="scale">
      <label for={id}>{label}</label>
      <input
        id={id}
        autocomplete="off"
        aria-invalid={invalid}
        aria-describedby={`${id}-hint`}
        {...draft}
        onChange={({ currentTarget }) => {
          const typed = countFrom(currentTarget.value);
          if (typed) choose(typed);
          else setRefused(currentTarget.value);
        }}
      />
      <input
        type="range"
        min={0}
        max={all.length - 1}
        value={all.indexOf(value)}
        aria-label={say("{name}, slider", { name: label })}
        aria-valuetext={count(value)}
        onInput={({ currentTarget }) => choose(all[currentTarget.valueAsNumber] ?? value, id)}
      />
      <p id={`${id}-hint`} class={invalid ? "hint failure" : "hint"}>
        {invalid ? say("Type a whole number, such as 4096 or 32k.") : hint}
      </p>
    </div>
  );
}
