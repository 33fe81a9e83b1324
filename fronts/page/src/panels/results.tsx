// All that follows from an answer of `size`. Only the section in view asks its further questions.

import type { Card } from "../api/replies";
import { useReader } from "../language/reader";
import { SECTIONS, type Section } from "../state/state";
import type { Asked } from "./asked";
import { ByHand } from "./by_hand";
import { Caches } from "./caches";
import { Commands } from "./commands";
import { Curve } from "./curve";
import { Devices } from "./devices";
import { Engines } from "./engines";
import { Fixes } from "./fixes";
import { Frontier } from "./frontier";
import { Layers } from "./layers";
import { EvidenceKey, Notes } from "./notes";
import { Plans } from "./plans";
import { ReplayPanel } from "./replay";
import { Working } from "./working";

type ResultsProps = Asked & { cards: Card[] };

function Panels({ section, cards, ...asked }: ResultsProps & { section: Section }) {
  const { answer, session } = asked;
  const { gpu, ram } = session.state.question;
  switch (section) {
    case "memory":
      return (
        <>
          <Devices answer={answer} />
          <Notes notes={answer.notes.filter(({ level }) => level !== "warning")} />
          <Commands {...asked} />
          <EvidenceKey />
        </>
      );
    case "limits":
      return (
        <>
          <Curve {...asked} />
          {Boolean(gpu ?? ram) && <Frontier {...asked} />}
        </>
      );
    case "plans":
      return <Plans {...asked} cards={cards} />;
    case "engines":
      return (
        <>
          <Engines {...asked} />
          <Caches {...asked} />
        </>
      );
    case "traffic":
      return <ReplayPanel {...asked} />;
    case "method":
      return (
        <>
          <Working cache={answer.cache} />
          <Layers {...asked} />
          <ByHand />
        </>
      );
  }
}

export function Results(props: ResultsProps) {
  const { say, labels } = useReader();
  const { session, answer, stale } = props;
  const { section = session.state.question.gpu ? "memory" : "plans" } = session.state;
  return (
    <>
      <Fixes fixes={answer.fixes} session={session} stale={stale} />
      <nav id="sections" class="sections" tabIndex={-1} aria-label={say("More about this answer")}>
        {SECTIONS.map((name) => (
          <button
            key={name}
            type="button"
            data-section={name}
            aria-current={name === section}
            onClick={() => session.apply((state) => ({ ...state, section: name }), "section")}
          >
            {labels.sections[name]}
          </button>
        ))}
      </nav>
      <Panels {...props} section={section} />
    </>
  );
}
