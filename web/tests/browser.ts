// What the browser's tests share. tests/system/dashboard.sh starts the cluster, and sets the environment.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { setTimeout as pause } from "node:timers/promises";

import { type Browser, chromium, type Locator, type Page } from "playwright-core";

const PATIENCE_MS = 60_000;

export const { U1 = "", U2 = "", WORK = "" } = process.env;

export function run(program: string, ...words: string[]): string {
  return execFileSync(program, words, { encoding: "utf8" }).trim();
}

export function runAs(user: string, ...command: string[]): string {
  return run("setpriv", `--reuid=${user}`, `--regid=${run("id", "-g", user)}`, "--init-groups", ...command);
}

export function submit(user: string, ...options: string[]): string {
  return runAs(user, "sbatch", "--parsable", "--time=30", ...options);
}

export async function eventually<T>(expected: T, read: () => T | Promise<T>): Promise<void> {
  const deadline = Date.now() + PATIENCE_MS;
  while ((await read()) !== expected && Date.now() < deadline) await pause(50);
  assert.equal(await read(), expected);
}

export const see = (locator: Locator) => locator.first().waitFor();
export const hasFocus = (locator: Locator) => locator.evaluate((element) => element === document.activeElement);

export function launch(): Promise<Browser> {
  return chromium.launch({ executablePath: process.env.CHROMIUM, args: ["--disable-gpu", "--disable-quic"] });
}

/** Errors, breaches of the content security policy and requests to other hosts, from every page. */
export const complaints: string[] = [];

/** Chromium logs each failed request, so a test that causes one takes it out. */
export async function excuse(pattern: RegExp): Promise<void> {
  await eventually(true, () => complaints.some((each) => pattern.test(each)));
  complaints.splice(0, Infinity, ...complaints.filter((each) => !pattern.test(each)));
}

/** In a profile of its own. */
export async function open(browser: Browser, address: string): Promise<Page> {
  const page = await browser.newPage({ viewport: { width: 1400, height: 900 } });
  page.setDefaultTimeout(PATIENCE_MS);
  page.on("pageerror", (error) => complaints.push(error.message));
  page.on("dialog", (dialog) => complaints.push(`a script opened a dialog: ${dialog.message()}`));
  page.on("console", (message) => {
    if (["error", "warning"].includes(message.type())) complaints.push(`${message.text()} ${message.location().url}`);
  });
  page.on("request", (request) => {
    if (new URL(request.url()).origin !== new URL(address).origin) complaints.push(`it asked for ${request.url()}`);
  });
  await page.addInitScript(() => {
    addEventListener("securitypolicyviolation", (event) => console.error(`it broke ${event.violatedDirective}`));
  });
  await page.goto(address);
  return page;
}

export async function goTo(page: Page, title: string): Promise<void> {
  await page.getByRole("navigation").getByRole("link", { name: title }).click();
  await see(page.getByRole("heading", { name: title, level: 1 }));
}
