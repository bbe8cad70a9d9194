// Filters and paging. Each keeps its value in the address, under `name`.

import { SLURM } from "./api";
import { h, type View } from "./dom";
import { watch } from "./feed";
import { here, refine, trail } from "./place";

const TYPING_PAUSE_MS = 350;
const PARTITIONS_PERIOD_MS = 300_000;

export type Choices = readonly [Choice, ...Choice[]];
type Choice = readonly [value: string, label: View, isDefault?: boolean];

/** The default is the first, unless another is marked. */
export function chosen(name: string, choices: Choices): string {
  const given = here().query[name];
  return (choices.find(([value]) => value === given) ?? choices.find(([, , isDefault]) => isDefault) ?? choices[0])[0];
}

export function segments(name: string, label: string, choices: Choices): View {
  const current = chosen(name, choices);
  const segment = ([value, text]: Choice) =>
    h(
      "button",
      { key: value, "aria-pressed": String(value === current), onclick: () => refine({ [name]: value }) },
      text,
    );
  return h("div.segments", { role: "group", "aria-label": label }, choices.map(segment));
}

const pauses = new WeakMap<HTMLInputElement, number>();

export function textFilter(name: string, label: string): View {
  const { page, item } = here();
  // A browser also reports a change as it removes the field, when the address is already another page's.
  const onchange = ({ target }: { target: HTMLInputElement }) => {
    if (target.isConnected && here().page === page && here().item === item) refine({ [name]: target.value.trim() });
  };
  const oninput = ({ target }: { target: HTMLInputElement }) => {
    const apply = () => onchange({ target });
    clearTimeout(pauses.get(target));
    pauses.set(target, window.setTimeout(apply, TYPING_PAUSE_MS));
  };
  const value = here().query[name] ?? "";
  return h("input", {
    type: "search",
    "aria-label": label,
    placeholder: label,
    spellcheck: "false",
    value,
    oninput,
    onchange,
  });
}

/** Nothing, if PrivateData keeps the partitions from this user. */
export function partitionFilter(): View {
  const { data, failure } = watch<{ partitions: { name: string }[] }>(`${SLURM}/partitions`, {}, PARTITIONS_PERIOD_MS);
  const value = here().query.partition ?? "";
  if (failure && !failure.isAway && !value) return null;
  const names = new Set(["", ...(data?.partitions.map(({ name }) => name) ?? []), value]);
  const onchange = ({ target }: { target: HTMLSelectElement }) => refine({ partition: target.value });
  const options = [...names].map((name) => h("option", { key: name, value: name }, name || "All partitions"));
  return h("select", { "aria-label": "Partition", value, onchange }, options);
}

/** While `isOutdated`, `next` follows another page than the one in the address. */
export function pager(
  summary: View,
  next: string | null,
  isOutdated: boolean,
  [backward, forward] = ["Previous", "Next"],
): View {
  const cursor = here().query.cursor ?? "";
  const earlier = trail();
  // One that is really disabled would lose the focus.
  const button = (label: string, isOpen: boolean, go: () => void) =>
    h("button", { "aria-disabled": String(!isOpen), onclick: isOpen && go }, label);
  return h(
    "footer.pager",
    h("span.muted", summary),
    (cursor !== "" || next !== null) && [
      button("First", cursor !== "", () => refine({})),
      button(backward, earlier.length > 0, () => refine({ cursor: earlier.at(-1) }, earlier.slice(0, -1))),
      button(forward, next !== null && !isOutdated, () => refine({ cursor: next ?? "" }, [...earlier, cursor])),
    ],
  );
}
