// Live data. A view calls watch() for what it shows, and that is polled for as long as some view still does.

import { ask, Failure, type Query, withQuery } from "./api";
import { redraw } from "./redraw";

export const OFTEN_MS = 2000;
export const SELDOM_MS = 30_000;

// A dashboard keeps the controller busy for at most one part in so many of the time.
const REST_PER_WORK = 20;
const LONGEST_REST_MS = 60_000;
const REST_WHILE_AWAY_MS = 3000;

export interface Reading<Data> {
  /** The last answer, which outlasts the controller's absence. */
  readonly data: Data | undefined;
  readonly failure: Failure | undefined;
  /** `data` answers an earlier query. */
  readonly isOutdated: boolean;
}

/** How long to rest after an answer, which may depend on it. */
type Period<Data> = number | ((data: Data) => number);

class Feed implements Reading<object> {
  data: object | undefined;
  failure: Failure | undefined;
  isOutdated = false;
  isWatched = true;
  private url = "";
  private timer: number | undefined;
  private round = 0;
  private isAsleep = false;

  constructor(private readonly period: Period<object>) {}

  private get periodMs(): number {
    if (typeof this.period === "number") return this.period;
    return this.data ? this.period(this.data) : OFTEN_MS;
  }

  follow(url: string): void {
    this.isWatched = true;
    if (url === this.url) return;
    this.url = url;
    this.isOutdated = true;
    void this.poll();
  }

  wake(): void {
    if (this.isAsleep) void this.poll();
  }

  stop(): void {
    clearTimeout(this.timer);
    this.round += 1;
  }

  async poll(): Promise<void> {
    this.stop();
    this.isAsleep = document.hidden;
    if (this.isAsleep) return;
    const round = this.round;
    const began = performance.now();
    const patienceMs = Math.max(15_000, 3 * this.periodMs);
    const outcome = await ask("GET", this.url, { patienceMs }).catch((error: unknown) => Failure.of(error));
    if (round !== this.round) return;
    this.failure = outcome instanceof Failure ? outcome : undefined;
    const isAway = this.failure?.isAway ?? false;
    if (!isAway) {
      this.data = this.failure ? undefined : outcome;
      this.isOutdated = false;
    }
    const earned = Math.min(REST_PER_WORK * (performance.now() - began), LONGEST_REST_MS);
    const rest = Math.max(isAway ? REST_WHILE_AWAY_MS : this.periodMs, earned);
    this.timer = window.setTimeout(() => void this.poll(), rest);
    redraw();
  }
}

const feeds = new Map<string, Feed>();

export function watch<Data>(path: string, query?: Query, period: Period<Data> = OFTEN_MS): Reading<Data> {
  const feed = feeds.get(path) ?? new Feed(period as Period<object>);
  feeds.set(path, feed);
  feed.follow(withQuery(path, query));
  return feed as Reading<Data>;
}

/** Call it after each drawing. */
export function dropUnwatched(): void {
  for (const [path, feed] of feeds) {
    if (!feed.isWatched) {
      feed.stop();
      feeds.delete(path);
    }
    feed.isWatched = false;
  }
}

export function refresh(): void {
  for (const feed of feeds.values()) void feed.poll();
}

export function awayFailure(): Failure | undefined {
  return [...feeds.values()].find((feed) => feed.isWatched && feed.failure?.isAway)?.failure;
}

document.addEventListener("visibilitychange", () => {
  for (const feed of feeds.values()) feed.wake();
});
