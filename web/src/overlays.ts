// What appears over the page: a dialog, a notice, a tooltip.

import { Failure } from "./api";
import { element, h, patch, type View } from "./dom";
import { refresh } from "./feed";

const NOTICE_MS = 6000;

const notice = element("div", "notice");
const tooltip = element("div", "tooltip");
notice.setAttribute("role", "status");
tooltip.hidden = true;
document.body.append(notice, tooltip);
let noticeTimer: number | undefined;

function tell(text: string, isBad: boolean): void {
  notice.textContent = text;
  notice.classList.toggle("bad", isBad);
  clearTimeout(noticeTimer);
  noticeTimer = window.setTimeout(() => (notice.textContent = ""), NOTICE_MS);
}

function explain(error: unknown): string {
  const failure = Failure.of(error);
  return failure.status === 0
    ? "The controller did not answer, so this may or may not have been done."
    : failure.message;
}

/** Does something without asking, and says how it went. */
export function perform(work: Promise<unknown>, done: string): void {
  void work
    .then(
      () => tell(done, false),
      (error: unknown) => tell(explain(error), true),
    )
    .finally(refresh);
}

export function openDialog(label: string): HTMLDialogElement {
  const dialog = element("dialog", "");
  dialog.setAttribute("aria-label", label);
  dialog.addEventListener("close", () => dialog.remove());
  document.body.append(dialog);
  return dialog;
}

interface Question {
  title: string;
  text: View;
  /** The label of a line that must be filled in. */
  field?: string;
  verb: string;
  refusal: string;
  act: (filledIn: string) => Promise<unknown>;
  done: string;
}

/** Asks first. If the controller refuses, the dialog stays and says why. */
export function confirm(question: Question): void {
  const dialog = openDialog(question.title);
  let isWorking = false;
  const onsubmit = (event: Event) => {
    event.preventDefault();
    if (isWorking) return;
    isWorking = true;
    draw();
    void question.act(dialog.querySelector("input")?.value.trim() ?? "").then(
      () => {
        dialog.close();
        tell(question.done, false);
        refresh();
      },
      (error: unknown) => {
        isWorking = false;
        if (dialog.open) draw(explain(error));
        else tell(explain(error), true);
      },
    );
  };
  const draw = (complaint?: string) => {
    const form = h(
      "form",
      { onsubmit },
      h("h2", question.title),
      h("p", question.text),
      question.field && h("label", question.field, h("input", { required: true, pattern: ".*\\S.*", maxlength: 200 })),
      complaint && h("p.complaint", { role: "alert" }, complaint),
      h(
        "div.controls",
        h("button", { type: "button", onclick: () => dialog.close() }, question.refusal),
        h("button.danger.solid", { "aria-disabled": String(isWorking) }, question.verb),
      ),
    );
    patch(dialog, form);
  };
  draw();
  dialog.showModal();
}

/** Beside a point of the window, and within it. */
export function showTooltip(x: number, y: number, view: View): void {
  const gap = 14;
  patch(tooltip, view);
  tooltip.hidden = false;
  const { offsetWidth: width, offsetHeight: height } = tooltip;
  tooltip.style.left = `${x + 2 * gap + width > innerWidth ? x - gap - width : x + gap}px`;
  tooltip.style.top = `${y + 2 * gap + height > innerHeight ? y - gap - height : y + gap}px`;
}

export function hideTooltip(): void {
  tooltip.hidden = true;
}
