import type { Card } from "../api/replies";
import { isStatic } from "../api/requests";
import { GIB } from "../language/numbers";
import { useReader } from "../language/reader";
import { RemoveButton } from "../parts/buttons";
import { Amount, AmountInput } from "./fields";

/** One item of `--gpu`: "h100:2". */
interface Kind {
  id: string;
  count: number;
}

const SIZE = /^([\d.]+)GiB$/;
const FIRST_SIZE = "24GiB";

function kindsOf(gpu: string | undefined): Kind[] {
  return (gpu ?? "").split(",").map((item) => {
    const [id = "", count] = item.split(":");
    return { id, count: Number(count) || 1 };
  });
}

function gpuOf(kinds: Kind[]): string | undefined {
  const items = kinds.map(({ id, count }) =>
    count > 1 && id && id !== "auto" ? `${id}:${count}` : id,
  );
  return items.filter(Boolean).join(",") || undefined;
}

interface CardsProps {
  gpu: string | undefined;
  cards: Card[];
  /** What no card is called. */
  none: string;
  choose(gpu: string | undefined): void;
}

interface RowProps extends Pick<CardsProps, "cards" | "none"> {
  kind: Kind;
  alone: boolean;
  change(kind: Kind): void;
}

function Row({ kind, alone, cards, none, change }: RowProps) {
  const { say, size } = useReader();
  const gibibytes = SIZE.exec(kind.id)?.[1];
  const isCard = kind.id !== "" && kind.id !== "auto";
  return (
    <div class="card-row">
      <select
        aria-label={say("Card")}
        value={kind.id}
        onChange={({ currentTarget }) => change({ ...kind, id: currentTarget.value })}
      >
        {alone && <option value="">{none}</option>}
        {alone && !isStatic && <option value="auto">{say("This machine's cards")}</option>}
        <option value={gibibytes ? kind.id : FIRST_SIZE}>{say("Another size")}</option>
        {isCard && !gibibytes && !cards.some(({ id }) => id === kind.id) && (
          <option>{kind.id}</option>
        )}
        {[...new Set(cards.map(({ vendor }) => vendor))].map((maker) => (
          <optgroup key={maker} label={maker?.toUpperCase() ?? "…"}>
            {cards
              .filter(({ vendor }) => vendor === maker)
              .map(({ id, name, usable }) => (
                <option key={id} value={id}>
                  {name} · {size(usable.bytes)}
                </option>
              ))}
          </optgroup>
        ))}
      </select>
      {gibibytes && (
        <AmountInput
          label={say("Memory of the card, GiB")}
          value={Number(gibibytes)}
          choose={(amount) => change({ ...kind, id: amount ? `${amount}GiB` : FIRST_SIZE })}
        />
      )}
      {isCard && <span aria-hidden="true">{gibibytes ? "GiB ×" : "×"}</span>}
      {isCard && (
        <AmountInput
          whole
          label={say("Number of cards")}
          value={kind.count}
          choose={(count = 1) => change({ ...kind, count })}
        />
      )}
      {!alone && <RemoveButton name={kind.id} remove={() => change({ ...kind, id: "" })} />}
    </div>
  );
}

interface HostMemoryProps {
  ram: number | undefined;
  hint?: string;
  choose(ram: number | undefined): void;
}

export function HostMemory({ ram, hint, choose }: HostMemoryProps) {
  return (
    <Amount
      label={useReader().say("Host memory, GiB")}
      option="--ram"
      hint={hint}
      value={ram && ram / GIB}
      choose={(amount) => choose(amount && Math.round(amount * GIB))}
    />
  );
}

export function CardsControl({ gpu, cards, none, choose }: CardsProps) {
  const { say } = useReader();
  const kinds = kindsOf(gpu);
  const last = kinds.at(-1)?.id ?? "";
  return (
    <fieldset class="field">
      <legend data-option="--gpu">{say("Cards")}</legend>
      {kinds.map((kind, index) => (
        <Row
          key={index}
          kind={kind}
          alone={kinds.length === 1}
          cards={cards}
          none={none}
          change={(changed) => choose(gpuOf(kinds.with(index, changed)))}
        />
      ))}
      {last && last !== "auto" && (
        <button type="button" class="link" onClick={() => choose(`${gpu},${last}`)}>
          {say("Add another kind of card")}
        </button>
      )}
    </fieldset>
  );
}
