// One story, in order: each step starts where the last one ended.

import assert from "node:assert/strict";
import { readFileSync, writeFileSync } from "node:fs";

import type { Browser, Page } from "playwright-core";

import {
  complaints,
  eventually,
  excuse,
  goTo,
  hasFocus,
  launch,
  open,
  run,
  runAs,
  see,
  submit,
  U1,
  U2,
  WORK,
} from "./browser";

const MARKUP = "<img src=x onerror=alert(1)><b>bold</b>";

const field = (job: string, code: string) => run("squeue", "-h", "-j", job, "-o", code);
const recordedState = (job: string) => run("sacct", "-nPX", "-j", job, "-o", "State").split(" ")[0];
const button = (page: Page, name: string) => page.getByRole("button", { name, exact: true });
const link = (page: Page, name: string) => page.getByRole("main").getByRole("link", { name, exact: true });
const row = (page: Page, name: string) => page.getByRole("row").filter({ has: page.getByText(name, { exact: true }) });

async function aLinkWorksOnce(browser: Browser): Promise<Page> {
  const address = runAs(U1, "allot", "web");
  const page = await open(browser, address);
  await see(page.getByRole("heading", { name: "Overview" }));
  await see(page.getByRole("banner").getByText(U1));
  assert.doesNotMatch(page.url(), /signin/);

  const second = await open(browser, address);
  await see(second.getByText("That link has been used"));
  await excuse(/401/);
  await second.close();
  return page;
}

async function aJobAppearsWaitsAndIsCancelled(page: Page): Promise<string> {
  await goTo(page, "Jobs");
  await see(page.getByText("The queue is empty"));
  const runner = submit(U2, "--job-name=runner", "-c2", "--licenses=cad:3", "--wrap", "sleep 1000");
  const waiter = submit(U1, "--job-name=waiter", "--wrap", "true");
  await see(row(page, "waiter").filter({ hasText: /Pending.*Resources/ }));
  await link(page, waiter).click();
  await see(page.getByText(`Job ${waiter} waits for resources`));
  await see(page.getByText(`held by job ${runner}`));

  await button(page, "Hold").click();
  await see(button(page, "Release"));
  assert.equal(field(waiter, "%r"), "JobHeldUser");
  await button(page, "Release").click();
  await eventually("Resources", () => field(waiter, "%r"));

  await button(page, "Cancel…").click();
  await button(page, "Cancel job").click();
  await see(page.getByText(`was cancelled by ${U1}`));
  assert.equal(recordedState(waiter), "CANCELLED");
  return runner;
}

async function nobodyCancelsAnothersJob(page: Page, job: string): Promise<void> {
  await goTo(page, "Jobs");
  await link(page, job).click();
  await button(page, "Cancel…").click();
  await button(page, "Cancel job").click();
  await see(
    page
      .getByRole("dialog")
      .getByRole("alert")
      .filter({ hasText: /denied/i }),
  );
  await excuse(/403/);
  await button(page, "Keep it").click();
  assert.equal(field(job, "%T"), "RUNNING");
}

async function markupStaysText(page: Page): Promise<void> {
  const job = submit(U1, `--job-name=${MARKUP}`, `--comment=${MARKUP}`, "-c2", "--wrap", "true");
  const staysText = async () => {
    await see(page.getByRole("main").getByText(MARKUP));
    assert.equal(await page.locator("main img").count(), 0);
    assert.equal(await page.getByText("bold", { exact: true }).count(), 0);
  };
  for (const title of ["Plan", "Jobs"]) {
    await goTo(page, title);
    await staysText();
  }
  await link(page, job).click();
  await see(page.getByRole("region", { name: "Details" }).getByText(MARKUP));
  await staysText();
}

async function anEndedJobComesFromHistory(page: Page): Promise<void> {
  const job = submit(U1, "--job-name=brief", "--partition=spare", "--wrap", "exit 3");
  await eventually(false, () => run("squeue", "-h", "-t", "all", "-o", "%j").includes("brief"));
  await goTo(page, "Jobs");
  await page.getByLabel("Go to a job").fill(job);
  await page.keyboard.press("Enter");
  await see(page.getByText("with exit code 3"));
  await see(page.getByRole("region", { name: "History" }).getByText("Started on n2"));
  await see(page.getByRole("region", { name: "Efficiency" }).getByText("Peak memory"));
  await page.goto(page.url().replace(/\d+$/, "99999"));
  await see(page.getByText("Not found"));
  await excuse(/404/);
}

