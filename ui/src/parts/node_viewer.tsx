// Logs and files are on the nodes, and each node judges its readers by itself. So they are shown by
// the node's own page, in a frame. This page cannot look into it.

import { Listing, Node, Particulars, Place, UI } from "../api";
import { NameButton, ownName } from "../identity";
import { Child, Fragment, h, redraw } from "../lib/dom";
import { live } from "../lib/live";
import { parameter, segment, setParameters } from "../router";
import { loaded, Note, Select } from "./widgets";

const SANDBOX = "allow-scripts allow-same-origin allow-downloads allow-popups";
const SLOWLY = { pause: 10_000 };

// The frames whose pages have said that they are there.
const ready = new WeakSet<MessageEventSource>();
let shownFrame: Window | null = null;

addEventListener("message", (event) => {
  if (event.source && event.source === shownFrame && event.data === "heddle-viewer") {
    ready.add(event.source);
    redraw();
  }
});

function viewerAddress(application: string, place: Place, container: string): string {
  const theme = document.documentElement.dataset.theme ?? "";
  const wishes = new URLSearchParams({ user: ownName(), container, theme });
  return `http://${place.address}/node/application/${segment(application)}#${wishes}`;
}

function frame(url: string, place: Place): Child {
  // Until then it may hold the browser's own page of complaint.
  const reveal = (element: HTMLIFrameElement) => {
    shownFrame = element.contentWindow;
    element.classList.toggle("ready", shownFrame !== null && ready.has(shownFrame));
  };
  return (
    <div class="frame" key={url}>
      <iframe title="Logs and files" sandbox={SANDBOX} src={url} after={reveal} />
      <p class="empty">
        Calling the node at {place.address}. If nothing comes, try it in a tab of its own: your
        browser must reach that address, and the node shows itself here only under the names that it
        knows for the manager.
      </p>
    </div>
  );
}

function hadoopsPages(application: string, place: Place): Child {
  const url = `http://${place.address}/node/application/${segment(application)}`;
  return (
    <p class="empty">
      This node runs Hadoop's NodeManager, which has{" "}
      <a href={url} target="_blank" rel="noopener">
        pages of its own
      </a>
      .
    </p>
  );
}

function chosenPlace(application: string, details: Particulars, places: Place[]): Child {
  const masters = details.attempts.flatMap(({ master }) => master ?? []).reverse();
  const container = parameter("container") ?? (parameter("node") ? "" : (masters[0]?.id ?? ""));
  const home = [...masters, ...details.live.rows].find(({ id }) => id === container)?.node;
  const place = places.find(({ id }) => id === (parameter("node") ?? home)) ?? places[0];

  // The manager forgets where containers ran once their application has ended.
  const query = { state: "RUNNING", limit: 200 };
  const others = live<Listing<Node>>(`${UI}/nodes`, query, { pause: 60_000 }).data?.rows ?? [];
  const ids = new Set([...places, ...others].map(({ id }) => id));
  const choices = [...ids].map((id) => ({ value: id, name: id }));
  const choose = (node: string) => setParameters({ node, container: undefined });
  const url = place?.hasViewer && viewerAddress(application, place, container);
  return (
    <>
      <div class="toolbar">
        <label>
          Node <Select name="Node" choices={choices} chosen={place?.id ?? ""} choose={choose} />
        </label>
        <span class="quiet">
          For all nodes at once, and aggregated logs: <code>heddle logs {application}</code>
        </span>
        {url && (
          <a class="last" href={url} target="_blank" rel="noopener">
            Open in a tab ↗
          </a>
        )}
      </div>
      {!place && <p class="empty">The manager knows of no node on which it has run.</p>}
      {place && (url ? frame(url, place) : hadoopsPages(application, place))}
    </>
  );
}

export function nodeViewer(application: string, details: Particulars): Child {
  if (!ownName()) {
    return (
      <Note>
        <p>Logs and files are for the job's owner and administrators.</p>
        <NameButton />
      </Note>
    );
  }
  const path = `${UI}/apps/${segment(application)}/nodes`;
  const places = live<{ rows: Place[] }>(path, { node: parameter("node"), limit: 200 }, SLOWLY);
  return loaded(places, ({ rows }) => chosenPlace(application, details, rows));
}
