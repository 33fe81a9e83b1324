import { useReader } from "../language/reader";
import type { Session } from "../state/session";
import { VIEWS } from "../state/state";

/** The three questions that the page answers. */
export function Questions({ session: { state, apply } }: { session: Session }) {
  const { say } = useReader();
  const words = {
    run: [say("What can I run?"), say("Pick your card, and get models that suit it.")],
    fit: [say("Will this fit, and how fast?"), say("Give a model, a command or a launch file.")],
    why: [say("Why did it run out of memory?"), say("Paste the log, or only the error.")],
  };
  return (
    <nav class="questions" aria-label={say("Questions")}>
      {VIEWS.map((view) => (
        <button
          key={view}
          type="button"
          data-view={view}
          aria-current={view === state.view ? "page" : undefined}
          onClick={() => view !== state.view && apply((before) => ({ ...before, view }))}
        >
          <strong>{words[view][0]}</strong> <small>{words[view][1]}</small>
        </button>
      ))}
    </nav>
  );
}
