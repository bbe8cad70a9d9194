import { ask, Failure, OURS, SLURM } from "../api";
import { h, type View } from "../dom";
import { OFTEN_MS, SELDOM_MS, watch } from "../feed";
import { count, counted, duration, memory, moment, stateName } from "../format";
import { confirm, perform } from "../overlays";
import { card, heading, jobBadge, jobTone, loaded, meter, muted, swatch } from "../parts";
import { href, jobHref } from "../place";
import type { Visitor } from "../session";
import { efficiency } from "./efficiency";
import type { Job } from "./jobs";

interface Attempt {
  number: number;
  state: string;
  waits: { cause: string; ms: number }[];
  started: number | null;
  nodes: string | null;
  ended: number | null;
}

type Detail = "qos" | "licenses" | "features" | "reservation" | "dependency" | "comment" | "exit_code";
type Path = "command" | "folder" | "output";

/** For a whole array or heterogeneous job, one of its tasks or components stands for it. */
interface WholeJob extends Job {
  utc_offset: number;
  why: string;
  commands: string[];
  warning: string | null;
  array: { tasks: number; waiting: number; running: number } | null;
  components: number | null;
  attempts: Attempt[];
  details: Record<Detail | Path, string | null> & { priority: number | null };
}

const SHORTEST_WAIT_SHOWN_MS = 500;
const MOST_TASKS_POLLED_OFTEN = 1000;
const MOST_NODES_IN_A_FILTER = 1000;

const isActive = ({ state }: Job) => ["PENDING", "RUNNING", "SUSPENDED"].includes(state);

/** The controller looks at every task of an array to answer for it. */
function periodOf(job: WholeJob): number {
  if (job.array && job.array.tasks > MOST_TASKS_POLLED_OFTEN) return SELDOM_MS;
  return isActive(job) || job.state === "COMPLETING" || job.array?.running ? OFTEN_MS : SELDOM_MS;
}

/** Slurm's routes report some tasks' failures, or that the job had already ended, within a success. */
async function change(method: string, id: string, body?: object): Promise<void> {
  interface Outcomes {
    status?: { error: { code: number; message: string } }[];
    results?: { error_code: number; why: string }[];
    warnings?: { description: string }[];
  }
  const { status, results, warnings } = await ask<Outcomes>(method, `${SLURM}/job/${encodeURIComponent(id)}`, { body });
  const complaint =
    status?.find(({ error }) => error.code !== 0)?.error.message ??
    results?.find((each) => each.error_code !== 0)?.why ??
    warnings?.[0]?.description;
  if (complaint !== undefined) throw new Failure(complaint, 200);
}

// They are offered to all, since an account's coordinator may use them too. The controller decides.
function actions(id: string, job: WholeJob, visitor: Visitor): View {
  const noun = job.array ? "array" : "job";
  const reach = job.array || job.components !== null ? " all" : "";
  const cancel = () =>
    confirm({
      title: `Cancel ${noun} ${id}?`,
      text: [
        job.user !== visitor.user && `It belongs to ${job.user}. `,
        job.array && "Every task that has not ended is cancelled. ",
        job.components !== null && `All ${job.components} of its components are cancelled. `,
        "This cannot be undone.",
      ],
      verb: `Cancel ${noun}`,
      refusal: "Keep it",
      act: () => change("DELETE", id),
      done: `Cancelled ${noun} ${id}.`,
    });
  const hold = () =>
    perform(change("POST", id, { hold: !job.is_held }), `${job.is_held ? "Released" : "Held"} ${noun} ${id}.`);
  return [
    job.state === "PENDING" && h("button", { onclick: hold }, job.is_held ? "Release" : "Hold", reach),
    (isActive(job) || Boolean(job.array?.running)) && h("button.danger", { onclick: cancel }, `Cancel${reach}…`),
  ];
}

function withJobLinks(text: string): View {
  const parts = text.split(/(?<=\bjobs? (?:[\d_+]+(?:,| and) )*)(\d+(?:[_+]\d+)?)\b(?! more)/);
  return parts.map((part, place) => (place % 2 === 0 ? part : h("a", { href: jobHref(part) }, part)));
}

/** `allot why` writes sentences, and under some of them indented rows of one or two cells. */
function explanation(job: WholeJob): View {
  const blocks = job.why.trimEnd().split(/\n(?! )/);
  const row = (line: string) => {
    const [, left = "", right] = /^ *(.*?)(?: {2,}(.*))?$/s.exec(line) ?? [];
    return [h("dt", { class: !right && "alone" }, withJobLinks(left)), right && h("dd", withJobLinks(right))];
  };
  const block = (text: string) => {
    const [sentence = "", ...rows] = text.split("\n");
    return [h("p", withJobLinks(sentence)), rows.length > 0 && h("dl.findings", rows.map(row))];
  };
  return h("div.body.why", blocks.map(block), job.commands.length > 0 && h("pre", job.commands.join("\n")));
}

