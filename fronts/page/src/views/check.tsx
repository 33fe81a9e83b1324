// Will the servers of these launch files fit? The answer of `check`.

import { useMemo, useState } from "preact/hooks";
import type { Checked, CheckedServer, FileFix, Note, Place, Remark } from "../api/replies";
import { useReply } from "../api/requests";
import { CardsControl } from "../controls/cards";
import { Amount } from "../controls/fields";
import { useReader } from "../language/reader";
import { Devices } from "../panels/devices";
import { NoteList, Notes } from "../panels/notes";
import { Refusal, Summary } from "../panels/summary";
import { Chip, FileButton } from "../parts/buttons";
import { CommandLine } from "../parts/command";
import { Code } from "../parts/figures";
import { Panel } from "../parts/panel";
import { Verdict } from "../parts/verdict";
import type { Launch } from "../state/state";
import { Layout, type ViewProps } from "./layout";

function LaunchControls({ session: { state, apply, take }, cards }: ViewProps) {
  const { say } = useReader();
  const { files = [], options = {} } = state.launch ?? {};
  const set = (launch: Launch) =>
    apply((before) => ({ ...before, launch: launch.files.length > 0 ? launch : undefined }));
  const choose = (more: Launch["options"]) => set({ files, options: { ...options, ...more } });
  return (
    <>
      <div class="field">
        <span>{say("Launch files")}</span>
        {files.map((file) => (
          <Chip
            key={file.name}
            name={file.name}
            remove={() => set({ options, files: files.filter((other) => other !== file) })}
          />
        ))}
        <p class="hint from-file">
          <FileButton label={say("Open a file")} take={take} />
          {say("Nothing in a file is ever run.")}
        </p>
      </div>
      <CardsControl
        gpu={options.gpu}
        cards={cards}
        none={say("As the files say")}
        choose={(gpu) => choose({ gpu })}
      />
      <div class="pair">
        <Amount
          whole
          label={say("Context")}
          value={options.context}
          choose={(context) => choose({ context })}
        />
        <Amount
          whole
          label={say("Sequences")}
          value={options.sequences}
          choose={(sequences) => choose({ sequences })}
        />
      </div>
      <button type="button" class="link" onClick={() => set({ files: [], options })}>
        {say("Choose a model instead")}
      </button>
    </>
  );
}

const placeOf = ({ file, line }: Place) => [file, line].filter(Boolean).join(":");

function notesOf(remarks: Remark[], level: Note["level"]): Note[] {
  return remarks.map((remark) => {
    const place = placeOf(remark);
    const hasPlace = remark.text.startsWith(remark.file ?? "");
    return { level, code: "", text: hasPlace ? remark.text : `${place}: ${remark.text}` };
  });
}

interface ServersProps {
  checked: Checked;
  shown: CheckedServer | undefined;
  choose(index: number): void;
}

function Servers({ checked, shown, choose }: ServersProps) {
  const { say, labels } = useReader();
  const { fits, servers, errors, warnings } = checked;
  const verdict = fits === null ? "unsure" : fits ? "fits" : "over";
  return (
    <>
      <h2 aria-live="polite">
        <span class={`verdict ${verdict}`}>{labels.verdicts[verdict]}</span>
      </h2>
      <p class="subject">{checked.summary}</p>
      <ul class="servers">
        {servers.map((server, index) => (
          <li key={index}>
            <button type="button" aria-current={server === shown} onClick={() => choose(index)}>
              <strong>
                {server.name ?? ("model" in server ? server.model.name : say("Server"))}
              </strong>
              <code>{placeOf(server)}</code>
              <Verdict answer={server} />
              {server.reason && <small>{server.reason}</small>}
            </button>
          </li>
        ))}
      </ul>
      <NoteList notes={notesOf([...errors, ...warnings], "warning")} />
    </>
  );
}

function Edits({ fixes }: { fixes: FileFix[] }) {
  const { say } = useReader();
  if (fixes.length === 0) return null;
  return (
    <Panel id="edits" title={say("What makes it fit")}>
      {fixes.map(({ summary, price, edits, edits_suffice }) => (
        <div key={summary} class="edit">
          <b>
            <Code text={summary} />
          </b>
          <small>{price}</small>
          {edits.map((edit, index) => (
            <p key={index}>
              <small>{placeOf(edit)}</small>
              {edit.before && (
                <del>
                  <Code text={edit.before} />
                </del>
              )}
              {edit.after && (
                <ins>
                  <Code text={edit.after} />
                </ins>
              )}
            </p>
          ))}
          {edits.length > 0 && !edits_suffice && (
            <small>{say("These edits are only a part of that change.")}</small>
          )}
        </div>
      ))}
    </Panel>
  );
}

function Server({ server }: { server: CheckedServer }) {
  const { say } = useReader();
  const answer = "cache" in server ? server : undefined;
  const notes = [
    ...notesOf(server.file_warnings, "warning"),
    ...notesOf(server.file_remarks, "remark"),
    ...(answer?.notes.filter(({ level }) => level !== "warning") ?? []),
  ];
  return (
    <>
      <Edits fixes={server.file_fixes} />
      {answer && (
        <section id="server" class="panel summary" aria-label={say("Server")}>
          <h2 class="server-name">{server.name ?? placeOf(server)}</h2>
          <Summary answer={answer}>
            {answer.command && (
              <CommandLine name="engine" label={say("Engine command")} text={answer.command} />
            )}
          </Summary>
        </section>
      )}
      {answer && <Devices answer={answer} />}
      <Notes notes={notes} />
    </>
  );
}

export function CheckView({ session, cards }: ViewProps) {
  const { say } = useReader();
  const { launch, beside } = session.state;
  const body = useMemo(
    () => launch && { ...launch.options, files: launch.files, beside },
    [launch, beside],
  );
  const { value: checked, error, stale } = useReply<Checked>("check", body, true);
  const [chosen, choose] = useState<number>();
  const servers = checked?.servers ?? [];
  const shown = servers[chosen ?? servers.findIndex(({ fits }) => !fits)] ?? servers[0];
  return (
    <Layout
      session={session}
      stale={stale}
      answerFirst
      controls={<LaunchControls session={session} cards={cards} />}
      summary={
        <>
          {error && <Refusal title={say("This cannot be sized")} error={error} />}
          {checked && <Servers checked={checked} shown={shown} choose={choose} />}
        </>
      }
    >
      {shown && <Server server={shown} />}
    </Layout>
  );
}
