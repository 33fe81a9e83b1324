import type { Answer, Budget } from "../api/replies";
import { useReader } from "../language/reader";

type Judged = Pick<Answer, "fits" | "starts" | "cannot_tell" | "close"> & Partial<Answer>;

export function verdictOf({ fits, starts, spill, cannot_tell }: Judged) {
  if (cannot_tell) return "unsure";
  if (fits === null) return "open";
  if (!fits) return "over";
  if (starts === null) return "holds";
  if (!spill) return "fits";
  return spill.chosen ? "offloads" : "spills";
}

/** The verdict in words and in its colour. */
export function Verdict({ answer }: { answer: Judged }) {
  const { say, labels } = useReader();
  const verdict = verdictOf(answer);
  const words = labels.verdicts[verdict];
  // What is close for a spill is running out of memory even so.
  const close =
    verdict === "spills"
      ? say("{verdict}, with little to spare", { verdict: words })
      : say("{verdict}, but close", { verdict: words });
  return (
    <span class={`verdict ${verdict}${answer.close ? " close" : ""}`}>
      {answer.close ? close : words}
    </span>
  );
}

/** The card with the least room; without cards, the host. */
export function tightest({ devices, host }: Answer): Budget {
  const room = (device: Budget) => device.free_bytes ?? -device.total_bytes;
  return [...devices].sort((a, b) => room(a) - room(b))[0] ?? host;
}
