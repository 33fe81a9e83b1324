// A question, and its spelling as the options of `kvgauge size`.

import type { Options } from "../api/options";

// The options that the page has controls for, or that it changes along with the engine.
const NUMBERS = ["context", "sequences", "ram", "block_size", "encoder_positions"] as const;
const TEXTS = [
  "model",
  "weights",
  "engine",
  "cache",
  "dtype",
  "kv_dtype",
  "gpu",
  "command",
] as const;

export type Question = Pick<
  Options,
  (typeof NUMBERS)[number] | (typeof TEXTS)[number] | "assume_plain" | "set"
> & {
  /** Any further options, as they are typed, for the library to read. A flag's value is empty. */
  other?: Record<string, string>;
};

/** An option's name and its value. `set` and `other` may be repeated. */
export type Pair = [string, string];

/** As a route takes them. */
export function optionsOf({ other, ...options }: Question) {
  const typed = Object.entries(other ?? {}).map(([name, value]) => [name, value || true]);
  return { ...options, ...(Object.fromEntries(typed) as object) };
}

export function pairsOf({ set, other, ...options }: Question): Pair[] {
  return [
    ...Object.entries(options).flatMap(([name, value]): Pair[] =>
      value ? [[name, String(value)]] : [],
    ),
    ...Object.entries(set ?? {}).map(([name, value]): Pair => ["set", `${name}=${value}`]),
    ...Object.entries(other ?? {}).map(([name, value]): Pair => ["other", `${name}=${value}`]),
  ];
}

/** Leaves out the names that are no option. */
export function questionFrom(pairs: Iterable<Pair>): Question {
  const question: Question = {};
  for (const [name, value] of pairs) {
    const number = NUMBERS.find((known) => known === name);
    const text = TEXTS.find((known) => known === name);
    if (number && /^\d{1,15}$/.test(value)) question[number] = Number(value);
    if (text) question[text] = value;
    if (name === "assume_plain") question.assume_plain = true;
    if (name === "set" || name === "other") {
      const [setting = "", ...rest] = value.split("=");
      question[name] = { ...question[name], [setting]: rest.join("=") };
    }
  }
  return question;
}

/** For a POSIX shell. */
function quoted(word: string): string {
  return /^[\w\-+=.,:/@%]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`;
}

/** NAME=value sets a variable only while its name stands outside the quotes. */
function commandText(words: string[]): string {
  if (words.length === 1) return words.join(""); // A whole line.
  return words.map((word) => word.replace(/^(\w+=)?(.*)$/s, quotedValue)).join(" ");
}

function quotedValue(_word: string, name: string | undefined, value: string): string {
  return (name ?? "") + quoted(value);
}

/** From the `arguments` of a fix or a limit, or from options that the reader typed. */
export function questionOfArguments(words: string[]): Question {
  const rest = [...words];
  const pairs: Pair[] = [];
  const other: Record<string, string> = {};
  for (let word = rest.shift(); word !== undefined; word = rest.shift()) {
    if (word === "--") {
      pairs.push(["command", commandText(rest.splice(0))]);
    } else if (!word.startsWith("--")) {
      pairs.push(["model", word]);
    } else {
      const name = word.slice(2).replaceAll("-", "_");
      const isFlag = name === "assume_plain" || (rest[0] ?? "--").startsWith("--");
      const value = isFlag ? "" : (rest.shift() ?? "");
      if (name in questionFrom([[name, value]])) pairs.push([name, value]);
      else other[name] = name in other ? `${other[name]},${value}` : value;
    }
  }
  return { ...questionFrom(pairs), other };
}

/** "kv_dtype" and "fp8" give "--kv-dtype" and "fp8". */
export function optionWords(name: string, value: string): string[] {
  return [`--${name.replaceAll("_", "-")}`, value].filter(Boolean);
}
