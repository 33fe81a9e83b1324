// The one place that drives Chart.js, and the look that all pictures share.

import {
  BarController,
  BarElement,
  CategoryScale,
  type ChartConfiguration,
  Chart as ChartJs,
  Filler,
  Legend,
  LinearScale,
  LineController,
  LineElement,
  LogarithmicScale,
  PointElement,
  type Scale,
  Tooltip,
} from "chart.js";
import annotation, { type AnnotationOptions } from "chartjs-plugin-annotation";
import { useEffect, useRef } from "preact/hooks";
import { type Reader, useReader } from "../language/reader";

ChartJs.register(BarController, BarElement, LineController, LineElement, PointElement);
ChartJs.register(CategoryScale, LinearScale, LogarithmicScale, Filler, Legend, Tooltip, annotation);
ChartJs.defaults.set({
  animation: false,
  maintainAspectRatio: false,
  font: { family: "system-ui, sans-serif" },
  elements: { line: { borderWidth: 2 }, point: { radius: 0, hitRadius: 8 } },
  plugins: { legend: { position: "bottom", labels: { boxWidth: 10, boxHeight: 10 } } },
});

export type Picture =
  ChartConfiguration<"bar", unknown[]> | ChartConfiguration<"line", { x: number; y: number }[]>;

/** One of the theme's colours, by its name in theme.css. */
export function colour(name: string): string {
  return getComputedStyle(document.documentElement).getPropertyValue(`--${name}`).trim();
}

export function tinted(name: string) {
  return { borderColor: colour(name), backgroundColor: colour(name) };
}

/** With a see-through area below the line. */
export function washed(name: string) {
  return { borderColor: colour(name), backgroundColor: `${colour(name)}33`, fill: true };
}

/** Its ticks stand on round numbers of the binary units. */
export function sizeAxis({ briefSize }: Reader, largest = 0) {
  return {
    type: "linear" as const,
    beginAtZero: true,
    suggestedMax: largest,
    afterBuildTicks(scale: Scale) {
      const step = 2 ** Math.ceil(Math.log2(Math.max(scale.max, 8) / 7));
      const length = Math.floor(scale.max / step) + 1;
      scale.ticks = Array.from({ length }, (_, index) => ({ value: index * step }));
    },
    bounds: "data" as const,
    afterDataLimits(scale: Scale) {
      scale.max *= 1.04;
    },
    ticks: {
      maxRotation: 0,
      autoSkipPadding: 12,
      callback: (bytes: number | string) => briefSize(Number(bytes)),
    },
  };
}

/** For counts of tokens or sequences, with its ticks on powers of two. */
export function countAxis({ briefCount }: Reader, text: string, type: "linear" | "logarithmic") {
  return {
    type,
    title: { display: true, text },
    afterBuildTicks(scale: Scale) {
      const step = 2 ** Math.ceil(Math.log2(Math.max(scale.max, 8) / 8));
      const values = Array.from({ length: 40 }, (_, index) =>
        type === "linear" ? index * step : 2 ** index,
      );
      scale.ticks = values
        .filter((value) => value >= scale.min && value <= scale.max)
        .map((value) => ({ value }));
    },
    ticks: { maxRotation: 0, callback: (count: number | string) => briefCount(Number(count)) },
  };
}

/** A dashed line across the picture at `value` on an axis. */
export function rule(
  axis: "x" | "y",
  value: number,
  text: string,
  name: string,
  position: "start" | "end" = "start",
): AnnotationOptions {
  return {
    type: "line",
    scaleID: axis,
    value,
    borderColor: colour(name),
    borderWidth: 1.5,
    borderDash: [5, 4],
    label: {
      display: true,
      content: text,
      position,
      color: colour(name),
      backgroundColor: colour("panel"),
      font: { size: 11, weight: "bold" },
      padding: 3,
    },
  };
}

/** Chart.js would cut off a title that is longer than its axis. */
function wrapTitles({ options }: ChartConfiguration, canvas: HTMLCanvasElement) {
  const PIXELS_A_LETTER = 8;
  for (const [axis, scale] of Object.entries(options?.scales ?? {})) {
    const title = scale && "title" in scale ? scale.title : undefined;
    if (typeof title?.text !== "string") continue;
    const room = canvas.parentElement?.[axis === "x" ? "clientWidth" : "clientHeight"] ?? 0;
    const letters = Math.max(12, Math.floor((room - 100) / PIXELS_A_LETTER));
    title.text = title.text.match(new RegExp(`\\S.{0,${letters}}(?= |$)|\\S+`, "g")) ?? [];
  }
}

interface ChartProps {
  label: string;
  height: number;
  /** Called again when the reader or `from` changes. */
  draw(reader: Reader): Picture;
  from: unknown[];
}

export function Chart({ label, height, draw, from }: ChartProps) {
  const reader = useReader();
  const canvas = useRef<HTMLCanvasElement>(null);
  useEffect(() => {
    if (!canvas.current) return;
    ChartJs.defaults.color = colour("muted");
    ChartJs.defaults.borderColor = colour("line");
    ChartJs.defaults.locale = reader.language;
    const picture = draw(reader) as ChartConfiguration;
    wrapTitles(picture, canvas.current);
    const chart = new ChartJs(canvas.current, picture);
    return () => chart.destroy();
  }, [reader, ...from]);
  return (
    <div class="chart" style={{ height }}>
      <canvas ref={canvas} role="img" aria-label={label} />
    </div>
  );
}
