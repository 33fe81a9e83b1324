// For the panels that ask a further question about the one that was answered.

import { useMemo } from "preact/hooks";
import type { Answer } from "../api/replies";
import { type Body, useReply } from "../api/requests";
import type { Question } from "../state/question";
import type { Session } from "../state/session";
import { bodyOf, hasOwnLengths } from "../state/state";

export interface Asked {
  session: Session;
  answer: Answer;
  stale: boolean;
}

/**
 * Asks `route` once the answer itself is in. `vary` gets the question with the model, the engine and
 * the load that the answer assumed, and gives what to put in their place; nothing, to ask nothing.
 */
export function useFollowUp<Value>(
  { session: { state }, answer, stale }: Asked,
  route: string,
  vary: (question: Question) => Body | undefined,
  from: unknown[] = [],
) {
  const body = useMemo(() => {
    if (stale) return undefined;
    const { question } = state;
    const assumed = hasOwnLengths(state) ? undefined : answer.load;
    const whole = {
      ...question,
      model: question.model ?? answer.model.source ?? answer.model.name,
      engine: question.engine ?? answer.engine.name,
      context: question.context ?? assumed?.longest,
      sequences: question.sequences ?? assumed?.sequences,
    };
    const changes = vary(whole);
    return (
      changes && {
        ...bodyOf({ ...state, question: question.command ? question : whole }),
        ...changes,
      }
    );
  }, [answer, stale, ...from]);
  const reply = useReply<Value>(route, body);
  return { ...reply, stale: stale || (Boolean(body) && reply.stale) };
}
