// Every node as a square on one canvas, in the order of their names. It takes the pointer, or the arrow keys and Enter.

import { element, h, type View } from "./dom";
import { count, counted } from "./format";
import { hideTooltip, showTooltip } from "./overlays";
import { badge } from "./parts";
import { href } from "./place";
import { redraw } from "./redraw";
import { colour, theme } from "./theme";

export const CONDITIONS = [
  { name: "allocated", label: "Allocated", tone: "blue" },
  { name: "mixed", label: "Mixed", tone: "sky" },
  { name: "idle", label: "Idle", tone: "ash" },
  { name: "reserved", label: "Reserved", tone: "violet" },
  { name: "draining", label: "Draining", tone: "sand" },
  { name: "drained", label: "Drained", tone: "amber" },
  { name: "silent", label: "Not responding", tone: "rose" },
  { name: "down", label: "Down", tone: "red" },
  { name: "future", label: "Future", tone: "line" },
];

export function conditionOf(name = "") {
  return CONDITIONS.find((each) => each.name === name) ?? { name, label: name, tone: "grey" };
}

export interface NodeCensus {
  conditions: string[];
  /** Runs of names that end in a number which counts up. With no digits, the one name is the prefix. */
  names: [prefix: string, first: string, digits: number, count: number][];
  /** A digit for each node: the place of its condition. */
  cells: string;
}

const MOST_HEIGHT = 300;
const LARGEST_PITCH = 25;
const ZERO = "0".charCodeAt(0);

function nameAt(census: NodeCensus, index: number): string {
  for (const [prefix, first, digits, size] of census.names) {
    if (index < size)
      return digits === 0 ? prefix : prefix + String(BigInt(first) + BigInt(index)).padStart(digits, "0");
    index -= size;
  }
  return "";
}

export class NodeMap {
  private readonly canvas = element("canvas", "");
  private census: NodeCensus = { conditions: [], names: [], cells: "" };
  private counts: number[] = [];
  private painted = "";
  private pitch = LARGEST_PITCH;
  private columns = 1;
  private current = 0;

  constructor() {
    new ResizeObserver(redraw).observe(this.canvas);
  }

  view(census: NodeCensus): View {
    const look = `${theme()} ${this.canvas.clientWidth} ${devicePixelRatio}`;
    const isNew = look !== this.painted || census.cells !== this.census.cells;
    [this.census, this.painted] = [census, look];
    if (isNew) this.paint();
    this.current = Math.max(Math.min(this.current, census.cells.length - 1), 0);
    const [left, top] = this.cornerOf(this.current);
    const size = `${this.pitch - this.gap}px`;
    const map = {
      tabindex: 0,
      role: "application",
      "aria-label": `A map of ${counted(census.cells.length, "node")}. Arrow keys move, and Enter opens a node.`,
      onkeydown: (event: KeyboardEvent) => this.press(event),
      onpointermove: (event: MouseEvent) => this.hover(event),
      onpointerleave: hideTooltip,
      onclick: (event: MouseEvent) => this.open(this.indexAt(event)),
    };
    const marker = h("span.marker", { style: { left: `${left}px`, top: `${top}px`, width: size, height: size } });
    return [
      h("div.node-map", map, this.canvas, marker),
      h("div.legend", this.links(), h("span.caption", { "aria-live": "polite" }, this.describe(this.current))),
    ];
  }

  private get gap(): number {
    return this.pitch >= 20 ? 3 : this.pitch >= 10 ? 2 : this.pitch >= 4 ? 1 : 0;
  }

  private cornerOf(index: number): [number, number] {
    return [(index % this.columns) * this.pitch, Math.floor(index / this.columns) * this.pitch];
  }

  private paint(): void {
    const { cells, conditions } = this.census;
    const width = this.canvas.clientWidth;
    this.pitch = Math.max(Math.min(Math.round(Math.sqrt((width * MOST_HEIGHT) / cells.length)), LARGEST_PITCH), 1);
    this.columns = Math.max(Math.floor((width + this.gap) / this.pitch), 1);
    const height = width === 0 ? 1 : Math.ceil(cells.length / this.columns) * this.pitch;
    this.canvas.style.height = `${height}px`;
    this.canvas.width = width * devicePixelRatio;
    this.canvas.height = height * devicePixelRatio;
    const pen = this.canvas.getContext("2d");
    if (!pen || width === 0) return;
    pen.scale(devicePixelRatio, devicePixelRatio);
    const size = this.pitch - this.gap;
    this.counts = conditions.map((name, place) => {
      const digit = String(place);
      let found = 0;
      pen.fillStyle = colour(conditionOf(name).tone);
      pen.beginPath();
      for (let index = cells.indexOf(digit); index >= 0; index = cells.indexOf(digit, index + 1), found++) {
        if (size >= 10) pen.roundRect(...this.cornerOf(index), size, size, size / 6);
        else pen.fillRect(...this.cornerOf(index), size, size);
      }
      pen.fill();
      return found;
    });
  }

  private links(): View {
    return CONDITIONS.map(({ name, label, tone }) => {
      const found = this.counts[this.census.conditions.indexOf(name)] ?? 0;
      return (
        found > 0 && h("a", { href: href("nodes", { condition: name }) }, badge(tone, label), h("b", count(found)))
      );
    });
  }

  private describe(index: number): View {
    const { label, tone } = conditionOf(this.census.conditions[this.census.cells.charCodeAt(index) - ZERO]);
    return h("span.pair", h("strong", nameAt(this.census, index)), badge(tone, label));
  }

  private indexAt({ clientX, clientY }: MouseEvent): number | undefined {
    const corner = this.canvas.getBoundingClientRect();
    const column = Math.floor((clientX - corner.left) / this.pitch);
    const index = Math.floor((clientY - corner.top) / this.pitch) * this.columns + column;
    return column < this.columns && index >= 0 && index < this.census.cells.length ? index : undefined;
  }

  private hover(event: MouseEvent): void {
    const index = this.indexAt(event);
    this.canvas.style.cursor = index === undefined ? "" : "pointer";
    if (index === undefined) hideTooltip();
    else showTooltip(event.clientX, event.clientY, this.describe(index));
  }

  private open(index: number | undefined): void {
    if (index !== undefined) location.hash = href("nodes", { node: nameAt(this.census, index) });
  }

  private press(event: KeyboardEvent): void {
    const { columns, current } = this;
    const steps: Partial<Record<string, number>> = {
      ArrowLeft: -1,
      ArrowRight: 1,
      ArrowUp: -columns,
      ArrowDown: columns,
    };
    const step = steps[event.key];
    if (event.key === "Enter") this.open(current);
    if (step === undefined || event.altKey) return;
    event.preventDefault();
    if (current + step >= 0 && current + step < this.census.cells.length) this.current += step;
    redraw();
  }
}
