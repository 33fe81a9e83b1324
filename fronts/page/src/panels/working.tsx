import type { Answer } from "../api/replies";
import { useReader } from "../language/reader";
import { Badge, Size } from "../parts/figures";
import { Panel } from "../parts/panel";

/** Each factor of the library's product stands apart. */
function Product({ text }: { text: string }) {
  return (
    <span class="product">
      {text.split(/ x (?![^(]*\))/).map((factor, index) => (
        <span key={index}>
          {index > 0 ? " × " : " = "}
          <b>{factor.replaceAll(" x ", " × ")}</b>
        </span>
      ))}
    </span>
  );
}

export function Products({ cache }: { cache: Answer["cache"] }) {
  const { say, labels, count } = useReader();
  return (
    <>
      <dl class="working">
        {cache.groups.map(({ kind, bytes, working }, index) => (
          <div key={index}>
            <dt>{kind}</dt>
            <dd>
              <Size bytes={bytes} />
              {working && <Product text={working} />}
            </dd>
          </div>
        ))}
      </dl>
      <p class="hint">
        {labels.lines.kv}: {say("{count} bytes", { count: count(cache.kv_bytes) })}.{" "}
        {say("Holds tokens")}: <Size bytes={cache.useful_bytes} />.{" "}
        <Badge evidence={cache.evidence} />
      </p>
    </>
  );
}

export function Working({ cache }: { cache: Answer["cache"] }) {
  const { say } = useReader();
  return (
    <Panel id="working" title={say("How the cache adds up")}>
      <Products cache={cache} />
    </Panel>
  );
}
