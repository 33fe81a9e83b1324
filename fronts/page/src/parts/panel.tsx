import type { ComponentChildren } from "preact";
import type { Reply } from "../api/requests";
import { useReader } from "../language/reader";
import { Failure } from "./figures";

interface PanelProps {
  id: string;
  title: string;
  hint?: string;
  /** Shares a row with its neighbour on a wide screen. */
  half?: boolean;
  /** What it shows, where that is not the answer itself. */
  reply?: Reply<unknown>;
  children: ComponentChildren;
}

export function Panel({ id, title, hint, half, reply, children }: PanelProps) {
  const { say } = useReader();
  return (
    <section
      id={id}
      class={half ? "panel half" : "panel"}
      aria-labelledby={`${id}-title`}
      aria-busy={reply?.stale}
      tabIndex={-1}
    >
      <h2 id={`${id}-title`}>{title}</h2>
      {hint && <p class="hint">{hint}</p>}
      {children}
      {reply?.error && <Failure error={reply.error} />}
      {reply && !reply.value && !reply.error && <p class="waiting">{say("Working it out…")}</p>}
    </section>
  );
}

/** It scrolls sideways where it must. */
export function Table({ head, rows }: { head: string[]; rows: ComponentChildren[][] }) {
  return (
    // biome-ignore lint/a11y/noNoninteractiveTabindex: a keyboard must be able to scroll it.
    <div class="scrolls" tabIndex={0}>
      <table>
        <thead>
          <tr>
            {head.map((title, column) =>
              title ? (
                <th key={column} scope="col">
                  {title}
                </th>
              ) : (
                <td key={column} />
              ),
            )}
          </tr>
        </thead>
        <tbody>
          {rows.map((cells, row) => (
            <tr key={row}>
              {cells.map((cell, column) => (
                <td key={column}>{cell}</td>
              ))}
            </tr>
          ))}
        </tbody>
      </table>
    </div>
  );
}

/** A picture's figures, for a keyboard or a screen reader. */
export function Figures(props: Parameters<typeof Table>[0]) {
  return (
    <details>
      <summary>{useReader().say("The figures")}</summary>
      <Table {...props} />
    </details>
  );
}
