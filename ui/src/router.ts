// The address bar holds all that says what is shown, so every view can be linked to.

import { redraw } from "./lib/dom";
import { Query, withQuery } from "./lib/http";

/** Makes any name one segment of a path. */
export function segment(name: string): string {
  return encodeURIComponent(name).replace(/%3A/g, ":");
}

export const links = {
  overview: "/cluster",
  applications: (query: Query = {}) => withQuery("/cluster/apps", query),
  application: (id: string, query: Query = {}) => withQuery(`/cluster/app/${segment(id)}`, query),
  nodes: (query: Query = {}) => withQuery("/cluster/nodes", query),
  node: (id: string) => `/cluster/node/${segment(id)}`,
  queues: (query: Query = {}) => withQuery("/cluster/scheduler", query),
  queue: (path: string, partition = "") =>
    withQuery(`/cluster/queue/${segment(path)}`, { partition: partition || undefined }),
  labels: "/cluster/nodelabels",
  plan: (query: Query = {}) => withQuery("/cluster/plan", query),
  check: "/cluster/check",
};

export function decoded(text: string): string {
  try {
    return decodeURIComponent(text);
  } catch {
    return text;
  }
}

/** The page's name and its subject: ["app", ID] for /cluster/app/ID. */
export function place(): [string, string] {
  const [, page = "", subject = ""] = location.pathname.split("/").filter(Boolean);
  return [page, decoded(subject)];
}

export function parameters(): URLSearchParams {
  return new URLSearchParams(location.search);
}

export function parameter(name: string): string | undefined {
  return parameters().get(name) ?? undefined;
}

const OWN = "heddle";

/** Whether these pages made the present address. Anyone's link may have made another. */
export function isOwnAddress(): boolean {
  return history.state === OWN;
}

/** Changes the query in place. Any change but that of `offset` goes back to a list's first page. */
export function setParameters(changes: Query): void {
  const now = parameters();
  const kept = Object.fromEntries([...now.keys()].map((name) => [name, now.getAll(name)]));
  const query = { ...kept, offset: undefined, ...changes };
  history.replaceState(OWN, "", withQuery(location.pathname, query));
  redraw();
}

export function go(url: string): void {
  const from = location.pathname;
  history.pushState(OWN, "", url);
  if (location.pathname !== from) {
    scrollTo(0, 0);
    document.querySelector("main")?.focus({ preventScroll: true });
  }
  redraw();
}

function followLink(event: MouseEvent): void {
  const link = (event.target as Element).closest("a");
  const isPlain = !(event.ctrlKey || event.metaKey || event.shiftKey || event.altKey);
  if (link?.getAttribute("href")?.startsWith("/cluster") && isPlain) {
    event.preventDefault();
    go(link.href);
  }
}

export function startRouter(): void {
  document.addEventListener("click", followLink);
  addEventListener("popstate", redraw);
}
