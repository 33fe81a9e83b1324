import { type Answer, type Budget, type Figure, LINES } from "../api/replies";
import { Chart, colour, type Picture, sizeAxis, tinted } from "../charts/chart";
import { type Reader, useReader } from "../language/reader";
import { Badge, Size } from "../parts/figures";
import { Panel } from "../parts/panel";

type Place = Budget & { title: string; isHost?: boolean };

/** Cards of one kind that hold the same stand as one, and the host comes last. */
function placesOf({ devices, host, engine }: Answer, { say }: Reader): Place[] {
  const places: Place[] = [];
  const content = (device: Budget) =>
    JSON.stringify({ ...device, name: device.name.replace(/ #\d+$/, "") });
  for (const [index, device] of devices.entries()) {
    const before = places.at(-1);
    if (before && content(devices[index - 1] ?? before) === content(device)) {
      before.title = say("{first} to {last}, each", {
        first: before.name,
        last: device.name.replace(/.* #/, "#"),
      });
    } else {
      places.push({ ...device, title: device.name });
    }
  }
  const title =
    engine.release || host.usable
      ? say("Host")
      : say("Weights and cache, before any engine's own memory");
  return host.high > 0 ? [...places, { ...host, title, isHost: true }] : places;
}

function bar(place: Place, largest: number, reader: Reader): Picture {
  const { say, labels, size } = reader;
  const parts = [
    { label: say("Used by other programs"), bytes: place.in_use_bytes, name: "muted" },
    ...LINES.map((name) => ({ label: labels.lines[name], bytes: place.lines[name].bytes, name })),
    { label: say("Kept free by the engine"), bytes: place.reserved_bytes, name: "muted" },
  ];
  const limit = place.usable?.bytes;
  return {
    type: "bar",
    data: {
      labels: [place.title],
      datasets: parts.map(({ label, bytes, name }) => ({ label, data: [bytes], ...tinted(name) })),
    },
    options: {
      indexAxis: "y",
      datasets: { bar: { barThickness: 30 } },
      layout: { padding: { right: 12 } },
      scales: {
        x: { ...sizeAxis(reader, largest), stacked: true },
        y: { stacked: true, display: false },
      },
      plugins: {
        legend: { display: false },
        tooltip: {
          callbacks: {
            title: () => "",
            label: ({ dataset, raw }) => `${dataset.label}: ${size(Number(raw))}`,
          },
        },
        annotation: {
          annotations: limit
            ? [
                { type: "box", xMin: limit, backgroundColor: `${colour("bad")}26`, borderWidth: 0 },
                {
                  type: "line",
                  scaleID: "x",
                  value: limit,
                  borderColor: colour("bad"),
                  borderWidth: 2.5,
                },
              ]
            : [],
        },
      },
    },
  };
}

interface RowProps {
  name: string;
  label: string;
  figure: Pick<Figure, "bytes" | "evidence"> & Partial<Figure>;
}

function Row({
  name,
  label,
  figure: { bytes, low = 0, high = 0, evidence, basis = null },
}: RowProps) {
  const { say, size } = useReader();
  return (
    <tr data-line={name}>
      <th scope="row">
        <i class="swatch" style={{ background: `var(--${name}, transparent)` }} />
        {label}
      </th>
      <td class="amount">
        <Size bytes={bytes} />
      </td>
      <td>
        <Badge evidence={evidence} />
      </td>
      <td class="basis">
        {low < high && say("{low} to {high}", { low: size(low), high: size(high) })}
        {low < high && basis && "; "}
        {basis}
      </td>
    </tr>
  );
}

function Lines({ place, largest }: { place: Place; largest: number }) {
  const { say, labels } = useReader();
  const {
    lines,
    usable,
    evidence,
    free_bytes: free,
    in_use_bytes: inUse,
    reserved_bytes: reserved,
    load_lacks_bytes: lacks,
  } = place;
  const freeLabel = lines.saved.high > 0 ? say("Free at the start") : say("Free");
  return (
    <>
      <Chart
        label={place.title}
        height={76}
        draw={(reader) => bar(place, largest, reader)}
        from={[lines, largest]}
      />
      <table class="lines">
        <tbody>
          {LINES.filter((name) => lines[name].high > 0).map((name) => (
            <Row key={name} name={name} label={labels.lines[name]} figure={lines[name]} />
          ))}
          <Row name="total" label={say("Total")} figure={{ ...place, bytes: place.total_bytes }} />
          {inUse > 0 && (
            <Row
              name="used"
              label={say("Used by other programs")}
              figure={{ bytes: inUse, evidence }}
            />
          )}
          {reserved > 0 && (
            <Row
              name="reserved"
              label={say("Kept free by the engine")}
              figure={{ bytes: reserved, evidence }}
            />
          )}
          {usable && <Row name="usable" label={say("Usable")} figure={usable} />}
          {free !== null && (
            <Row
              name={free < 0 ? "over" : "free"}
              label={free < 0 ? say("Over by") : freeLabel}
              figure={{ bytes: Math.abs(free), evidence }}
            />
          )}
          {lacks > 0 && (
            <Row
              name="lacks"
              label={say("The load lacks")}
              figure={{ bytes: lacks, evidence, basis: say("cache beyond the pool") }}
            />
          )}
        </tbody>
      </table>
    </>
  );
}

const extentOf = ({ total_bytes, in_use_bytes, reserved_bytes, usable }: Budget) =>
  Math.max(total_bytes + in_use_bytes + reserved_bytes, usable?.bytes ?? 0);

function poolText(pool: NonNullable<Answer["pool"]>, ofOneCard: boolean, reader: Reader): string {
  const { say, counted, size } = reader;
  const values = {
    size: size(pool.bytes),
    sequences: counted(pool.sequences, "full-length sequence"),
  };
  return ofOneCard
    ? say("On the tightest card the cache pool is {size}: room for {sequences}.", values)
    : say("The cache pool is {size}: room for {sequences}.", values);
}

export function Devices({ answer }: { answer: Answer }) {
  const reader = useReader();
  const { say } = reader;
  const { devices, pool, spill, host } = answer;
  const hostMatters = devices.length === 0 || Boolean(spill || host.usable);
  const largestCard = Math.max(0, ...devices.map(extentOf));
  return (
    <Panel id="devices" title={say("Memory on each device")}>
      {placesOf(answer, reader).map((place) => (
        <details key={place.name} class="place" open={!place.isHost || hostMatters}>
          <summary>
            {place.title}
            <span>
              {place.lines.saved.bytes > 0 && <small>{say("with saved caches")} </small>}
              <Size bytes={place.total_bytes} /> <Badge evidence={place.evidence} />
            </span>
          </summary>
          <Lines place={place} largest={place.isHost ? extentOf(place) : largestCard} />
        </details>
      ))}
      {pool && (
        <p class="hint">
          {poolText(pool, devices.length > 1 && pool.bytes < answer.cache.kv_bytes, reader)}{" "}
          <Badge evidence={pool.evidence} />
        </p>
      )}
    </Panel>
  );
}