async function theKeyboardIsEnough(page: Page): Promise<void> {
  const held = submit(U1, "--job-name=first", "--hold", "--wrap", "true");
  await page.keyboard.press("2");
  await see(link(page, held));
  await page.keyboard.press("j");
  assert(await hasFocus(link(page, held)));
  const newer = submit(U1, "--job-name=second", "--hold", "--wrap", "true");
  await see(link(page, newer));
  assert(await hasFocus(link(page, held)), "a new row took the focus");

  await page.keyboard.press("/");
  await page.keyboard.type("second");
  await link(page, held).waitFor({ state: "detached" });
  assert(await hasFocus(page.getByLabel("Whole name")));
  for (const key of ["Escape", "j", "Enter"]) await page.keyboard.press(key);
  await see(button(page, "Release"));
  for (const key of ["Tab", "Tab", "Tab", "Enter", "Tab", "Enter"]) await page.keyboard.press(key);
  await eventually("CANCELLED", () => recordedState(newer));
  await page.getByRole("dialog").waitFor({ state: "detached" });

  await page.keyboard.press("1");
  await page.getByRole("application").focus();
  for (const key of ["ArrowRight", "Enter"]) await page.keyboard.press(key);
  await see(page.getByText("1 node", { exact: true }));
  await see(link(page, "n2"));
  assert.equal(await page.getByRole("button", { name: /^Drain/ }).count(), 0);
}

async function theListIsPagedAndFiltered(page: Page): Promise<void> {
  const jobs = Array.from({ length: 52 }, () => run("sbatch", "--parsable", "--hold", "-Jmany", "--wrap", "true"));
  await goTo(page, "Jobs");
  await page.getByLabel("User").fill("root");
  await see(page.getByText("50 jobs, newest first"));
  await eventually(true, () => page.url().includes("user=root"));
  await button(page, "Older").click();
  await see(page.getByText("2 jobs, newest first"));
  assert.deepEqual(await page.locator("tbody a").allTextContents(), jobs.slice(0, 2).reverse());
  await button(page, "Running").click();
  await see(page.getByText("No job matches"));
  await button(page, "Mine").click();
  await page.getByLabel("User").fill(U2);
  await see(row(page, "runner"));
}

async function anAdministratorDrainsAndResumes(page: Page): Promise<void> {
  const node = () => run("sinfo", "-h", "-n", "n2", "-p", "spare", "-o", "%T %E");
  await goTo(page, "Nodes");
  await button(page, "Drain n2").click();
  await page.getByLabel("Reason").fill(MARKUP);
  await page.keyboard.press("Enter");
  await see(row(page, "n2").filter({ hasText: "Drained" }).getByText(MARKUP));
  assert.equal(node(), `drained ${MARKUP}`);
  await button(page, "Resume n2").click();
  await see(row(page, "n2").filter({ hasText: "Idle" }));
  assert.equal(node(), "idle none");
}

async function everyPageHasItsFigures(page: Page, runner: string): Promise<void> {
  run(
    "scontrol",
    "create",
    "reservation",
    "ReservationName=course",
    "Nodes=n2",
    "Users=root",
    "StartTime=now+3600",
    "Duration=30",
  );
  await goTo(page, "Overview");
  await see(page.getByText("2 of 4", { exact: true }));
  await see(page.getByRole("region", { name: "Why jobs wait" }).getByText("JobHeldUser"));
  await goTo(page, "Plan");
  await see(page.locator(".stay.started", { hasText: runner }));
  await see(page.locator(".stay.planned", { hasText: "onerror" }));
  await see(page.locator(".stay.reservation", { hasText: "course" }));
  await goTo(page, "Fair share");
  await see(row(page, U1));
  await button(page, "physics").click();
  await row(page, U1).waitFor({ state: "detached" });
  await goTo(page, "Licences");
  await see(row(page, "cad"));
  assert.deepEqual((await row(page, "cad").getByRole("cell").allTextContents()).slice(2, 7), ["3", "0", "–", "1", "4"]);
  await goTo(page, "Useful work");
  await see(row(page, "physics"));
  const [download] = await Promise.all([page.waitForEvent("download"), button(page, "Save as CSV").click()]);
  assert.match(readFileSync(await download.path(), "utf8"), /physics/);

  const background = () => page.evaluate(() => getComputedStyle(document.documentElement).backgroundColor);
  const light = await background();
  await button(page, "Dark").click();
  assert.notEqual(await background(), light);
}

