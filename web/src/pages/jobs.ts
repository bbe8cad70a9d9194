import { OURS } from "../api";
import { type Choices, chosen, pager, partitionFilter, segments, textFilter } from "../controls";
import { h, type View } from "../dom";
import { watch } from "../feed";
import { count, counted, memory, moment, stopwatch, UNKNOWN } from "../format";
import { clipped, type Column, empty, heading, jobBadge, loaded, muted, orUnknown, table } from "../parts";
import { here, href, jobHref, refine } from "../place";
import type { Visitor } from "../session";

export interface Job {
  id: string;
  label: string;
  name: string;
  user: string;
  account: string | null;
  partition: string;
  state: string;
  is_held: boolean;
  reason: string;
  nodes: string | null;
  node_count: number;
  cpus: number;
  memory_mib: number;
  gpus: number;
  submitted: number;
  elapsed: number | null;
  limit: number | null;
}

interface JobList {
  jobs: Job[];
  is_partial: boolean;
  next: string | null;
}

const STATES: Choices = [
  ["", "All"],
  ["running", "Running"],
  ["pending", "Pending"],
  ["suspended", "Suspended"],
  ["completed", "Completed"],
  ["failed,timeout,node_fail,out_of_memory,boot_fail,deadline", "Failed"],
  ["cancelled,preempted", "Cancelled"],
];

function timeUsed({ elapsed, limit }: Job): View {
  return [
    elapsed === null ? muted(UNKNOWN) : stopwatch(elapsed),
    muted(" / ", limit === null ? "∞" : stopwatch(limit)),
  ];
}

function whereOrWhy({ state, nodes, reason }: Job): View {
  return state === "PENDING" ? muted(clipped(reason)) : orUnknown(nodes && clipped(nodes));
}

const COLUMNS: Column<Job>[] = [
  { title: "Job", width: "8.5rem", cell: (job) => h("a", { href: jobHref(job.id), title: job.label }, job.label) },
  { title: "Name", cell: (job) => clipped(job.name) },
  { title: "State", width: "8rem", cell: (job) => jobBadge(job.state) },
  { title: "Nodes or reason", cell: whereOrWhy },
  { title: "User", width: "6.5rem", cell: (job) => clipped(job.user) },
  { title: "Account", isMinor: true, width: "6.5rem", cell: (job) => orUnknown(job.account && clipped(job.account)) },
  { title: "Partition", width: "6rem", cell: (job) => clipped(job.partition) },
  { title: "CPUs", width: "4.5rem", isNumber: true, cell: (job) => count(job.cpus) },
  { title: "GPUs", width: "4rem", isNumber: true, cell: (job) => (job.gpus > 0 ? count(job.gpus) : muted("0")) },
  { title: "Memory", isMinor: true, width: "5.5rem", isNumber: true, cell: (job) => memory(job.memory_mib) },
  { title: "Time / limit", width: "10rem", isNumber: true, cell: timeUsed },
  { title: "Submitted", isMinor: true, width: "7rem", isNumber: true, cell: (job) => muted(moment(job.submitted)) },
];

function goToJob(): View {
  const onkeydown = ({ key, target }: { key: string; target: HTMLInputElement }) => {
    if (key === "Enter" && target.value.trim()) location.hash = jobHref(target.value.trim());
  };
  return h("input", { "aria-label": "Go to a job by its id", placeholder: "Go to job id ↵", onkeydown });
}

function nothingFound({ is_partial }: JobList, isFiltered: boolean): View {
  if (is_partial)
    return empty("None among these jobs", "The queue is long, so it is searched in parts. Older goes on.");
  if (isFiltered) return empty("No job matches", h("a", { href: href("jobs") }, "Clear the filters"));
  return empty("The queue is empty", "A job leaves it a few minutes after it ends, and can still be opened by its id.");
}

export function jobsPage(visitor: Visitor): View {
  const { name, user, account, partition, node, cursor } = here().query;
  const query = { state: chosen("state", STATES), name, user, account, partition, node, cursor };
  const reading = watch<JobList>(`${OURS}/jobs`, query);
  const isMine = user === visitor.user;
  const list = (data: JobList) =>
    h(
      "section.card",
      data.jobs.length > 0
        ? table("Jobs", COLUMNS, data.jobs, (job) => job.label)
        : nothingFound(data, Object.values(query).some(Boolean)),
      (data.jobs.length > 0 || data.next !== null || cursor !== undefined) &&
        pager(
          `${counted(data.jobs.length, "job")}, newest first${data.is_partial ? ". Older ones are yet to be searched." : ""}`,
          data.next,
          reading.isOutdated,
          ["Newer", "Older"],
        ),
    );
  return [
    heading("Jobs", segments("state", "State", STATES)),
    h(
      "div.filters",
      textFilter("name", "Whole name"),
      textFilter("user", "User"),
      textFilter("account", "Account"),
      textFilter("node", "Node"),
      partitionFilter(),
      h(
        "button",
        { "aria-pressed": String(isMine), onclick: () => refine({ user: isMine ? "" : visitor.user }) },
        "Mine",
      ),
      h("span.spacer"),
      goToJob(),
    ),
    loaded(reading, list),
  ];
}
