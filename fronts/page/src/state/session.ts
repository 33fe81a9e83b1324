// The state, kept in step with the address and the browser's history, and the ways to change it.

import { useEffect, useRef, useState } from "preact/hooks";
import { type Given, takeGiven } from "../files/incoming";
import type { Notice } from "../language/reader";
import { keepInHistory, nextInHistory, stateInHistory } from "./history";
import { linkOf, stateOfLink } from "./link";
import { type Change, OPENING, type State, withArguments } from "./state";

/** Browsers limit how often the address may change. */
const SETTLE_MILLISECONDS = 200;

export interface Session {
  state: State;
  /** The browser's Back undoes it. Changes of one `gesture` in a row, as of a slider, are one. */
  apply(change: Change, gesture?: string): void;
  /** Puts files or a pasted text to use, by what the library says they are. */
  take(given: Given): void;
  /** What was given is still being read. */
  reading: boolean;
  /** Asks the `arguments` of a fix, a limit or a pick. */
  adopt(words: string[]): void;
  /** Brings an element into view and gives it the focus, as soon as it is on the page. */
  show(selector: string): void;
  link(): Promise<string>;
  notices: Notice[];
  dismiss(): void;
}

/** The state of the present entry in the history, and what to tell the reader about it. */
async function restored(): Promise<[State, Notice[]]> {
  const kept = stateInHistory();
  if (kept) return [kept, []];
  const fields = new URLSearchParams(location.hash.slice(1));
  const lost: Notice = ({ say }) =>
    say(
      "This address does not carry all the files that were open, since they are large or may hold a secret. Open them again.",
    );
  try {
    return [await stateOfLink(fields), fields.has("without_files") ? [lost] : []];
  } catch {
    return [OPENING, [({ say }) => say("This link is damaged, or was made by a later kvgauge.")]];
  }
}

function useShown(): [(selector: string) => void, () => void] {
  const [wanted, setWanted] = useState<{ selector: string }>();
  useEffect(() => {
    if (!wanted) return;
    const look = () => {
      const element = document.querySelector<HTMLElement>(wanted.selector);
      if (!element) return;
      observer.disconnect();
      element.focus({ preventScroll: true });
      const { top } = element.getBoundingClientRect();
      if (top < 0 || top > innerHeight / 3) element.scrollIntoView();
    };
    const observer = new MutationObserver(look);
    observer.observe(document.body, { subtree: true, childList: true, attributes: true });
    look();
    return () => observer.disconnect();
  }, [wanted]);
  return [(selector) => setWanted({ selector }), () => setWanted(undefined)];
}

/** Nothing until the address has been read. */
export function useSession(language: string): Session | undefined {
  const [state, setState] = useState<State>();
  const [notices, setNotices] = useState<Notice[]>([]);
  const [readings, setReadings] = useState(0);
  const [show, forgetShown] = useShown();
  const last = useRef<{ state: State; gesture?: string }>({ state: OPENING });

  const settle = (next: State, told: Notice[], gesture?: string) => {
    last.current = { state: next, gesture };
    setState(next);
    setNotices(told);
    forgetShown();
  };

  useEffect(() => {
    const restore = async () => settle(...(await restored()));
    restore();
    addEventListener("popstate", restore);
    return () => removeEventListener("popstate", restore);
  }, []);

  useEffect(() => {
    if (!state) return;
    let current = true;
    const from = location.href;
    const timer = setTimeout(async () => {
      const { fragment } = await linkOf(state, language);
      if (current && location.href === from) keepInHistory(state, fragment);
    }, SETTLE_MILLISECONDS);
    return () => {
      current = false;
      clearTimeout(timer);
    };
  }, [state, language]);

  if (!state) return undefined;
  const apply = (change: Change, gesture?: string) => {
    const before = last.current;
    const next = change(before.state);
    if (next !== before.state && (!gesture || gesture !== before.gesture)) {
      nextInHistory(before.state);
    }
    settle(next, [], gesture);
  };
  const whileReading = async (work: () => Promise<void>) => {
    setReadings((count) => count + 1);
    await work().finally(() => setReadings((count) => count - 1));
  };
  return {
    state,
    apply,
    reading: readings > 0,
    take: (given) =>
      whileReading(async () => {
        const taken = await takeGiven(given, last.current.state);
        if (taken.change) apply(taken.change);
        setNotices(taken.notices);
        if (taken.shown) show(taken.shown);
      }),
    adopt: (words) =>
      whileReading(async () => {
        const next = await withArguments(state, words);
        // The reader may have opened another section in the meantime.
        apply(({ section }) => (section === state.section ? next : { ...next, section }));
        show("#answer");
      }),
    show,
    async link() {
      const { fragment, leftOut, withheld } = await linkOf(state, language);
      const told: Notice[] = [];
      if (withheld.length > 0) {
        const names = withheld.join(", ");
        told.push(({ say }) =>
          say("The link leaves out what might hold a secret: {names}.", { names }),
        );
      }
      if (leftOut.length > 0) {
        const names = leftOut.join(", ");
        told.push(({ say }) =>
          say("The link leaves out {names}, which is too large for it.", { names }),
        );
      }
      setNotices(told);
      return new URL(fragment, location.href).href;
    },
    notices,
    dismiss: () => setNotices([]),
  };
}
