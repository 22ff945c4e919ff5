// Two stacked areas over time, what is held and what waits, under the line of what there is.

import { h } from "../lib/dom";
import { time } from "../lib/format";
import { share } from "./widgets";

export interface Series {
  name: string;
  values: number[];
}

interface ChartProps {
  title: string;
  times: number[];
  held: Series;
  waiting: Series;
  size?: Series;
  format: (value: number) => string;
}

// The time that the reader points at, in all charts at once.
let pointed: number | undefined;

function nearest(times: number[], moment: number): number {
  const gaps = times.map((one) => Math.abs(one - moment));
  return gaps.indexOf(Math.min(...gaps));
}

// An endless backlog would flatten the rest, so it is cut off at twice the size.
function topOf(stacked: number[], size?: Series): number {
  const whole = Math.max(0, ...(size?.values ?? []));
  const peak = Math.max(2, ...stacked);
  if (whole > 0) return peak <= whole ? whole : peak <= 1.5 * whole ? 1.5 * whole : 2 * whole;
  const step = 2 * 10 ** Math.floor(Math.log10(peak / 2));
  return Math.ceil(peak / step) * step;
}

function Legend({ chart, at }: { chart: ChartProps; at: number }) {
  const entry = (kind: string, series?: Series) =>
    series && (
      <li class={kind}>
        {series.name} <b>{chart.format(series.values[at] ?? 0)}</b>
      </li>
    );
  return (
    <ul class="legend">
      {entry("held", chart.held)}
      {entry("waiting", chart.waiting)}
      {entry("size", chart.size)}
    </ul>
  );
}

export function Chart(chart: ChartProps) {
  const { times, held, waiting, size, format } = chart;
  const [first = 0, last = 0] = [times[0], times[times.length - 1]];
  const across = (place: number) => ((times[place] ?? 0) - first) / Math.max(last - first, 1);
  const stacked = held.values.map((value, place) => value + (waiting.values[place] ?? 0));
  const top = topOf(stacked, size);
  const points = (values: number[]) =>
    values.map((value, place) => `${across(place) * 100},${100 - Math.min(value / top, 1) * 100}`);
  const band = (upper: number[], lower: number[]) =>
    [...points(upper), ...points(lower).reverse()].join(" ");
  const at = nearest(times, pointed ?? last);

  const onpointermove = (event: PointerEvent) => {
    const box = (event.currentTarget as Element).getBoundingClientRect();
    pointed = first + ((event.clientX - box.left) / box.width) * (last - first);
  };
  const onkeydown = (event: KeyboardEvent) => {
    const step = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
    if (step) pointed = times[at + step] ?? pointed;
  };
  const leave = () => (pointed = undefined);
  return (
    <figure class="card chart">
      <figcaption>
        <h2>{chart.title}</h2>
        <Legend chart={chart} at={at} />
      </figcaption>
      <div class="scale" aria-hidden={true}>
        {[top, top / 2, 0].map((value) => (
          <span>{format(value)}</span>
        ))}
      </div>
      <div
        class="plot"
        role="img"
        aria-label={`${chart.title} over time. The arrow keys move through it.`}
        tabindex={0}
        {...{ onpointermove, onkeydown, onpointerleave: leave, onblur: leave }}
      >
        <svg viewBox="0 0 100 100" preserveAspectRatio="none" aria-hidden={true}>
          <path class="grid" d="M0 0H100M0 50H100M0 100H100" />
          <polygon class="waiting" points={band(stacked, held.values)} />
          <polygon
            class="held"
            points={band(
              held.values,
              times.map(() => 0),
            )}
          />
          <polyline class="held" points={points(held.values).join(" ")} />
          {size && <polyline class="size" points={points(size.values).join(" ")} />}
        </svg>
        {pointed !== undefined && <span class="cursor" style={{ left: share(across(at)) }} />}
      </div>
      <div class="times">
        <span>{time(first)}</span>
        {pointed !== undefined && <b>{time(times[at] ?? 0)}</b>}
        <span>{time(last)}</span>
      </div>
    </figure>
  );
}
