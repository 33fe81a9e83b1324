import type { ComponentChildren } from "preact";
import type { Card } from "../api/replies";
import { useReader } from "../language/reader";
import type { Session } from "../state/session";

export interface ViewProps {
  session: Session;
  cards: Card[];
}

interface LayoutProps {
  session: Session;
  /** What it shows answers an earlier question. */
  stale: boolean;
  /** On a narrow screen the controls come first, unless they are so long as to hide the answer. */
  answerFirst?: boolean;
  controls: ComponentChildren;
  summary: ComponentChildren;
  children?: ComponentChildren;
}

/** What every question shares: its controls, the answer in short, and the rest below that. */
export function Layout({ session, stale, answerFirst, controls, summary, children }: LayoutProps) {
  const { say } = useReader();
  const busy = stale || session.reading;
  return (
    <main class={answerFirst ? "answer-first" : undefined} aria-busy={busy}>
      <section class="controls" aria-label={say("Question")}>
        {controls}
      </section>
      <section id="answer" class="panel summary" tabIndex={-1} aria-label={say("Answer")}>
        {summary}
      </section>
      <div id="results" class="results">
        {children}
      </div>
      <div role="status">{busy && <p class="busy">{say("Working it out…")}</p>}</div>
    </main>
  );
}
