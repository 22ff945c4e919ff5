// The addresses of Hadoop's two web UIs, which live on in bookmarks, diagnostics and mail.

import { decoded, links, parameter, place } from "./router";

/** The page of an application, or of the one that an attempt or a container belongs to. */
function applicationLink(id: string): string | undefined {
  const [, kind, cluster, number] = /^([a-z]+)_(?:e\d+_)?(\d+)_(\d+)/.exec(id) ?? [];
  const application = `application_${cluster}_${number}`;
  switch (kind) {
    case "application":
      return links.application(application);
    case "appattempt":
      return links.application(application, { tab: "attempts" });
    case "container":
      return links.application(application, { tab: "logs", container: id });
    default:
      return undefined;
  }
}

// /ui2/#/yarn-app/ID/info
function fromUi2(): string {
  const [, page, subject = ""] = location.hash.replace(/\?.*/, "").split("/").map(decoded);
  switch (page) {
    case "yarn-apps":
      return links.applications();
    case "yarn-nodes":
      return links.nodes();
    case "yarn-node":
      return links.node(subject);
    case "yarn-queues":
      return links.queues();
    case "yarn-queue":
      return links.queue(subject);
    default:
      return applicationLink(subject) ?? links.overview;
  }
}

/** Where the present address leads, if it is an old one. */
export function modernLink(): string | undefined {
  if (!location.pathname.startsWith("/cluster")) return fromUi2();
  const [page, subject] = place();
  const state = subject.toUpperCase() || undefined;
  const label = parameter("node.label");
  switch (page) {
    case "cluster":
      return links.overview;
    case "apps":
      return state && links.applications({ state });
    case "nodes":
      if (label === undefined) return state && links.nodes({ state });
      return links.nodes({ state, label: label === "*" ? undefined : label });
    case "app":
      return subject ? undefined : links.applications();
    case "node":
      return subject ? undefined : links.nodes();
    case "queue":
      return subject ? undefined : links.queues();
    case "appattempt":
    case "container":
      return applicationLink(subject);
    default:
      return undefined;
  }
}
