import { ask, OURS, SLURM } from "../api";
import { type Choices, pager, partitionFilter, segments, textFilter } from "../controls";
import { h, type View } from "../dom";
import { watch } from "../feed";
import { count, counted, memory, moment, UNKNOWN } from "../format";
import { conditionOf, CONDITIONS } from "../node_map";
import { confirm, perform } from "../overlays";
import { badge, clipped, type Column, empty, gauge, heading, loaded, muted, table } from "../parts";
import { here, href } from "../place";
import type { Visitor } from "../session";

interface Use {
  allocated: number;
  total: number;
}

interface ListedNode {
  name: string;
  condition: string;
  state: string;
  partitions: string;
  features: string;
  cpus: Use;
  memory_mib: Use;
  gpus: Use;
  reservation: string | null;
  reason: string | null;
  reason_user: string | null;
  reason_time: number | null;
}

interface NodeList {
  nodes: ListedNode[];
  /** By condition, whichever is asked for. */
  counts: Record<string, number>;
  matches: number;
  /** How many of them come before this page. */
  skipped: number;
  next: string | null;
}

function use({ allocated, total }: Use, tone: string, text = `${count(allocated)} / ${count(total)}`): View {
  return total === 0 ? muted(UNKNOWN) : gauge(text, { share: allocated / total, tone });
}

function memoryUse({ memory_mib: mib }: ListedNode): View {
  const [total = "", unit = ""] = memory(mib.total).split(" ");
  const allocated = (mib.allocated / mib.total) * Number(total.replaceAll(",", ""));
  return use(mib, "teal", `${allocated.toFixed(total.includes(".") ? 1 : 0)} / ${total} ${unit}`);
}

function note({ reason, reason_user: user, reason_time: time, reservation }: ListedNode): View {
  if (reason === null) return reservation && muted(`Reserved for ${reservation}`);
  const source = [user, time !== null && moment(time)].filter(Boolean).join(", ");
  return [clipped(reason), source && muted(` · ${source}`)];
}

function action({ name, condition }: ListedNode): View {
  const change = (body: object) => ask("POST", `${SLURM}/node/${encodeURIComponent(name)}`, { body });
  const resume = () => perform(change({ state: ["RESUME"] }), `Resumed ${name}.`);
  const drain = () =>
    confirm({
      title: `Drain ${name}?`,
      text: "Its jobs run on to their ends, and no more start there until it is resumed.",
      field: "Reason",
      verb: "Drain",
      refusal: "Leave it",
      act: (reason) => change({ state: ["DRAIN"], reason }),
      done: `Drained ${name}.`,
    });
  const [verb, onclick] = ["draining", "drained", "down"].includes(condition) ? ["Resume", resume] : ["Drain", drain];
  return condition !== "future" && h("button.small", { "aria-label": `${verb} ${name}`, onclick }, verb);
}

function condition(node: ListedNode): View {
  const { tone, label } = conditionOf(node.condition);
  return badge(tone, label, node.state);
}

const COLUMNS: Column<ListedNode>[] = [
  {
    title: "Node",
    width: "8rem",
    cell: ({ name }) =>
      h("a", { href: href("jobs", { state: "running", node: name }), title: `The jobs running on ${name}` }, name),
  },
  { title: "State", width: "8.5rem", cell: condition },
  { title: "Partitions", isMinor: true, width: "8rem", cell: (node) => clipped(node.partitions) },
  { title: "CPUs", width: "10.5rem", cell: (node) => use(node.cpus, "blue") },
  { title: "Memory", width: "13rem", cell: memoryUse },
  { title: "GPUs", width: "8.5rem", cell: (node) => use(node.gpus, "violet") },
  { title: "Features", isMinor: true, width: "7rem", cell: (node) => muted(clipped(node.features)) },
  { title: "Reason", cell: note },
];

function conditionChoices(counts: Record<string, number> = {}): Choices {
  const present = CONDITIONS.filter(({ name }) => Boolean(counts[name]) || name === here().query.condition);
  return [["", "All"], ...present.map(({ name, label }) => [name, [label, muted(count(counts[name] ?? 0))]] as const)];
}

export function nodesPage(visitor: Visitor): View {
  const { name, node, partition, condition, cursor } = here().query;
  const reading = watch<NodeList>(`${OURS}/nodes`, { name, node, partition, condition, cursor });
  const columns = [
    ...COLUMNS,
    visitor.is_administrator && { title: "Action", width: "6rem", isNumber: true, cell: action },
  ];
  const list = ({ nodes, matches, skipped, next }: NodeList) => {
    const isPart = nodes.length > 0 && nodes.length < matches;
    const range = isPart ? `${count(skipped + 1)} to ${count(skipped + nodes.length)} of ` : "";
    return h(
      "section.card",
      nodes.length > 0
        ? table("Nodes", columns, nodes, (each) => each.name)
        : empty(
            matches > 0 ? "No more nodes match" : "No node matches",
            h("a", { href: href("nodes") }, "Clear the filters"),
          ),
      (nodes.length > 0 || cursor !== undefined) && pager(range + counted(matches, "node"), next, reading.isOutdated),
    );
  };
  return [
    heading("Nodes", segments("condition", "State", conditionChoices(reading.data?.counts))),
    h("div.filters", textFilter("name", "Part of a name"), textFilter("node", "Node or host list"), partitionFilter()),
    loaded(reading, list),
  ];
}