async function itOutlivesTheController(page: Page): Promise<void> {
  await goTo(page, "Jobs");
  await see(row(page, "many"));
  writeFileSync(`${WORK}/etc/allot.conf`, `HttpListen=${new URL(page.url()).host}\n`);
  process.kill(Number(readFileSync(`${WORK}/cluster/run/controller.pid`, "utf8")), "SIGKILL");
  await see(page.getByRole("alert").filter({ hasText: "not answering" }));
  await see(row(page, "many"));
  run("allot", "up", "--dir", `${WORK}/cluster`);
  await see(link(page, submit(U1, "--hold", "--wrap", "true")));
  await see(page.getByText("Live", { exact: true }));
  await excuse(/net::ERR_|503/);
}

async function anActionSaysWhatItReaches(page: Page): Promise<void> {
  const show = (id: string) => page.goto(new URL(`/#/jobs/${id}`, page.url()).href);
  const array = submit(U1, "--array=1-4", "--hold", "--wrap", "true");
  await show(`${array}_[1-2]`);
  await see(page.getByRole("region", { name: "4 tasks" }));
  await see(button(page, "Release all"));
  const whole = submit(U1, "--hold", "--wrap", "true", ":", "--partition=spare", "--time=30");
  await show(whole);
  await see(page.getByRole("region", { name: "2 components" }));
  await button(page, "Cancel all…").click();
  await see(page.getByText("All 2 of its components are cancelled."));
  await button(page, "Keep it").click();
  run("scancel", array, whole);
}

async function anothersLinkAsksFirst(page: Page, address: string, answer: string, user: string): Promise<void> {
  await page.goto(address);
  const [revocation] = await Promise.all([
    page.waitForResponse((response) => response.request().method() === "DELETE"),
    button(page, `${answer} ${user}`).click(),
  ]);
  assert(revocation.ok());
  await see(page.getByRole("banner").getByText(user));
}

async function signingOutEndsTheSession(page: Page): Promise<void> {
  const token = await page.evaluate(() => localStorage.getItem("allot.token") ?? "");
  await button(page, "Sign out").click();
  await see(page.getByText("You have signed out."));
  await page.evaluate((old) => localStorage.setItem("allot.token", old), token);
  await page.reload();
  await see(page.getByText("Your session has ended."));
  await excuse(/401/);
}

async function main(): Promise<void> {
  const browser = await launch();
  try {
    const user = await aLinkWorksOnce(browser);
    const runner = await aJobAppearsWaitsAndIsCancelled(user);
    await nobodyCancelsAnothersJob(user, runner);
    await markupStaysText(user);
    await anEndedJobComesFromHistory(user);
    await theKeyboardIsEnough(user);
    await theListIsPagedAndFiltered(user);
    await anActionSaysWhatItReaches(user);
    await anothersLinkAsksFirst(user, runAs(U2, "allot", "web"), "Stay as", U1);
    await anothersLinkAsksFirst(user, runAs(U2, "allot", "web"), "Switch to", U2);
    await signingOutEndsTheSession(user);
    const root = await open(browser, run("allot", "web"));
    await anAdministratorDrainsAndResumes(root);
    await everyPageHasItsFigures(root, runner);
    await itOutlivesTheController(root);
    assert.deepEqual(complaints, []);
    console.log("The dashboard did all that was asked of it.");
  } finally {
    if (complaints.length > 0) console.error(complaints);
    await browser.close();
  }
}

void main();
