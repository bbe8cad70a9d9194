import { OURS } from "../api";
import { type Choices, chosen, pager, partitionFilter, segments } from "../controls";
import { h, type View } from "../dom";
import { watch } from "../feed";
import { count, counted, date, duration, moment, timeOfDay } from "../format";
import { hideTooltip, showTooltip } from "../overlays";
import { card, clipped, type Column, empty, heading, loaded, muted, table } from "../parts";
import { here, href, jobHref, refine } from "../place";
import { redraw } from "../redraw";
import { type Band, stack } from "./plan_layout";

/** PrivateData may leave only its kind and its times. */
interface Stay {
  kind: "started" | "planned" | "reservation" | "maintenance";
  from: number;
  until: number | null;
  job: string | null;
  name: string | null;
  user: string | null;
  node_count: number | null;
  first_node: string | null;
}

interface PlannedNode {
  name: string;
  cpus: number;
  is_usable: boolean;
  claims: { stay: number; cpus: number }[];
  has_more: boolean;
}

interface Plan {
  now: number;
  stays: Stay[];
  nodes: PlannedNode[];
  node_count: number;
  next: string | null;
  starts: Stay[];
  reservations: Stay[];
}

/** The time that is shown. */
interface Axis {
  from: number;
  until: number;
  now: number;
}

const HOURS: Choices = [
  ["1", "1 hour"],
  ["4", "4 hours", true],
  ["24", "1 day"],
  ["168", "1 week"],
];
const KINDS = { started: "Running", planned: "Planned", reservation: "Reservation", maintenance: "Maintenance" };
const TICK_MINUTES = [10, 30, 180, 1440];
const MOST_TICKS = 12;
const PAST_SHARE = 1 / 16;

let pointedJob: string | null = null;

const isJob = ({ kind }: Stay) => kind === "started" || kind === "planned";
const percentage = (share: number) => `${share * 100}%`;
const shareOf = (axis: Axis, time: number) => Math.min(Math.max((time - axis.from) / (axis.until - axis.from), 0), 1);

function ticks(axis: Axis): View {
  const step = 60 * (TICK_MINUTES.find((minutes) => (axis.until - axis.from) / (minutes * 60) <= MOST_TICKS) ?? 1440);
  const midnight = new Date(axis.from * 1000).setHours(0, 0, 0, 0) / 1000;
  const mark = (selector: string, time: number, label: View) =>
    h(selector, { style: { left: percentage(shareOf(axis, time)) } }, h("span", label));
  const marks: View[] = [];
  for (let time = midnight + Math.ceil((axis.from - midnight) / step) * step; time < axis.until; time += step) {
    const isClear = Math.abs(shareOf(axis, time) - shareOf(axis, axis.now)) > 0.07 && shareOf(axis, time) < 0.98;
    const label = step >= 86_400 || timeOfDay(time) === "00:00" ? date(time + 3600) : timeOfDay(time);
    marks.push(mark("div.tick", time, isClear && label));
  }
  return h("div.ticks", marks, mark("div.tick.now", axis.now, "Now"));
}

function describe(stay: Stay, cpus: number): View {
  const title = isJob(stay) ? (stay.job ? `Job ${stay.job}` : "Another user's job") : KINDS[stay.kind];
  const nodes = stay.node_count && stay.node_count > 1 ? `, one of ${count(stay.node_count)} nodes` : "";
  return [
    h("div.pair", h("strong", title), stay.user && muted(stay.user)),
    stay.name && h("div", clipped(stay.name)),
    h("div.muted", `${moment(stay.from)} ${stay.until === null ? "onwards" : `to ${moment(stay.until)}`}`),
    h("div.muted", `${counted(cpus, "CPU")} here${nodes}`),
  ];
}

function bar(axis: Axis, node: PlannedNode, stay: Stay, cpus: number, band: Band): View {
  const left = shareOf(axis, stay.from);
  const height = band.count / node.cpus;
  const style = {
    left: percentage(left),
    width: percentage(shareOf(axis, Math.max(stay.until ?? Infinity, axis.now)) - left),
    top: percentage(band.first / node.cpus),
    height: percentage(height),
  };
  const point = (job: string | null) => {
    if (job !== pointedJob) redraw();
    pointedJob = job;
  };
  const props = {
    style,
    class: [stay.kind, height < 1 / 8 && "thin", stay.job !== null && stay.job === pointedJob && "pointed"]
      .filter(Boolean)
      .join(" "),
    href: stay.job !== null && jobHref(stay.job),
    tabindex: -1,
    onclick: () => point(null),
    onpointermove: (event: MouseEvent) => {
      point(stay.job);
      showTooltip(event.clientX, event.clientY, describe(stay, cpus));
    },
    onpointerleave: () => {
      point(null);
      hideTooltip();
    },
  };
  return h("a.stay", props, height >= 0.5 && h("span", stay.job && h("b", stay.job), stay.name));
}

