// The plans that `fit` finds for the load: on the known cards, or on the reader's rental offers.

import type { AnnotationOptions } from "chartjs-plugin-annotation";
import { useState } from "preact/hooks";
import type { Card, Deployment, Fit } from "../api/replies";
import { Chart, colour, type Picture, rule, tinted } from "../charts/chart";
import { pointNames } from "../charts/point_names";
import { Amount } from "../controls/fields";
import { attach } from "../files/attach";
import { type Reader, useReader } from "../language/reader";
import { Adopt, Chip, FileButton } from "../parts/buttons";
import { CommandLine } from "../parts/command";
import { Panel, Table } from "../parts/panel";
import type { Session } from "../state/session";
import type { State } from "../state/state";
import { type Asked, useFollowUp } from "./asked";

interface Row extends Deployment {
  title: string;
  /** For an hour or, with no prices, in cards. */
  cost: number;
  perMillion: number | null;
  /** Those of `size` for one replica. */
  words: string[];
}

function rowsOf({ offers, fewest_cards }: Fit, cards: Card[], { count }: Reader): Row[] {
  const nameOf = (id: string) => cards.find((card) => card.id === id)?.name ?? id;
  const rented = offers.flatMap(({ each, ...offer }) =>
    each
      ? {
          ...offer,
          title: `${count(offer.copies)} × ${offer.name}`,
          cost: offer.cost_per_hour,
          perMillion: offer.cost_per_million_tokens,
          words: each.arguments,
        }
      : [],
  );
  const bought = fewest_cards.map((plan) => ({
    ...plan,
    title: `${count(plan.count)} × ${nameOf(plan.card)}`,
    cost: plan.count,
    perMillion: null,
    words: plan.arguments,
  }));
  return [...rented, ...bought];
}

/** Without prices most plans cost the same one card, so only their speeds differ. */
function speedPicture({ targets }: Fit, rows: Row[], reader: Reader): Picture {
  const { say, roughly } = reader;
  const timed = rows.flatMap(({ title, speed }) =>
    speed?.decode ? { title, ...speed.decode } : [],
  );
  const { min_speed } = targets;
  return {
    type: "bar",
    data: {
      labels: timed.map(({ title }) => title),
      datasets: [{ data: timed.map(({ value }) => value), ...tinted("kv") }],
    },
    options: {
      indexAxis: "y",
      scales: {
        x: { title: { display: true, text: say("Tokens a second in each answer, estimated") } },
        y: { grid: { display: false }, ticks: { autoSkip: false } },
      },
      plugins: {
        legend: { display: false },
        annotation: {
          annotations: min_speed ? [rule("x", min_speed, say("Your target"), "text")] : [],
        },
        tooltip: {
          callbacks: {
            label: ({ raw }) => say("{speed} tokens a second", { speed: roughly(Number(raw)) }),
          },
        },
      },
    },
  };
}

function costPicture(fit: Fit, rows: Row[], reader: Reader): Picture {
  const { say, count, roughly } = reader;
  const points = rows.flatMap(({ speed, cost, title }) =>
    speed?.decode ? { x: speed.decode.value, y: cost, title, range: speed.decode } : [],
  );
  const ranges = points.map(
    ({ y, range }): AnnotationOptions => ({
      type: "line",
      xMin: range.low,
      xMax: range.high,
      yMin: y,
      yMax: y,
      borderColor: `${colour("kv")}55`,
      borderWidth: 2,
      drawTime: "beforeDatasetsDraw",
    }),
  );
  const { min_speed } = fit.targets;
  const annotations = [
    ...ranges,
    ...(min_speed ? [rule("x", min_speed, say("Your target"), "muted")] : []),
  ];
  const title = (text: string) => ({ display: true, text });
  return {
    type: "line",
    data: { datasets: [{ data: points, ...tinted("kv"), showLine: false, pointRadius: 5 }] },
    plugins: [pointNames(points.map(({ title }) => title))],
    options: {
      interaction: { mode: "nearest", intersect: false },
      scales: {
        x: {
          type: "linear",
          beginAtZero: true,
          title: title(say("Tokens a second in each answer, estimated")),
        },
        y: {
          beginAtZero: true,
          grace: "15%",
          title: title(say("Cost for an hour")),
        },
      },
      plugins: {
        legend: { display: false },
        annotation: { clip: false, annotations },
        tooltip: {
          callbacks: {
            title: ([first]) => points[first?.dataIndex ?? 0]?.title ?? "",
            label: ({ parsed }) => [
              say("{speed} tokens a second", { speed: roughly(parsed.x ?? 0) }),
              `${say("Cost for an hour")}: ${count(parsed.y ?? 0)}`,
            ],
          },
        },
      },
    },
  };
}

