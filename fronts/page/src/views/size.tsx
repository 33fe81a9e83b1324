// Will this fit, and how fast? The answer of `size`.

import { useMemo } from "preact/hooks";
import type { Answer } from "../api/replies";
import { useReply } from "../api/requests";
import { Controls } from "../controls/controls";
import { useReader } from "../language/reader";
import { EngineCommand } from "../panels/commands";
import { Results } from "../panels/results";
import { Refusal, Summary } from "../panels/summary";
import { bodyOf, OPENING } from "../state/state";
import { Layout, type ViewProps } from "./layout";

export function SizeView({ session, cards }: ViewProps) {
  const { say } = useReader();
  const { state, apply } = session;
  const { question, file, beside, load, measured } = state;
  const body = useMemo(() => bodyOf(state), [question, file, beside, load, measured]);
  const { value: answer, error, stale } = useReply<Answer>("size", body, true);
  const asked = answer && { session, answer, stale };
  return (
    <Layout
      session={session}
      stale={stale}
      answerFirst
      controls={<Controls session={session} answer={answer} cards={cards} />}
      summary={
        <>
          {error && (
            <Refusal title={say("This cannot be sized")} error={error}>
              <button type="button" onClick={() => apply(() => ({ ...OPENING, view: "fit" }))}>
                {say("Back to the example")}
              </button>
            </Refusal>
          )}
          {asked && (
            <Summary answer={asked.answer}>
              <EngineCommand {...asked} />
            </Summary>
          )}
        </>
      }
    >
      {asked && <Results {...asked} cards={cards} />}
    </Layout>
  );
}
