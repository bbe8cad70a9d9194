import { h, patch } from "./dom";
import { openDialog } from "./overlays";
import { switchTheme } from "./theme";

function all(selector: string): HTMLElement[] {
  return [...document.querySelectorAll<HTMLElement>(selector)];
}

/** The first link or button of each row that has one. */
function rowTargets(): HTMLElement[] {
  return all("main tbody tr").flatMap((row) => row.querySelector<HTMLElement>("a, button") ?? []);
}

function focusedRow(): number {
  return rowTargets().findIndex((target) => target.closest("tr")?.contains(document.activeElement));
}

function moveByRow(step: number): void {
  rowTargets()[Math.max(focusedRow() + step, 0)]?.focus();
}

/** If `change` takes away the row that has the focus, that goes to the row which takes its place. */
export function keepingFocus(change: () => void): void {
  const focused = document.activeElement;
  const row = focusedRow();
  change();
  if (!(focused instanceof HTMLElement) || focused === document.body || document.activeElement !== document.body)
    return;
  const targets = row < 0 ? [] : rowTargets();
  const heir = focused.isConnected ? focused : (targets[row] ?? targets.at(-1) ?? all("main")[0]);
  heir?.focus({ preventScroll: true });
}

const SHORTCUTS: { keys: string; shown?: string; help: string; act: (key: string) => void }[] = [
  { keys: "1234567", shown: "1 – 7", help: "Go to a page", act: (key) => all("nav a")[Number(key) - 1]?.click() },
  { keys: "/", help: "Go to the first filter", act: () => all("main input")[0]?.focus() },
  { keys: "j", help: "Next row", act: () => moveByRow(1) },
  { keys: "k", help: "Previous row", act: () => moveByRow(-1) },
  { keys: "t", help: "Switch between light and dark", act: switchTheme },
  { keys: "?", help: "Show these keys", act: showShortcuts },
];

export function showShortcuts(): void {
  const dialog = openDialog("Keys");
  const rows = SHORTCUTS.map(({ keys, shown, help }) => [h("dt", h("kbd", shown ?? keys)), h("dd", help)]);
  const close = h("button", { onclick: () => dialog.close() }, "Close");
  patch(dialog, [h("h2", "Keys"), h("dl.facts", rows), h("div.controls", close)]);
  dialog.showModal();
}

export function beginShortcuts(): void {
  addEventListener("keydown", (event) => {
    const { key, target } = event;
    if (event.ctrlKey || event.metaKey || event.altKey || !(target instanceof HTMLElement)) return;
    if (target.closest("dialog")) return;
    if (target.matches("input, select")) {
      if (key !== "Escape") return;
      event.preventDefault(); // Which would empty a filter.
      all("main")[0]?.focus({ preventScroll: true });
    } else if (key.length === 1) {
      const shortcut = SHORTCUTS.find(({ keys }) => keys.includes(key));
      if (shortcut) event.preventDefault();
      shortcut?.act(key);
    }
  });
}
