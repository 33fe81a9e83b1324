import type { ComponentChildren } from "preact";
import { useEffect, useRef, useState } from "preact/hooks";
import { chosenFiles, type NamedFile } from "../files/attach";
import { useReader } from "../language/reader";

const CONFIRMED_MILLISECONDS = 1500;

export function CopyButton({
  label,
  text,
}: {
  label: string;
  text: () => string | Promise<string>;
}) {
  const { say } = useReader();
  const [outcome, setOutcome] = useState<"copied" | "notCopied">();
  useEffect(() => {
    if (!outcome) return;
    const timer = setTimeout(() => setOutcome(undefined), CONFIRMED_MILLISECONDS);
    return () => clearTimeout(timer);
  }, [outcome]);
  const write = async () => navigator.clipboard.writeText(await text());
  const copy = () =>
    write().then(
      () => setOutcome("copied"),
      () => setOutcome("notCopied"),
    );
  return (
    <button type="button" class="copy" aria-live="polite" onClick={copy}>
      {outcome ? { copied: say("Copied"), notCopied: say("Not copied") }[outcome] : label}
    </button>
  );
}

interface AdoptProps {
  words: string[];
  /** The words answer an earlier question. */
  stale: boolean;
  adopt(words: string[]): void;
  link?: boolean;
  children: ComponentChildren;
}

/** Asks the question that the library worked out. It is never `disabled`, which drops the focus. */
export function Adopt({ words, stale, adopt, link, children }: AdoptProps) {
  return (
    <button
      type="button"
      class={link ? "link" : undefined}
      aria-disabled={stale}
      onClick={() => stale || adopt(words)}
    >
      {children}
    </button>
  );
}

interface FileButtonProps {
  label: string;
  folder?: boolean;
  take(files: NamedFile[]): void;
}

export function FileButton({ label, folder, take }: FileButtonProps) {
  const input = useRef<HTMLInputElement>(null);
  return (
    <>
      <button type="button" onClick={() => input.current?.click()}>
        {label}
      </button>
      <input
        ref={input}
        type="file"
        multiple
        hidden
        {...(folder && { webkitdirectory: true })}
        onChange={({ currentTarget }) => {
          take(chosenFiles(currentTarget.files));
          currentTarget.value = "";
        }}
      />
    </>
  );
}

export function RemoveButton({ name, remove }: { name: string; remove: () => void }) {
  const { say } = useReader();
  return (
    <button
      type="button"
      class="quiet"
      aria-label={say("Remove {name}", { name })}
      onClick={remove}
    >
      ×
    </button>
  );
}

/** A file that the reader gave. */
export function Chip({ name, remove }: { name: string; remove: () => void }) {
  return (
    <span class="chip">
      <span>{name}</span>
      <RemoveButton name={name} remove={remove} />
    </span>
  );
}
