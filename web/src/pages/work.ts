import { OURS, type Query, send, withQuery } from "../api";
import { type Choices, chosen, segments } from "../controls";
import { element, h, type View } from "../dom";
import { watch } from "../feed";
import { amount, count, counted, duration, moment, percent, UNKNOWN } from "../format";
import { perform } from "../overlays";
import {
  badge,
  card,
  clipped,
  type Column,
  empty,
  heading,
  jobBadge,
  loaded,
  meter,
  muted,
  table,
  tile,
} from "../parts";
import { jobHref } from "../place";

const PARTS = [
  { name: "used", label: "Used", tone: "teal", help: "Jobs worked on it" },
  { name: "idle", label: "Held but idle", tone: "amber", help: "Jobs had it, and did not use it" },
  { name: "failed", label: "Lost to failure", tone: "red", help: "Held by jobs that failed" },
  { name: "timed_out", label: "Lost to timeout", tone: "rose", help: "Held by jobs that ran out of time" },
  { name: "preempted", label: "Lost to preemption", tone: "sand", help: "Held by jobs that had to give way" },
  { name: "unknown", label: "Held, use unknown", tone: "sky", help: "Not measured, or not yet" },
  { name: "reserved", label: "Reserved", tone: "violet", help: "Set aside, and not used" },
  { name: "stranded", label: "Stranded", tone: "blue", help: "Free, but no waiting job fitted" },
  { name: "down", label: "Down", tone: "grey", help: "On nodes out of service" },
  { name: "no_demand", label: "No demand", tone: "ash", help: "Free, and no job wanted it" },
] as const;

type Parts = Partial<Record<(typeof PARTS)[number]["name"], number>>;
type Waits = Record<"p50" | "p90" | "p99" | "max", number | null> | null;

interface Holder {
  account: string | null;
  user: string | null;
  jobs: number;
  held: number;
  efficiency: number | null;
  parts: Parts;
  waits: Waits;
}

interface WastefulJob {
  id: string;
  name: string;
  user: string;
  state: string;
  part: string;
  wasted: number;
}

interface Report {
  from: number;
  until: number;
  resource: string;
  whole: number;
  parts: Parts;
  jobs: number;
  efficiency: number | null;
  waits: Waits;
  rows: Holder[];
  others: Holder | null;
  wasteful_jobs: WastefulJob[];
}

// Each report reads all of its period's history.
const REPORT_PERIOD_MS = 300_000;

const DAYS: Choices = [
  ["1", "Day"],
  ["7", "Week", true],
  ["30", "Month"],
];
const RESOURCES: Choices = [
  ["cpu", "CPUs"],
  ["gpu", "GPUs"],
  ["memory", "Memory"],
];
const GROUPS: Choices = [
  ["account", "Account"],
  ["user", "User"],
  ["account,user", "Both"],
];

const unitOf = ({ resource }: Report) => `${resource === "memory" ? "GiB" : resource.toUpperCase()}-hours`;
const hours = (report: Report, value: number) => amount(value / 3600 / (report.resource === "memory" ? 1024 : 1));
const wait = (seconds?: number | null) => (typeof seconds === "number" ? duration(seconds) : UNKNOWN);

function split(parts: Parts, whole: number): View {
  return meter(...PARTS.map(({ name, label, tone }) => ({ share: (parts[name] ?? 0) / whole, tone, title: label })));
}

function tiles(report: Report): View {
  const { parts, whole, waits } = report;
  const lost = (parts.failed ?? 0) + (parts.timed_out ?? 0) + (parts.preempted ?? 0);
  const isMeasured = report.efficiency !== null;
  return h(
    "div.tiles",
    tile(
      "Used",
      isMeasured ? percent((parts.used ?? 0) / whole) : UNKNOWN,
      `of ${hours(report, whole)} ${unitOf(report)}`,
    ),
    tile("Efficiency", percent(report.efficiency), isMeasured ? "of what measured jobs held" : "nothing was measured"),
    tile("Lost", percent(lost / whole), "to failure, timeout and preemption"),
    tile("Median wait", wait(waits?.p50), `of ${counted(report.jobs, "job")}`),
    tile("90th percentile", wait(waits?.p90), `99th: ${wait(waits?.p99)}`),
  );
}

