import { OURS } from "../api";
import { Chart, legend, type Line } from "../chart";
import { type Choices, chosen, segments } from "../controls";
import { h, type View } from "../dom";
import { watch } from "../feed";
import { count, counted, memory, percent, resourceName } from "../format";
import { type NodeCensus, NodeMap } from "../node_map";
import { card, empty, heading, loaded, meter, muted, tile } from "../parts";
import { href } from "../place";

interface Resource {
  name: string;
  total: number;
  allocated: number;
}

// What PrivateData hides is null, and the counts of jobs are then of the visitor's own.
interface Overview {
  jobs: { running: number; pending: number; suspended: number; completing: number };
  reasons: { reason: string; jobs: number }[];
  resources: Resource[] | null;
  series: {
    times: number[];
    running: (number | null)[] | null;
    pending: (number | null)[] | null;
    resources: Record<string, (number | null)[]> | null;
  };
}

const SPANS: Choices = [
  ["hour", "Last hour"],
  ["day", "Last day"],
];
const USUAL_RESOURCES = ["cpu", "mem", "gres/gpu"];
const TONES = ["blue", "teal", "violet", "amber", "rose", "grey"];
const MEANINGS: [RegExp, string][] = [
  [/^Resources$/, "next in line for nodes"],
  [/^Priority$/, "behind other jobs"],
  [/^Dependency$/, "awaits another job"],
  [/^DependencyNever/, "can never start"],
  [/^Licenses$/, "too few are free"],
  [/^BeginTime$/, "asked to start later"],
  [/^JobArrayTaskLimit$/, "its array's throttle"],
  [/^JobHeld/, "until it is released"],
  [/^Assoc/, "an account's limit"],
  [/^QOS/, "a limit of its QOS"],
  [/^ReqNodeNotAvail/, "nodes are out or reserved"],
];
const MOST_REASONS = 7;

const compact = new Intl.NumberFormat("en", { notation: "compact" });
const allocationChart = new Chart({ format: percent, top: () => 1, steps: [0.25] });
const jobsChart = new Chart({
  format: (value) => (value < 10_000 ? count(value) : compact.format(value)),
  top: (highest) => Math.max(highest * 1.1, 4),
  steps: Array.from({ length: 9 }, (_, power) => [1, 2, 5].map((step) => step * 10 ** power)).flat(),
});
const nodeMap = new NodeMap();

function shownResources({ resources }: Overview): (Resource & { tone: string })[] {
  const rank = ({ name }: Resource) => [...USUAL_RESOURCES, name].indexOf(name);
  const present = (resources ?? []).filter(({ total }) => total > 0).sort((one, other) => rank(one) - rank(other));
  return present.slice(0, TONES.length).map((resource, place) => ({ ...resource, tone: TONES[place] ?? "grey" }));
}

function tiles(overview: Overview): View {
  const { jobs, reasons, series } = overview;
  const link = (state: string, value: number) => h("a", { href: href("jobs", { state }) }, count(value));
  const others = (["suspended", "completing"] as const).flatMap((state) =>
    jobs[state] > 0 ? `${count(jobs[state])} ${state}` : [],
  );
  const resourceTiles = shownResources(overview).map(({ name, total, allocated, tone }) => {
    const write = name === "mem" ? memory : count;
    const share = allocated / total;
    return tile(resourceName(name), percent(share), `${write(allocated)} of ${write(total)}`, meter({ share, tone }));
  });
  return h(
    "div.tiles",
    tile(
      series.running ? "Running" : "Yours running",
      link("running", jobs.running),
      others.length > 0 ? `and ${others.join(", ")}` : "jobs",
    ),
    tile(
      series.pending ? "Pending" : "Yours pending",
      link("pending", jobs.pending),
      reasons.length > 0 ? `for ${counted(reasons.length, "reason")}` : "jobs",
    ),
    resourceTiles,
  );
}

function chartCard(title: string, chart: Chart, times: number[], lines: Line[]): View {
  if (lines.length === 0) return card(title, null, empty("Kept private", "PrivateData keeps this to operators."));
  const body = times.length < 2 ? empty("Gathering samples", "The lines begin shortly.") : chart.view(times, lines);
  return card(title, legend(lines), h("div.body", body));
}

function charts(overview: Overview): View {
  const { times, running, pending, resources } = overview.series;
  const allocation = shownResources(overview).flatMap(({ name, tone }) => {
    const values = resources?.[name];
    return values ? { label: resourceName(name), tone, values } : [];
  });
  const jobs = [
    ...(running ? [{ label: "Running", tone: "blue", values: running }] : []),
    ...(pending ? [{ label: "Pending", tone: "amber", values: pending }] : []),
  ];
  return h(
    "div.columns",
    chartCard("Allocated", allocationChart, times, allocation),
    chartCard("Jobs", jobsChart, times, jobs),
  );
}

const meaningOf = (reason: string) => MEANINGS.find(([pattern]) => pattern.test(reason))?.[1];

function queue({ reasons }: Overview): View {
  if (reasons.length === 0) return empty("No job is waiting");
  const rows = [...reasons];
  const rest = rows.splice(MOST_REASONS);
  if (rest.length > 0) {
    rows.push({ reason: `${rest.length} more`, jobs: rest.reduce((sum, { jobs }) => sum + jobs, 0) });
  }
  const most = Math.max(...rows.map(({ jobs }) => jobs));
  const row = ({ reason, jobs }: (typeof rows)[number]) =>
    h(
      "li",
      { key: reason },
      h("span", reason),
      muted(meaningOf(reason)),
      meter({ share: jobs / most, tone: "amber" }),
      h("b", count(jobs)),
    );
  return h("ul.bars.reasons.body", rows.map(row));
}

export function overviewPage(): View {
  const overview = watch<Overview>(`${OURS}/overview`, { span: chosen("span", SPANS) });
  const census = watch<NodeCensus>(`${OURS}/node-map`);
  const nodes = card(
    "Nodes",
    census.data && muted(count(census.data.cells.length)),
    loaded(census, (data) => h("div.body", nodeMap.view(data))),
  );
  return [
    heading("Overview", segments("span", "Period", SPANS)),
    loaded(overview, (data) => [
      tiles(data),
      charts(data),
      h("div.columns", nodes, card("Why jobs wait", null, queue(data))),
    ]),
  ];
}