function PlanControls({ session: { state, apply, show } }: { session: Session }) {
  const { say } = useReader();
  const set = (changes: Partial<State>) => apply((before) => ({ ...before, ...changes }));
  const chooseOffers = (offers: State["offers"]) => {
    set({ offers });
    show("#plans");
  };
  const targetLabels = {
    min_speed: say("Tokens/s, at least"),
    max_first_token: say("First token within, s"),
  };
  return (
    <div class="row">
      {(["min_speed", "max_first_token"] as const).map((name) => (
        <Amount
          key={name}
          label={targetLabels[name]}
          placeholder={say("any")}
          value={state.targets?.[name]}
          choose={(target) => set({ targets: { ...state.targets, [name]: target } })}
        />
      ))}
      {state.offers ? (
        <Chip name={state.offers.name} remove={() => chooseOffers(undefined)} />
      ) : (
        <FileButton
          label={say("Open rental offers")}
          take={async ([file]) => file && chooseOffers(await attach(file))}
        />
      )}
    </div>
  );
}

interface FoundProps {
  fit: Fit;
  cards: Card[];
  stale: boolean;
  adopt(words: string[]): void;
}

function Found({ fit, cards, stale, adopt }: FoundProps) {
  const reader = useReader();
  const { say, count, roughly } = reader;
  const rows = rowsOf(fit, cards, reader);
  const [first] = rows;
  const rented = fit.offers.length > 0;
  const cellsOf = ({ speed, service, ...row }: Row) => [
    <Adopt key={row.title} link words={row.words} stale={stale} adopt={adopt}>
      {row.title}
    </Adopt>,
    ...(rented ? [count(row.cost), row.perMillion === null ? "" : roughly(row.perMillion)] : []),
    speed?.decode &&
      say("{value} ({low} to {high})", {
        value: roughly(speed.decode.value),
        low: roughly(speed.decode.low),
        high: roughly(speed.decode.high),
      }),
    speed && roughly(service?.first_token ?? speed.first_token.value),
    count(row.replicas),
    count(row.nodes),
    row.headroom && `${count(Math.floor(100 * row.headroom.share))}%`,
  ];
  const commands = first?.commands.join("\n");
  return (
    <>
      {rows.some(({ speed }) => speed?.decode) && (
        <Chart
          label={rented ? say("Cost against speed") : say("Tokens a second")}
          height={rented ? 300 : 80 + 22 * rows.length}
          draw={(drawer) => (rented ? costPicture : speedPicture)(fit, rows, drawer)}
          from={[fit, cards]}
        />
      )}
      {first && (
        <Table
          head={[
            say("Plan"),
            ...(rented ? [say("Cost for an hour"), say("For a million tokens")] : []),
            say("Tokens a second"),
            say("First token, s"),
            say("Replicas"),
            say("Nodes"),
            say("Headroom"),
          ]}
          rows={rows.map(cellsOf)}
        />
      )}
      {fit.offers.map(
        ({ name, reason }, index) =>
          reason && (
            <p key={index} class="hint">
              {name}: {reason}
            </p>
          ),
      )}
      {fit.price_unit && (
        <p class="hint">
          {say("Prices")}: {fit.price_unit}
        </p>
      )}
      {fit.reason && <p>{fit.reason}</p>}
      {first && commands && (
        <CommandLine
          name="plan"
          label={say("Start {plan}", { plan: first.title })}
          text={commands}
        />
      )}
    </>
  );
}

export function Plans({ cards, ...asked }: Asked & { cards: Card[] }) {
  const { say } = useReader();
  const [all, setAll] = useState(false);
  const { offers, targets } = asked.session.state;
  const reply = useFollowUp<Fit>(
    asked,
    "fit",
    ({ context, sequences }) => ({
      context,
      sequences,
      gpu: undefined,
      ram: undefined,
      offers,
      all,
      ...targets,
    }),
    [offers, targets, all],
  );
  return (
    <Panel
      id="plans"
      title={say("Cards that serve this load")}
      hint={say(
        "The fewest cards of each kind, with their estimated speed. For costs, open a table of offers with the columns name, card, count and price.",
      )}
      reply={reply}
    >
      <PlanControls session={asked.session} />
      {reply.value && (
        <Found fit={reply.value} cards={cards} stale={reply.stale} adopt={asked.session.adopt} />
      )}
      {(all || reply.value?.short_list) && (
        <button type="button" class="link" onClick={() => setAll(!all)}>
          {all ? say("Show fewer") : say("Show every card")}
        </button>
      )}
    </Panel>
  );
}