function capacity(report: Report): View {
  const part = ({ name, label, tone, help }: (typeof PARTS)[number]) => {
    const value = report.parts[name] ?? 0;
    const isUnknown = (name === "used" || name === "idle") && report.efficiency === null;
    const figures = isUnknown
      ? UNKNOWN
      : [value > 0 && muted(`${hours(report, value)} h`), h("b", percent(value / report.whole))];
    return h(
      "li",
      { class: value === 0 && "none" },
      h("div.pair", badge(tone, label), h("span", figures)),
      muted(help),
    );
  };
  return card(
    "Where the capacity went",
    muted(`${unitOf(report)}, ${moment(report.from)} to ${moment(report.until)}`),
    h("div.body.capacity", split(report.parts, report.whole), h("ul", PARTS.map(part))),
  );
}

function holders(report: Report): View {
  const rows = report.others ? [...report.rows, report.others] : report.rows;
  const most = Math.max(...rows.map(({ held }) => held));
  const name = ({ account, user }: Holder) =>
    [account === "" ? "No account" : account, user].filter((each) => each !== null).join(" / ") || "All others";
  const columns: Column<Holder>[] = [
    { title: "Name", width: "22%", cell: (row) => clipped(name(row)) },
    { title: "What became of it", cell: (row) => split(row.parts, most) },
    { title: unitOf(report), width: "7.5rem", isNumber: true, cell: (row) => hours(report, row.held) },
    { title: "Efficiency", width: "6.5rem", isNumber: true, cell: (row) => percent(row.efficiency) },
    { title: "Jobs", width: "6rem", isNumber: true, cell: (row) => count(row.jobs) },
    { title: "Median wait", width: "8rem", isNumber: true, cell: (row) => wait(row.waits?.p50) },
    { title: "90th percentile", width: "8rem", isNumber: true, cell: (row) => wait(row.waits?.p90) },
  ];
  const body = rows.length > 0 ? table("Who held it", columns, rows, name) : empty("No job ran in this period");
  return card("Who held it", segments("by", "Group by", GROUPS), body);
}

function waste(report: Report): View {
  const cause = (job: WastefulJob) => PARTS.find(({ name }) => name === job.part)?.label;
  const columns: Column<WastefulJob>[] = [
    { title: "Job", width: "8.5rem", cell: (job) => h("a", { href: jobHref(job.id) }, job.id) },
    { title: "Name", cell: (job) => clipped(job.name) },
    { title: "User", cell: (job) => clipped(job.user) },
    { title: "State", cell: (job) => jobBadge(job.state) },
    { title: "Waste", cell: cause },
    { title: unitOf(report), width: "8rem", isNumber: true, cell: (job) => hours(report, job.wasted) },
  ];
  const title = "Jobs that wasted most";
  return (
    report.wasteful_jobs.length > 0 &&
    card(
      title,
      null,
      table(title, columns, report.wasteful_jobs, (job) => job.id),
    )
  );
}

async function download(query: Query): Promise<void> {
  const response = await send("GET", withQuery(`${OURS}/report`, { ...query, format: "csv" }), {
    patienceMs: REPORT_PERIOD_MS,
  });
  const address = URL.createObjectURL(await response.blob());
  Object.assign(element("a", ""), { href: address, download: "useful-work.csv" }).click();
  URL.revokeObjectURL(address);
}

export function workPage(): View {
  // From a whole hour, so that the question stays the same for that long.
  const from = (Math.floor(Date.now() / 3_600_000) - 24 * Number(chosen("days", DAYS))) * 3600;
  const query = { from: String(from), resource: chosen("resource", RESOURCES), by: chosen("by", GROUPS) };
  const body = (report: Report) =>
    report.whole > 0
      ? [tiles(report), capacity(report), holders(report), waste(report)]
      : h("section.card", empty("Nothing to report", "The cluster had none of this resource in this period."));
  return [
    heading(
      "Useful work",
      segments("resource", "Resource", RESOURCES),
      segments("days", "Period", DAYS),
      h("button", { onclick: () => perform(download(query), "Saved useful-work.csv.") }, "Save as CSV"),
    ),
    loaded(watch<Report>(`${OURS}/report`, query, REPORT_PERIOD_MS), body),
  ];
}
