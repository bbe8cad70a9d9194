// What a job used of what it held, as seff tells it.

import { OURS } from "../api";
import { h, type View } from "../dom";
import { SELDOM_MS, watch } from "../feed";
import { amount, duration, memory, percent } from "../format";
import { loaded, meter, muted } from "../parts";
import type { Job } from "./jobs";

type Measures<Name extends string> = Record<Name | "efficiency", number | null>;

interface Efficiency {
  time: Measures<"elapsed_seconds" | "limit_seconds">;
  cpu: Measures<"held_seconds" | "used_seconds">;
  memory: Measures<"held_bytes" | "peak_bytes">;
  gpu: Measures<"held_seconds" | "used_seconds"> | null;
  energy_joules: number | null;
  fit: { options: string; notes: string[] } | null;
}

const bytes = (value: number) => memory(value / 2 ** 20);

function measure(label: string, used: number | null, held: number | null, write: (value: number) => string): View {
  const share = used !== null && held ? used / held : null;
  const text = used === null ? "Not measured" : `${write(used)}${held === null ? "" : ` of ${write(held)}`}`;
  return h("li", h("span", label), meter({ share: share ?? 0, tone: "teal" }), h("b", percent(share)), muted(text));
}

function measured(data: Efficiency): View {
  const { time, cpu, gpu, fit, energy_joules: joules } = data;
  return h(
    "div.body.why",
    h(
      "ul.bars.annotated",
      measure("CPU time", cpu.used_seconds, cpu.held_seconds, duration),
      measure("Peak memory", data.memory.peak_bytes, data.memory.held_bytes, bytes),
      gpu && measure("GPU time", gpu.used_seconds, gpu.held_seconds, duration),
      measure("Time limit", time.elapsed_seconds, time.limit_seconds, duration),
    ),
    joules !== null && h("p", `It drew ${amount(joules / 3600)} Wh.`),
    fit?.options && [h("p", "This request would have fitted:"), h("pre", fit.options)],
    fit?.notes.map((note) => h("p.muted", note)),
  );
}

export function efficiency(job: Job, hasEnded: boolean): View {
  if (hasEnded) {
    return loaded(watch<Efficiency>(`${OURS}/jobs/${encodeURIComponent(job.id)}/efficiency`, {}, SELDOM_MS), measured);
  }
  return h(
    "div.body.why",
    h("ul.bars.annotated", measure("Time limit", job.elapsed, job.limit, duration)),
    h("p.muted", "Its use of CPUs, memory and GPUs is shown once it has ended."),
  );
}
