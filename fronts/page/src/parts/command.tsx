import { useReader } from "../language/reader";
import { chooseShell, SHELLS, useShell } from "../state/shell";
import { CopyButton } from "./buttons";
import { Code } from "./figures";

interface CommandLineProps {
  name: string;
  label: string;
  text: string;
  /** What to copy, where that may be newer than `text`. */
  present?(): Promise<string>;
}

/** The choice holds for every command on the page. */
function ShellChoice() {
  const { say } = useReader();
  return (
    <select
      class="shell"
      aria-label={say("Shell")}
      value={useShell()}
      onChange={({ currentTarget }) => chooseShell(currentTarget.value)}
    >
      {Object.entries(SHELLS).map(([name, title]) => (
        <option key={name} value={name}>
          {title}
        </option>
      ))}
    </select>
  );
}

/** One or more lines for a shell, with a button that copies them. */
export function CommandLine({ name, label, text, present }: CommandLineProps) {
  const { say } = useReader();
  return (
    <div class="command" data-command={name}>
      <small>
        {label} <ShellChoice />
      </small>
      <div>
        {text.split("\n").map((line, index) => (
          <div key={index}>
            <Code text={line} />
          </div>
        ))}
      </div>
      <CopyButton label={say("Copy")} text={present ?? (() => text)} />
    </div>
  );
}
