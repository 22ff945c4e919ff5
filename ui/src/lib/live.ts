// Keeps fresh whatever the page reads, for as long as it reads it and can be seen.

import { redraw } from "./dom";
import { address, Failure, getJson, Query } from "./http";

const PATIENCE_MS = 20_000;
const USUAL_PAUSE_MS = 2000;

// A daemon that is slow to answer is asked less often.
const PAUSE_PER_WAIT = 5;

export interface Live<T> {
  data?: T;
  failure?: Failure;
}

class Feed implements Live<unknown> {
  data?: unknown;
  failure?: Failure;
  url = "";
  isRead = true;
  private timer = 0;
  private request?: AbortController;

  constructor(private readonly pause: number) {}

  stop(): void {
    clearTimeout(this.timer);
    this.request?.abort();
    this.request = undefined;
  }

  async refresh(): Promise<void> {
    this.stop();
    if (document.hidden) return;
    const request = (this.request = new AbortController());
    this.timer = setTimeout(() => request.abort(), PATIENCE_MS);
    const began = performance.now();
    const answer = await getJson(this.url, request.signal).catch((failure: Failure) => failure);
    if (this.request !== request) return;
    this.take(answer);
    clearTimeout(this.timer);
    const pause = Math.max(this.pause, (performance.now() - began) * PAUSE_PER_WAIT);
    const isAway = this.failure?.isAbsence;
    this.timer = setTimeout(() => this.refresh(), isAway ? USUAL_PAUSE_MS : pause);
    redraw();
  }

  // What was known stays on the screen while the daemon is away.
  private take(answer: unknown): void {
    this.failure = answer instanceof Failure ? answer : undefined;
    if (!this.failure?.isAbsence) this.data = this.failure ? undefined : answer;
  }
}

const feeds = new Map<string, Feed>();

/**
 * For a view to call as it is drawn. When only the query changes, the old data stay until the new
 * have come. A page that reads one path twice gives each use a `name`.
 */
export function live<T>(
  path: string,
  query: Query = {},
  { pause = USUAL_PAUSE_MS, name = "" } = {},
): Live<T> {
  const feed = feeds.get(name + path) ?? new Feed(pause);
  feeds.set(name + path, feed);
  feed.isRead = true;
  const url = address(path, query);
  if (feed.url !== url) {
    feed.url = url;
    void feed.refresh();
  }
  return feed as Live<T>;
}

/** Describes a page, and drops the feeds that it no longer reads. */
export function reading<T>(view: () => T): T {
  for (const feed of feeds.values()) feed.isRead = false;
  const result = view();
  for (const [key, feed] of feeds) {
    if (!feed.isRead) {
      feed.stop();
      feeds.delete(key);
    }
  }
  return result;
}

export function refreshAll(): void {
  for (const feed of feeds.values()) void feed.refresh();
}

export function isAway(): boolean {
  return [...feeds.values()].some((feed) => feed.failure?.isAbsence);
}

document.addEventListener("visibilitychange", refreshAll);