function row(axis: Axis, node: PlannedNode, stays: Stay[]): View {
  const claims = node.claims.flatMap(({ stay: place, cpus }) => {
    const stay = stays[place];
    // Those that have started are stacked as if together, so that the longest come first.
    return stay ? { stay, cpus, from: stay.kind === "started" ? 0 : stay.from, until: stay.until ?? Infinity } : [];
  });
  const reserved = claims.filter(({ stay }) => !isJob(stay));
  const jobs = stack(
    node.cpus,
    claims.filter(({ stay }) => isJob(stay)),
  );
  return h(
    "div.lane",
    { key: node.name, class: !node.is_usable && "unusable" },
    h(
      "a",
      { href: href("jobs", { state: "running", node: node.name }), title: `The jobs running on ${node.name}` },
      node.name,
    ),
    h(
      "div.track",
      { "aria-hidden": "true" },
      reserved.map(({ stay, cpus }) => bar(axis, node, stay, cpus, { first: node.cpus - cpus, count: cpus })),
      jobs.map(([{ stay, cpus }, bands]) => bands.map((band) => bar(axis, node, stay, cpus, band))),
      (node.has_more || !node.is_usable) && h("span.remark", node.has_more ? "More are not shown" : "Out of service"),
    ),
  );
}

function timeline(plan: Plan, hours: number, isOutdated: boolean): View {
  const axis = { now: plan.now, from: plan.now - hours * 3600 * PAST_SHARE, until: plan.now + hours * 3600 };
  const key = Object.entries(KINDS).map(([kind, label]) => h("span.badge", h("span.stay", { class: kind }), label));
  const lanes = plan.nodes.map((node) => row(axis, node, plan.stays));
  return card(
    "Timeline",
    h("div.legend", key),
    lanes.length > 0 ? h("div.timeline", ticks(axis), lanes) : empty("There are no nodes here"),
    pager(
      `${count(lanes.length)} of ${counted(plan.node_count, "node")}. A bar ends at its time limit.`,
      plan.next,
      isOutdated,
    ),
  );
}

function nodesOf({ node_count: nodes, first_node: first }: Stay): View {
  const show = { title: `Show the timeline from ${first ?? ""}`, onclick: () => refine({ cursor: first ?? "" }) };
  return first === null ? muted("0") : h("button.link", show, count(nodes ?? 0));
}

function lists({ now, starts, reservations }: Plan): View {
  const when = ({ from }: Stay) =>
    h("span", { title: from > now && `In ${duration(from - now)}` }, from > now ? moment(from) : "Now");
  const common: Column<Stay>[] = [
    { title: "Start", width: "6.8rem", isNumber: true, cell: when },
    { title: "Nodes", width: "4.2rem", isNumber: true, cell: nodesOf },
  ];
  const job = (stay: Stay) => [h("a", { href: jobHref(stay.job ?? "") }, stay.job), " ", stay.name];
  return h(
    "div.stack",
    card(
      "Next to start",
      null,
      starts.length > 0
        ? table("Planned starts", [{ title: "Job", cell: job }, ...common], starts, (stay) => stay.job ?? "")
        : empty("No start is planned"),
    ),
    card(
      "Reservations",
      null,
      reservations.length > 0
        ? table(
            "Reservations",
            [{ title: "Name", cell: (stay) => stay.name }, ...common],
            reservations,
            (stay) => stay.name ?? "",
          )
        : empty("There are none"),
    ),
  );
}

export function planPage(): View {
  const { partition, cursor } = here().query;
  const hours = chosen("hours", HOURS);
  const plan = watch<Plan>(`${OURS}/plan`, { partition, cursor, hours });
  return [
    heading("Plan", partitionFilter(), segments("hours", "How far ahead", HOURS)),
    loaded(plan, (data) => h("div.columns.sided", timeline(data, Number(hours), plan.isOutdated), lists(data))),
  ];
}
