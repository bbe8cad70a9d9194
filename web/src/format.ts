// Times are seconds since the epoch, and are shown in the browser's zone.

export const UNKNOWN = "–";

const whole = new Intl.NumberFormat("en", { maximumFractionDigits: 0 });
const brief = new Intl.NumberFormat("en", { maximumSignificantDigits: 3 });
const day = new Intl.DateTimeFormat("en", { month: "short", day: "numeric" });
const minute = new Intl.DateTimeFormat("en", { timeStyle: "short", hourCycle: "h23" });
const second = new Intl.DateTimeFormat("en", { timeStyle: "medium", hourCycle: "h23" });

export function count(value: number): string {
  return whole.format(value);
}

/** Three digits, or all of a larger number's. */
export function amount(value: number): string {
  return value >= 100 ? whole.format(value) : brief.format(value);
}

export function counted(value: number, noun: string): string {
  return `${count(value)} ${noun}${value === 1 ? "" : "s"}`;
}

/** Only none is 0%, and only all is 100%. */
export function percent(share: number | null): string {
  if (share === null) return UNKNOWN;
  if (share > 0 && share < 0.005) return "<1%";
  if (share < 1 && share >= 0.995) return ">99%";
  return `${Math.round(share * 100)}%`;
}

export function memory(mib: number): string {
  const units = ["MiB", "GiB", "TiB", "PiB"];
  const power = Math.min(Math.floor(Math.log2(Math.max(mib, 1)) / 10), units.length - 1);
  return `${amount(mib / 1024 ** power)} ${units[power] ?? ""}`;
}

/** 45 s, 3 min 20 s, 2 h 5 min, 1 d 2 h. */
export function duration(seconds: number): string {
  if (seconds > 0 && seconds < 0.9995) return `${Math.round(seconds * 1000)} ms`;
  const total = Math.round(Math.max(seconds, 0));
  const parts = [
    [Math.floor(total / 86_400), "d"],
    [Math.floor(total / 3600) % 24, "h"],
    [Math.floor(total / 60) % 60, "min"],
    [total % 60, "s"],
  ] as const;
  const first = parts.findIndex(([value]) => value > 0);
  if (first < 0) return "0 s";
  const shown = parts.slice(first, first + 2).filter(([value]) => value > 0);
  return shown.map(([value, unit]) => `${value} ${unit}`).join(" ");
}

/** 5:07, 1:30:00 or 2-04:00:00, as squeue has it. */
export function stopwatch(seconds: number): string {
  const pad = (value: number) => String(Math.floor(value)).padStart(2, "0");
  const [hours, minutes] = [Math.floor(seconds / 3600), Math.floor(seconds / 60) % 60];
  if (hours === 0) return `${minutes}:${pad(seconds % 60)}`;
  const lead = hours < 24 ? hours : `${Math.floor(hours / 24)}-${pad(hours % 24)}`;
  return `${lead}:${pad(minutes)}:${pad(seconds % 60)}`;
}

export function date(time: number): string {
  return day.format(time * 1000);
}

export function timeOfDay(time: number, withSeconds = false): string {
  return (withSeconds ? second : minute).format(time * 1000);
}

/** With the date, unless it is today's. */
export function moment(time: number, withSeconds = false): string {
  const isToday = new Date(time * 1000).toDateString() === new Date().toDateString();
  return `${isToday ? "" : `${date(time)}, `}${timeOfDay(time, withSeconds)}`;
}

/** OUT_OF_MEMORY is "Out of memory". */
export function stateName(state: string): string {
  return state.charAt(0).toUpperCase() + state.slice(1).toLowerCase().replaceAll("_", " ");
}

export function resourceName(name: string): string {
  const known = new Map([
    ["cpu", "CPUs"],
    ["mem", "Memory"],
    ["gres/gpu", "GPUs"],
  ]);
  return known.get(name) ?? name.replace(/^gres\//, "");
}
