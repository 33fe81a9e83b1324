// The whole state of each entry in the browser's history, with the files that its address leaves
// out. It belongs to this tab, and no link or server gets it.

import type { State } from "./state";

/** A browser stores only so much with an entry. Larger states last until the page is reloaded. */
const MOST_STORED_CHARACTERS = 2 << 20;

interface Entry {
  key: number;
  state?: State;
}

const ofThisVisit = new Map<number, State>();

function present(): Entry {
  return history.state ?? { key: Math.random() };
}

function storable(state: State): boolean {
  let hasFile = false;
  const text = JSON.stringify(state, (_, value) => {
    hasFile ||= value instanceof Blob;
    return value;
  });
  return !hasFile && text.length <= MOST_STORED_CHARACTERS;
}

export function stateInHistory(): State | undefined {
  const { key, state } = present();
  return ofThisVisit.get(key) ?? state;
}

/** Makes it the state of the present entry, with the address that stands for it. */
export function keepInHistory(state: State, address: string): void {
  const { key } = present();
  ofThisVisit.set(key, state);
  history.replaceState({ key, state: storable(state) ? state : undefined }, "", address);
}

/** Leaves the present entry with `before`, and starts another. */
export function nextInHistory(before: State): void {
  if (ofThisVisit.get(present().key) !== before) keepInHistory(before, location.href);
  history.pushState({ key: Math.random() }, "");
}
