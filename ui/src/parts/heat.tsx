// One square for each node, on a canvas. The server sends a letter for each, and a node's name is
// fetched only when the reader points at it.

import { Listing, Node, UI } from "../api";
import { Child, h, redraw } from "../lib/dom";
import { amounts, counted, percent, stateName } from "../lib/format";
import { address, getJson, Query } from "../lib/http";
import { live } from "../lib/live";
import { go, links, parameter, setParameters } from "../router";
import { Card, Choices, loaded } from "./widgets";

const METRICS = [
  { value: "memory", name: "Memory granted" },
  { value: "vcores", name: "Vcores granted" },
  { value: "machineMemory", name: "Memory in use" },
  { value: "machineCpu", name: "CPU in use" },
];
const STEPS = 20; // "a" is idle, and "u" full
const STATE_COLOURS = { "!": "--bad", "~": "--warn-fill", "-": "--gone" };
const HEIGHT = 240;
const LARGEST_PITCH = 28;
const RESTING_MS = 60;

let grid = { columns: 1, pitch: 1 };
const painted = new WeakMap<HTMLCanvasElement, string>();
let pointed: number | undefined;
let named: number | undefined; // follows `pointed` when that rests
let resting = 0;

function palette(): Map<string, string> {
  const style = getComputedStyle(document.documentElement);
  const colour = (name: string) => style.getPropertyValue(name).trim();
  const channels = (name: string) =>
    (colour(name).match(/\w\w/g) ?? []).map((c) => parseInt(c, 16));
  const [low, high] = [channels("--heat-low"), channels("--heat-high")];
  const colours = new Map([["a", colour("--track")]]);
  for (let step = 1; step <= STEPS; ++step) {
    const mixed = low.map((from, place) => from + ((high[place] ?? 0) - from) * (step / STEPS));
    colours.set(String.fromCharCode("a".charCodeAt(0) + step), `rgb(${mixed.join()})`);
  }
  for (const [letter, name] of Object.entries(STATE_COLOURS)) colours.set(letter, colour(name));
  return colours;
}

function paint(canvas: HTMLCanvasElement, cells: string): void {
  const width = canvas.clientWidth;
  const picture = [width, devicePixelRatio, document.documentElement.dataset.theme, cells].join();
  if (painted.get(canvas) === picture) return;
  painted.set(canvas, picture);

  const fitting = Math.floor(Math.sqrt((width * HEIGHT) / cells.length));
  const pitch = Math.min(Math.max(fitting, 2), LARGEST_PITCH);
  const columns = Math.max(Math.floor(width / pitch), 1);
  const height = Math.ceil(cells.length / columns) * pitch;
  const side = pitch - (pitch < 4 ? 0 : Math.ceil(pitch / 12));
  grid = { columns, pitch };
  canvas.style.height = `${height}px`;
  canvas.width = width * devicePixelRatio;
  canvas.height = height * devicePixelRatio;
  const pen = canvas.getContext("2d");
  if (!pen) return;
  pen.scale(devicePixelRatio, devicePixelRatio);
  for (const [letter, colour] of palette()) {
    pen.fillStyle = colour;
    for (let at = cells.indexOf(letter); at >= 0; at = cells.indexOf(letter, at + 1)) {
      pen.fillRect((at % columns) * pitch, Math.floor(at / columns) * pitch, side, side);
    }
  }
}

function point(at: number | undefined): void {
  if (at === pointed) return;
  pointed = at;
  clearTimeout(resting);
  resting = setTimeout(() => {
    named = pointed;
    redraw();
  }, RESTING_MS);
}

function cellUnder(event: MouseEvent, cells: string): number | undefined {
  const column = Math.floor(event.offsetX / grid.pitch);
  const at = Math.floor(event.offsetY / grid.pitch) * grid.columns + column;
  return column < grid.columns && cells[at] ? at : undefined;
}

async function openNode(filters: Query, offset: number | undefined): Promise<void> {
  if (offset === undefined) return;
  const url = address(`${UI}/nodes`, { ...filters, offset, limit: 1 });
  const node = (await getJson<Listing<Node>>(url).catch(() => undefined))?.rows[0];
  point(undefined);
  if (node) go(links.node(node.id));
}

function caption(filters: Query): Child {
  const query = { ...filters, offset: named, limit: 1 };
  const found =
    named === undefined ? {} : live<Listing<Node>>(`${UI}/nodes`, query, { name: "one" });
  const node = found.data?.rows[0];
  if (!node) return "Point at a node, or use the arrow keys and Enter.";
  const granted = `${amounts(node.used)} of ${amounts(node.size)}`;
  const machine = `${percent(node.machineMemory)} memory, ${percent(node.machineCpu)} CPU`;
  const facts = [stateName(node.state), counted(node.containers, "container"), granted, machine];
  return [<b>{node.id}</b>, ` · ${facts.join(" · ")}`];
}

function Squares({ cells, filters }: { cells: string; filters: Query }) {
  const { columns, pitch } = grid;
  const onkeydown = (event: KeyboardEvent) => {
    const steps = { ArrowLeft: -1, ArrowRight: 1, ArrowUp: -columns, ArrowDown: columns };
    const step = steps[event.key as keyof typeof steps];
    if (event.key === "Enter") void openNode(filters, pointed);
    if (!step) return;
    event.preventDefault();
    const next = pointed === undefined ? 0 : pointed + step;
    if (cells[next]) point(next);
  };
  const frame = (at: number) => ({
    left: `${(at % columns) * pitch}px`,
    top: `${Math.floor(at / columns) * pitch}px`,
    width: `${pitch - Math.ceil(pitch / 12)}px`,
  });
  return (
    <div class="heat">
      <canvas
        role="application"
        aria-label={`Heat map of ${counted(cells.length, "node")}`}
        tabindex={0}
        after={(canvas: HTMLCanvasElement) => paint(canvas, cells)}
        onkeydown={onkeydown}
        onpointermove={(event: MouseEvent) => point(cellUnder(event, cells))}
        onpointerleave={() => point(undefined)}
        onblur={() => point(undefined)}
        onclick={(event: MouseEvent) => openNode(filters, cellUnder(event, cells))}
      />
      {pointed !== undefined && <span class="marker" style={frame(pointed)} />}
    </div>
  );
}

export function HeatMap({ filters }: { filters: Query }) {
  const metric = parameter("metric") ?? "memory";
  const heat = live<{ cells: string }>(`${UI}/heat`, { ...filters, metric });
  const choose = (value: string) => setParameters({ metric: value });
  const choices = <Choices name="Colour by" choices={METRICS} chosen={metric} choose={choose} />;
  return (
    <Card title="Heat map" aside={choices}>
      {loaded(heat, ({ cells }) => cells && <Squares cells={cells} filters={filters} />)}
      <footer>
        <p class="caption quiet" role="status">
          {caption(filters)}
        </p>
        <ul class="legend">
          <li class="idle">Idle</li>
          <li class="ramp">to full</li>
          <li class="unhealthy">Unhealthy</li>
          <li class="waiting">Draining</li>
          <li class="gone">Gone</li>
        </ul>
      </footer>
    </Card>
  );
}
