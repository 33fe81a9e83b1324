import { useState } from "preact/hooks";
import type { Answer } from "../api/replies";
import { ask } from "../api/requests";
import { useReader } from "../language/reader";
import { CommandLine } from "../parts/command";
import { Code, Failure } from "../parts/figures";
import { Panel } from "../parts/panel";
import { answerTo, bodyOf, type State } from "../state/state";
import type { Asked } from "./asked";

const SHEET = "sheet.toml";

interface LineProps {
  name: string;
  label: string;
  asked: Asked;
  textOf(answer: Answer): string;
}

/** While the answer on the page is to an earlier question, Copy waits for the present one's. */
function Line({ name, label, asked: { session, answer, stale }, textOf }: LineProps) {
  const present = async () => textOf(stale ? await answerTo(session.state) : answer);
  return <CommandLine name={name} label={label} text={textOf(answer)} present={present} />;
}

export function EngineCommand(asked: Asked) {
  const { say } = useReader();
  if (!asked.answer.command) return null;
  const textOf = ({ command }: Answer) => command ?? "";
  const label = asked.answer.fits === false ? say("Engine command") : say("Start the engine");
  return <Line name="engine" label={label} asked={asked} textOf={textOf} />;
}

async function downloadSheet(state: State) {
  const sheet = await (await ask("sheet", bodyOf(state))).blob();
  const href = URL.createObjectURL(sheet);
  Object.assign(document.createElement("a"), { href, download: SHEET }).click();
  URL.revokeObjectURL(href);
}

export function Commands(asked: Asked) {
  const { state } = asked.session;
  const { say } = useReader();
  const [error, setError] = useState<Error>();
  const download = () => downloadSheet(state).then(() => setError(undefined), setError);
  return (
    <Panel id="commands" title={say("Take it with you")}>
      <Line
        name="kvgauge"
        label={say("The same answer in a terminal")}
        asked={asked}
        textOf={(answer) => answer.size_command ?? ""}
      />
      <p class="hint sheet">
        <button type="button" class="primary" onClick={download}>
          {say("Download the sheet")}
        </button>{" "}
        <span>
          {say("Then put it to the test on the real server:")}{" "}
          <Code text={`kvgauge verify ${SHEET} --launch`} />
        </span>
      </p>
      {error && <Failure error={error} />}
    </Panel>
  );
}
