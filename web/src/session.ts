import { ask, Failure, OURS, send, TOKEN_KEY, tokenEvents } from "./api";
import { redraw } from "./redraw";

export interface Visitor {
  user: string;
  cluster: string;
  is_operator: boolean;
  is_administrator: boolean;
}

type Session =
  { state: "starting" } | { state: "away" } | { state: "out"; notice?: string } | { state: "in"; visitor: Visitor };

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

async function enter(code?: string): Promise<void> {
  clearTimeout(retry);
  try {
    if (code !== undefined) {
      const granted = await ask<{ token: string }>("POST", `${OURS}/session`, { token: code });
      localStorage.setItem(TOKEN_KEY, granted.token);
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
