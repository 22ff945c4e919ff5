// The controls of a list that the server filters, sorts and pages. Their state is in the address.

import { h } from "../lib/dom";
import { stateName } from "../lib/format";
import { parameter, setParameters } from "../router";
import { PAGE_ROWS, Pager, Sorting } from "./table";
import { Choices } from "./widgets";

const TYPING_PAUSE_MS = 150;
let typing = 0;

export function SearchBox({ hint }: { hint: string }) {
  const oninput = (event: Event) => {
    const box = event.target as HTMLInputElement;
    clearTimeout(typing);
    typing = setTimeout(() => {
      if (box.isConnected) setParameters({ q: box.value || undefined });
    }, TYPING_PAUSE_MS);
  };
  return (
    <input
      type="search"
      aria-label="Search"
      aria-keyshortcuts="/"
      placeholder={hint}
      maxlength={80}
      value={parameter("q") ?? ""}
      oninput={oninput}
    />
  );
}

/** The usual states always, and the others while any row has them. */
export function StateFilter(props: { usual: string[]; counts: Record<string, number> }) {
  const chosen = parameter("state") ?? "";
  const states = new Set([...props.usual, ...Object.keys(props.counts), chosen].filter(Boolean));
  const all = Object.values(props.counts).reduce((sum, some) => sum + some, 0);
  const choices = [...states].map((value) => {
    return { value, name: stateName(value), count: props.counts[value] ?? 0 };
  });
  return (
    <Choices
      name="State"
      choices={[{ value: "", name: "All", count: all }, ...choices]}
      chosen={chosen}
      choose={(state) => setParameters({ state: state || undefined })}
    />
  );
}

/** A filter that a link has set. */
export function SetFilter({ name, text }: { name: string; text: string }) {
  const clear = () => setParameters({ [name]: undefined });
  return (
    <button type="button" class="filter" title="Remove this filter" onclick={clear}>
      {text} ✕
    </button>
  );
}

export function sorting(usual: string): Sorting {
  return { by: parameter("sort") ?? usual, choose: (sort) => setParameters({ sort }) };
}

export function paging(): { offset: number; limit: number } {
  return { offset: Math.max(parseInt(parameter("offset") ?? "") || 0, 0), limit: PAGE_ROWS };
}

export function Pages({ total }: { total: number }) {
  const turn = (offset: number) => setParameters({ offset: offset || undefined });
  return <Pager offset={paging().offset} total={total} turn={turn} />;
}
