// Will the servers of these launch files fit? The answer of `check`.

import { useMemo, useState } from "preact/hooks";
import type { Checked, CheckedServer } from "../api/replies";
import { useReply } from "../api/requests";
import { CardsControl } from "../controls/cards";
import { Amount } from "../controls/fields";
import { useReader } from "../language/reader";
import { Devices } from "../panels/devices";
import { Fixes } from "../panels/fixes";
import { NoteList, Notes } from "../panels/notes";
import { Refusal, Summary } from "../panels/summary";
import { Chip, FileButton } from "../parts/buttons";
import { CommandLine } from "../parts/command";
import { Table } from "../parts/panel";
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

interface ServersProps {
  checked: Checked;
  shown: CheckedServer | undefined;
  choose(index: number): void;
}

function Servers({ checked: { fits, servers, notes }, shown, choose }: ServersProps) {
  const { say, labels } = useReader();
  const verdict = fits === null ? "unsure" : fits ? "fits" : "over";
  return (
    <>
      <h2 aria-live="polite">
        <span class={`verdict ${verdict}`}>
          {servers.length > 0 ? labels.verdicts[verdict] : say("No server was found")}
        </span>
      </h2>
      {servers.length > 0 && (
        <Table
          head={[say("Server"), say("File"), say("Verdict"), say("Why")]}
          rows={servers.map((server, index) => [
            <button
              key={index}
              type="button"
              class="link"
              aria-current={server === shown}
              onClick={() => choose(index)}
            >
              {server.name}
            </button>,
            `${server.file}:${server.line}`,
            <Verdict key={index} answer={server} />,
            server.reason,
          ])}
        />
      )}
      <NoteList notes={notes ?? []} />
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
  const answer = shown && "cache" in shown && shown.cache ? shown : undefined;
  return (
    <Layout
      session={session}
      stale={stale}
      controls={<LaunchControls session={session} cards={cards} />}
      summary={
        <>
          {error && <Refusal title={say("This cannot be sized")} error={error} />}
          {checked && <Servers checked={checked} shown={shown} choose={choose} />}
        </>
      }
    >
      {answer && (
        <>
          <section id="server" class="panel summary" aria-label={answer.name}>
            <h2 class="server-name">{answer.name}</h2>
            <Summary answer={answer}>
              {answer.command && (
                <CommandLine name="engine" label={say("Engine command")} text={answer.command} />
              )}
            </Summary>
          </section>
          <Fixes fixes={answer.fixes} session={session} stale={stale} />
          <Devices answer={answer} />
          <Notes notes={answer.notes.filter(({ level }) => level !== "warning")} />
        </>
      )}
    </Layout>
  );
}
