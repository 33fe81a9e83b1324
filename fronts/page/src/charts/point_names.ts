import type { Plugin } from "chart.js";
import { colour } from "./chart";

interface Box {
  x: number;
  y: number;
  width: number;
  height: number;
}

const HEIGHT = 13;
const GAP = 7;

const overlap = (a: Box, b: Box) =>
  a.x < b.x + b.width && b.x < a.x + a.width && a.y < b.y + b.height && b.y < a.y + a.height;

/**
 * Writes a name at each point of the first dataset, where it covers no point and no other name. A
 * point without such room keeps only its tooltip.
 */
export function pointNames(names: string[]): Plugin<"line"> {
  return {
    id: "pointNames",
    afterDatasetsDraw(chart) {
      const { ctx, chartArea } = chart;
      const points = chart.getDatasetMeta(0).data;
      const taken = points.map(({ x, y }) => ({ x: x - 5, y: y - 5, width: 10, height: 10 }));
      ctx.save();
      ctx.font = "11px system-ui, sans-serif";
      ctx.fillStyle = colour("text");
      ctx.textAlign = "left";
      ctx.textBaseline = "top";
      for (const [index, { x, y }] of points.entries()) {
        const name = names[index] ?? "";
        const width = ctx.measureText(name).width + 4;
        const left = Math.max(chartArea.left, Math.min(x - width / 2, chartArea.right - width));
        const box = [y - GAP - HEIGHT, y + GAP]
          .map((top) => ({ x: left, y: top, width, height: HEIGHT }))
          .find((tried) => !taken.some((other) => overlap(tried, other)));
        if (!box) continue;
        taken.push(box);
        ctx.fillText(name, box.x + 2, box.y + 1);
      }
      ctx.restore();
    },
  };
}
