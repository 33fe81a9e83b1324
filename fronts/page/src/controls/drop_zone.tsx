import { useEffect, useState } from "preact/hooks";
import { droppedFiles } from "../files/attach";
import { useReader } from "../language/reader";
import type { Session } from "../state/session";

/** Takes files that are dropped anywhere on the page. */
export function DropZone({ session: { take } }: { session: Session }) {
  const { say } = useReader();
  const [hovering, setHovering] = useState(false);
  useEffect(() => {
    const follow = (event: DragEvent) => {
      if (!event.dataTransfer?.types.includes("Files")) return;
      event.preventDefault();
      setHovering(
        event.type === "dragover" || (event.type === "dragleave" && !!event.relatedTarget),
      );
      if (event.type === "drop") take(droppedFiles(event.dataTransfer));
    };
    const kinds = ["dragover", "dragleave", "drop"] as const;
    for (const kind of kinds) addEventListener(kind, follow);
    return () => {
      for (const kind of kinds) removeEventListener(kind, follow);
    };
  }, [take]);
  return hovering ? (
    <div class="drop-zone">
      {say("Drop files or a folder: a model, a launch file, a log or a trace")}
    </div>
  ) : null;
}
