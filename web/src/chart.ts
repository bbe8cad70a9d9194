import uPlot from "uplot";

import { element, h, type View } from "./dom";
import { date, moment, timeOfDay, UNKNOWN } from "./format";
import { hideTooltip, showTooltip } from "./overlays";
import { badge } from "./parts";
import { colour, theme } from "./theme";

const HEIGHT = 200;
const FONT = "11px Inter, system-ui, sans-serif";

export interface Line {
  label: string;
  tone: string;
  values: (number | null)[];
}

interface Scale {
  format: (value: number) => string;
  /** Of the axis, given the highest value. */
  top: (highest: number) => number;
  steps: number[];
}

/** Lines over time. It outlives the views that it is in, and so is drawn again only when its data change. */
export class Chart {
  private readonly box = element("div", "chart");
  private plot: uPlot | undefined;
  private look = "";
  private times: number[] = [];
  private lines: Line[] = [];

  constructor(private readonly scale: Scale) {
    new ResizeObserver(() => {
      if (this.box.clientWidth > 0) this.plot?.setSize({ width: this.box.clientWidth, height: HEIGHT });
    }).observe(this.box);
  }

  view(times: number[], lines: Line[]): View {
    const look = [theme(), ...lines.map(({ label }) => label)].join();
    const data: uPlot.AlignedData = [times, ...lines.map(({ values }) => values)];
    const isNew = times !== this.times;
    [this.times, this.lines] = [times, lines];
    if (look !== this.look) {
      this.look = look;
      this.plot?.destroy();
      this.plot = new uPlot(this.options(), data, this.box);
    } else if (isNew) {
      this.plot?.setData(data);
    }
    const latest = lines.map(({ label, values }) => `${label} ${this.text(values.at(-1))}`).join(", ");
    return h("div", { role: "img", "aria-label": `A chart over time, which ends at ${latest}` }, this.box);
  }

  private text(value: number | null | undefined): string {
    return typeof value === "number" ? this.scale.format(value) : UNKNOWN;
  }

  private options(): uPlot.Options {
    const axis = { stroke: colour("muted"), font: FONT, ticks: { show: false } };
    const timeLabel = (time: number, step: number) => (step >= 86_400 ? date(time) : timeOfDay(time, step < 60));
    const series = this.lines.map(({ tone }) => ({
      stroke: colour(tone),
      width: 2,
      points: { show: false },
    }));
    return {
      width: this.box.clientWidth || 600,
      height: HEIGHT,
      padding: [8, 20, 0, 0],
      legend: { show: false },
      cursor: { y: false, drag: { x: false } },
      scales: { y: { range: (_plot, _lowest, highest) => [0, this.scale.top(highest)] } },
      axes: [
        {
          ...axis,
          size: 28,
          space: 70,
          grid: { show: false },
          values: (_plot, times, _axis, _space, step) => times.map((time) => timeLabel(time, step)),
        },
        {
          ...axis,
          size: 52,
          incrs: this.scale.steps,
          grid: { stroke: colour("line"), width: 1 },
          values: (_plot, values) => values.map(this.scale.format),
        },
      ],
      series: [{}, ...series],
      hooks: { setCursor: [(plot) => this.point(plot)] },
    };
  }

  private point(plot: uPlot): void {
    const { idx: index, left = 0, top = 0 } = plot.cursor;
    const time = this.times[index ?? -1];
    plot.over.onmouseleave = hideTooltip;
    if (time === undefined) return;
    const rows = this.lines.map(({ label, tone, values }) =>
      h("div.pair", badge(tone, label), this.text(values[index ?? -1])),
    );
    const corner = plot.over.getBoundingClientRect();
    showTooltip(corner.left + left, corner.top + top, [h("strong", moment(time, true)), rows]);
  }
}

export function legend(lines: { label: string; tone: string }[]): View {
  return h(
    "div.legend",
    lines.map(({ label, tone }) => badge(tone, label)),
  );
}
