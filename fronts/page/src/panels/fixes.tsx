import { useState } from "preact/hooks";
import type { Fix } from "../api/replies";
import { useReader } from "../language/reader";
import { Adopt } from "../parts/buttons";
import { Code } from "../parts/figures";
import { Panel } from "../parts/panel";
import type { Session } from "../state/session";
import { FixSpeed } from "./answer_speed";

/** One row of them. The library lists the best first. */
const FIRST_SHOWN = 3;

interface FixesProps {
  fixes: Fix[];
  session: Session;
  stale: boolean;
}

export function Fixes({ fixes, session, stale }: FixesProps) {
  const { say, labels, count } = useReader();
  const [all, setAll] = useState(false);
  if (fixes.length === 0) return null;
  const showAll = () => {
    setAll(true);
    session.show(`#fixes .choices > :nth-child(${FIRST_SHOWN + 1})`);
  };
  return (
    <Panel
      id="fixes"
      title={say("What makes it fit")}
      hint={say(
        "Each has been sized again. Choose one to apply it; your browser's Back undoes it.",
      )}
    >
      <div class="choices">
        {fixes.slice(0, all ? undefined : FIRST_SHOWN).map((fix) => (
          <Adopt key={fix.summary} words={fix.arguments} stale={stale} adopt={session.adopt}>
            <span class={`cost ${fix.cost}`}>
              {labels.costs[fix.cost]}
              {fix.close && ` · ${say("close")}`}
            </span>
            <Code text={fix.summary} />
            <small>{fix.price}</small>
            <FixSpeed fix={fix} />
            {fix.command && (
              <small class="whole-command">
                <Code text={fix.command} />
              </small>
            )}
          </Adopt>
        ))}
      </div>
      {!all && fixes.length > FIRST_SHOWN && (
        <button type="button" class="link" onClick={showAll}>
          {say("Show all {number}", { number: count(fixes.length) })}
        </button>
      )}
    </Panel>
  );
}