function history(job: WholeJob): View {
  const event = (tone: string, time: number | null, ...text: View[]) =>
    h("li", h("time", time !== null && moment(time, true)), swatch(tone), h("span", text));
  const events = ({ number, state, waits, started, nodes, ended }: Attempt) => [
    waits
      .filter(({ ms }) => ms >= SHORTEST_WAIT_SHOWN_MS)
      .map(({ cause, ms }) => event("amber", null, "Waited ", h("b", duration(ms / 1000)), " ", cause)),
    started !== null &&
      event("blue", started, number > 1 ? `Attempt ${number} started on ` : "Started on ", h("b", nodes)),
    ended !== null &&
      event(jobTone(state), ended, stateName(state), started !== null && ` after ${duration(ended - started)}`),
  ];
  return h(
    "div.body",
    h("ol.history", event("grey", job.submitted, `Submitted by ${job.user}`), job.attempts.map(events)),
    job.warning && h("p.complaint", job.warning),
  );
}

function facts(job: WholeJob): View {
  const { details, elapsed, limit } = job;
  const jobsOf = (name: string, value: string | null) =>
    value && h("a", { href: href("jobs", { [name]: value }) }, value);
  const code = (text: string | null) => text && h("code", text);
  const size = [counted(job.node_count, "node"), counted(job.cpus, "CPU"), memory(job.memory_mib)];
  const rows: [string, View][] = [
    ["User", jobsOf("user", job.user)],
    ["Account", jobsOf("account", job.account)],
    ["Partition", job.partition],
    ["QOS", details.qos],
    ["Priority", details.priority !== null && count(details.priority)],
    [elapsed === null ? "Asks for" : "Size", [...size, ...(job.gpus > 0 ? [counted(job.gpus, "GPU")] : [])].join(", ")],
    [
      "Nodes",
      job.nodes && job.node_count <= MOST_NODES_IN_A_FILTER
        ? h("a", { href: href("nodes", { node: job.nodes }) }, job.nodes)
        : job.nodes,
    ],
    ["Ran for", elapsed !== null && duration(elapsed)],
    ["Time limit", limit === null ? "None" : duration(limit)],
    ["Licences", details.licenses],
    ["Features", details.features],
    ["Reservation", details.reservation],
    ["Dependency", details.dependency],
    ["Exit code", details.exit_code],
    ["Comment", details.comment],
    ["Command", code(details.command)],
    ["Folder", code(details.folder)],
    ["Output", code(details.output)],
  ];
  return h(
    "dl.facts.body",
    rows.map(([label, value]) => Boolean(value) && [h("dt", label), h("dd", value)]),
  );
}

function progress({ array, label }: WholeJob): View {
  if (!array) return null;
  const { tasks, running, waiting } = array;
  const stages = [
    { tasks: tasks - running - waiting, name: "ended", tone: "grey" },
    { tasks: running, name: "running", tone: "blue" },
    { tasks: waiting, name: "waiting", tone: "amber" },
  ];
  return card(
    counted(tasks, "task"),
    muted(stages.map((stage) => `${count(stage.tasks)} ${stage.name}`).join(" · ")),
    h(
      "div.body",
      meter(...stages.map((stage) => ({ share: stage.tasks / tasks, tone: stage.tone }))),
      h("p.muted", "The rest of this page is about task ", h("a", { href: jobHref(label) }, label), "."),
    ),
  );
}

function componentNote({ components, label }: WholeJob): View {
  if (components === null) return null;
  const link = h("a", { href: jobHref(label) }, label);
  return card(
    counted(components, "component"),
    null,
    h("div.body", h("p.muted", "The rest of this page is about component ", link, ".")),
  );
}

function zoneNote({ utc_offset: offset }: WholeJob): View {
  if (offset === -60 * new Date().getTimezoneOffset()) return null;
  return muted(`In the controller's time, UTC${offset < 0 ? "−" : "+"}${Math.abs(offset) / 3600}`);
}

export function jobPage(address: string, visitor: Visitor): View {
  const id = address.replace(/_(?!\d+$).*/, ""); // A range of tasks opens its array, as in the list.
  const reading = watch<WholeJob>(`${OURS}/jobs/${encodeURIComponent(id)}`, {}, periodOf);
  const job = reading.data;
  const title = [h("a.muted", { href: href("jobs") }, "Jobs"), muted("/"), id, job && h("span.name", job.name)];
  const body = (data: WholeJob) => [
    progress(data),
    componentNote(data),
    h(
      "div.columns.lopsided",
      h(
        "div.stack",
        card(data.state === "PENDING" ? "Why it waits" : "What happened", zoneNote(data), explanation(data)),
        data.elapsed !== null &&
          card("Efficiency", null, efficiency(data, !isActive(data) && data.state !== "COMPLETING")),
        card("History", null, history(data)),
      ),
      card("Details", null, facts(data)),
    ),
  ];
  return [heading([title, job && jobBadge(job.state)], job && actions(id, job, visitor)), loaded(reading, body)];
}
