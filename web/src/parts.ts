// What pages are put together from.

import { h, type View } from "./dom";
import type { Reading } from "./feed";
import { stateName, UNKNOWN } from "./format";

export function heading(title: View, ...controls: View[]): View {
  return h("div.heading", h("h1", title), h("div.controls", controls));
}

export function card(title: string, aside: View, ...body: View[]): View {
  return h("section.card", { "aria-label": title }, h("header", h("h2", title), aside), body);
}

export function tile(label: string, value: View, note: View, below?: View): View {
  return h("div.tile", h("div.label", label), h("div.value", value), h("div.note", note), below);
}

export function empty(title: string, ...advice: View[]): View {
  return h("div.empty", h("strong", title), h("p", advice));
}

export function muted(...text: View[]): View {
  return h("span.muted", text);
}

export function orUnknown(value: View): View {
  return value ?? muted(UNKNOWN);
}

/** Users' text may be long, so it is cut short, and shown whole on hover. */
export function clipped(text: string): View {
  return h("span.clipped", { title: text }, text);
}

/** The view of the data, or of why there is none. */
export function loaded<Data>(reading: Reading<Data>, view: (data: Data) => View): View {
  const { data, failure, isOutdated } = reading;
  if (data !== undefined) return h("div.loaded", { "aria-busy": String(isOutdated) }, view(data));
  if (!failure) return h("div.empty.loading", { role: "status" }, "Loading…");
  if (failure.isAway) return empty("Waiting for the controller", "This will appear as soon as it answers.");
  const titles: Partial<Record<number, string>> = { 403: "This is not open to you", 404: "Not found" };
  return h("div", { role: "alert" }, empty(titles[failure.status] ?? "This cannot be shown", failure.message));
}

/** `tone` is one of the style sheet's colours, here and below. */
export function swatch(tone: string): View {
  return h("span.swatch", { style: { background: `var(--${tone})` } });
}

export function badge(tone: string, text: string, title?: string): View {
  return h("span.badge", { title }, swatch(tone), text);
}

const JOB_TONES: Partial<Record<string, string>> = {
  PENDING: "amber",
  RUNNING: "blue",
  COMPLETING: "sky",
  SUSPENDED: "violet",
  COMPLETED: "green",
  CANCELLED: "grey",
  REQUEUED: "grey",
  PREEMPTED: "violet",
};

export function jobTone(state: string): string {
  return JOB_TONES[state] ?? "red";
}

export function jobBadge(state: string): View {
  return badge(jobTone(state), stateName(state));
}

export interface Slice {
  share: number;
  tone: string;
  title?: string;
}

/** A bar that is filled by shares of 1. Its figures must be beside it, for those who cannot see it. */
export function meter(...slices: Slice[]): View {
  const fill = ({ share, tone, title }: Slice) =>
    share > 0 && h("span", { title, style: { width: `${Math.min(share, 1) * 100}%`, background: `var(--${tone})` } });
  return h("span.meter", { "aria-hidden": "true" }, slices.map(fill));
}

export function gauge(text: View, ...slices: Slice[]): View {
  return h("span.gauge", meter(...slices), h("span", text));
}

export interface Column<Row> {
  title: string;
  cell: (row: Row) => View;
  isNumber?: boolean;
  /** A narrow window leaves it out. */
  isMinor?: boolean;
  /** The others share what is left. */
  width?: string;
  help?: string;
}

/** Its columns keep their widths while it is live. `j` and `k` go to the first link or button of each row. */
export function table<Row>(
  label: string,
  columns: (Column<Row> | false)[],
  rows: readonly Row[],
  keyOf: (row: Row) => string,
): View {
  const shown = columns.filter((column) => column !== false);
  const classOf = ({ isNumber, isMinor }: Column<Row>) =>
    [isNumber && "number", isMinor && "minor"].filter(Boolean).join(" ");
  const head = shown.map((column) =>
    h(
      "th",
      { scope: "col", class: classOf(column), title: column.help, style: { width: column.width ?? "auto" } },
      column.title,
    ),
  );
  const cells = (row: Row) => shown.map((column) => h("td", { class: classOf(column) }, column.cell(row)));
  const body = rows.map((row) => h("tr", { key: keyOf(row) }, cells(row)));
  const leastWidths = shown.filter(({ isMinor }) => !isMinor).map(({ width = "8rem" }) => width);
  const style = { "min-width": `calc(${leastWidths.join(" + ")})` };
  return h("div.scroller", h("table", { "aria-label": label, style }, h("thead", h("tr", head)), h("tbody", body)));
}
