import { ask, Failure, OURS, send, TOKEN_KEY, tokenEvents } from "./api";
import { redraw } from "./redraw";

export interface Visitor {
  user: string;
  cluster: string;
  is_operator: boolean;
  is_administrator: boolean;
}

interface Grant {
  token: string;
  user: string;
}

type Session =
  | { state: "starting" }
  | { state: "away" }
  | { state: "out"; notice?: string }
  | { state: "choosing"; user: string; offer: Grant }
  | { state: "in"; visitor: Visitor };

const RETRY_MS = 3000;

export let session: Session = { state: "starting" };
let retry: number | undefined;

function become(next: Session): void {
  session = next;
  redraw();
}

function forget(notice?: string): void {
  localStorage.removeItem(TOKEN_KEY);
  become({ state: "out", notice });
}

/** Whose the stored token is, if it is still good. */
async function presentUser(): Promise<string | undefined> {
  if (localStorage.getItem(TOKEN_KEY) === null) return undefined;
  try {
    return (await ask<Visitor>("GET", `${OURS}/session`)).user;
  } catch (error) {
    if (Failure.of(error).isAway) throw error;
    return undefined;
  }
}

async function enter(code?: string): Promise<void> {
  clearTimeout(retry);
  try {
    if (code !== undefined) {
      const user = await presentUser();
      const offer = await ask<Grant>("POST", `${OURS}/session`, { token: code });
      if (user !== undefined && user !== offer.user) {
        become({ state: "choosing", user, offer }); // Anyone can send a link of their own.
        return;
      }
      localStorage.setItem(TOKEN_KEY, offer.token);
      code = undefined;
    }
    const hasToken = localStorage.getItem(TOKEN_KEY) !== null;
    become(hasToken ? { state: "in", visitor: await ask<Visitor>("GET", `${OURS}/session`) } : { state: "out" });
  } catch (error) {
    const failure = Failure.of(error);
    if (failure.isAway) {
      become({ state: "away" });
      retry = window.setTimeout(() => void enter(code), RETRY_MS);
    } else if (failure.status !== 401) {
      become({ state: "out", notice: failure.message });
    } else if (code !== undefined && localStorage.getItem(TOKEN_KEY) !== null) {
      await enter(); // Whoever opens their own link again stays signed in.
    } else if (code !== undefined) {
      become({ state: "out", notice: "That link has been used, or has expired." });
    }
  }
}

/** Keeps the stored session or the offered one, and signs the other out. */
export async function choose(offer: Grant, isTaken: boolean): Promise<void> {
  const unwanted = isTaken ? (localStorage.getItem(TOKEN_KEY) ?? "") : offer.token;
  if (isTaken) localStorage.setItem(TOKEN_KEY, offer.token);
  become({ state: "starting" });
  // If that fails, nobody holds the token, and it expires.
  await send("DELETE", `${OURS}/session`, { token: unwanted }).catch(() => undefined);
  await enter();
}

/** Takes a sign-in code out of the address, so that it reaches neither history nor a bookmark. */
function takeCode(): string | undefined {
  if (!location.hash.startsWith("#signin=")) return undefined;
  const code = /^#signin=([!-~]*)/.exec(location.hash)?.[1];
  history.replaceState(null, "", "/");
  return code;
}

export function beginSession(): void {
  const restart = (code?: string) => {
    become({ state: "starting" });
    void enter(code);
  };
  tokenEvents.addEventListener("refused", () => forget("Your session has ended."));
  addEventListener("storage", (event) => {
    if (event.key === TOKEN_KEY) restart();
  });
  addEventListener("hashchange", () => {
    const code = takeCode();
    if (code !== undefined) restart(code);
  });
  restart(takeCode());
}

export async function signOut(): Promise<void> {
  try {
    await send("DELETE", `${OURS}/session`);
    forget("You have signed out.");
  } catch {
    forget("This browser has forgotten your session, but the controller could not be told to revoke it.");
  }
}
