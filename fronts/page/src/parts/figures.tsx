// The smallest parts of an answer, such as a size and its evidence.

import type { ComponentChildren } from "preact";
import type { Evidence } from "../api/replies";
import { wordsOf } from "../language/errors";
import { useReader } from "../language/reader";

export function Size({ bytes }: { bytes: number }) {
  const { say, count, size } = useReader();
  return (
    <data value={bytes} title={say("{count} bytes", { count: count(bytes) })}>
      {size(bytes)}
    </data>
  );
}

/** Two sizes may round alike, so a table gives the bytes too. */
export function ExactSize({ bytes }: { bytes: number }) {
  const { say, count } = useReader();
  return (
    <>
      <Size bytes={bytes} />{" "}
      <span class="exact">{say("{count} bytes", { count: count(bytes) })}</span>
    </>
  );
}

export function Badge({ evidence }: { evidence: Evidence }) {
  const { labels } = useReader();
  return (
    <span class={`badge ${evidence}`} title={labels.evidenceMeans[evidence]}>
      {labels.evidence[evidence]}
    </span>
  );
}

/** A word that is longer than its line breaks after a mark, and so not inside a number. */
export function Code({ text }: { text: string }) {
  const pieces = (word: string) =>
    word.split(/(?<=[/=:_]|[^-]-)/).map((piece, index) => <span key={index}>{piece}</span>);
  return (
    <code class="words">
      {text
        .split(/( )/)
        .map((word, index) => (word === " " ? word : <span key={index}>{pieces(word)}</span>))}
    </code>
  );
}

export function Failure({ error }: { error: Error }) {
  return <p class="failure">{wordsOf(error)(useReader())}</p>;
}

interface TileProps {
  name: string;
  label: string;
  evidence: Evidence;
  detail?: ComponentChildren;
  children: ComponentChildren;
}

/** One headline figure, inside a `<dl class="tiles">`. */
export function Tile({ name, label, evidence, detail, children }: TileProps) {
  return (
    <div class="tile" data-figure={name}>
      <dt>{label}</dt>
      <dd>
        <strong>{children}</strong>
        {detail && <small>{detail}</small>}
        <Badge evidence={evidence} />
      </dd>
    </div>
  );
}
