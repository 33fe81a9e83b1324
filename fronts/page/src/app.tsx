import type { Card } from "./api/replies";
import { useListing } from "./api/requests";
import { DropZone } from "./controls/drop_zone";
import { Header } from "./controls/header";
import { Questions } from "./controls/questions";
import { ReaderContext, useReader } from "./language/reader";
import { usePreferences } from "./state/preferences";
import { type Session, useSession } from "./state/session";
import { CheckView } from "./views/check";
import { ExplainView } from "./views/explain";
import { PicksView } from "./views/picks";
import { SizeView } from "./views/size";

function View({ session }: { session: Session }) {
  const cards = useListing<Card>("cards");
  const { view, launch } = session.state;
  const Chosen = { run: PicksView, fit: launch ? CheckView : SizeView, why: ExplainView }[view];
  return <Chosen session={session} cards={cards} />;
}

function Notices({ session: { notices, dismiss } }: { session: Session }) {
  const reader = useReader();
  if (notices.length === 0) return null;
  return (
    <div class="notice" role="alert">
      <div>
        {notices.map((notice, index) => (
          <p key={index}>{notice(reader)}</p>
        ))}
      </div>
      <button type="button" onClick={dismiss}>
        {reader.say("Dismiss")}
      </button>
    </div>
  );
}

export function App() {
  const { reader, chooseLanguage, toggleTheme } = usePreferences();
  const session = useSession(reader.language);
  if (!session) return null;
  return (
    <ReaderContext.Provider value={reader}>
      <Header link={session.link} chooseLanguage={chooseLanguage} toggleTheme={toggleTheme} />
      <Questions session={session} />
      <Notices session={session} />
      <View session={session} />
      <footer>
        {reader.say("Worked out on this machine by the same library as the kvgauge command.")}{" "}
        {reader.say("Your files and logs never leave it.")}{" "}
        <a href="licenses.txt">{reader.say("Licences")}</a>
      </footer>
      <DropZone session={session} />
    </ReaderContext.Provider>
  );
}
