// What is wrong with a configuration, each with its key, file and line.

import { Origin } from "../api";
import { Child, h } from "../lib/dom";
import { count } from "../lib/format";
import { Badge, Card, Key, Tone, whereSet } from "./widgets";

export interface Finding extends Origin {
  message: string | null;
  nearest?: string | null;
}

const MOST_ROWS = 500;

/** A list that has no pages shows only so much. */
export function firstOf<T>(rows: T[], view: (some: T[]) => Child): Child {
  const rest = rows.length - MOST_ROWS;
  return [view(rows.slice(0, MOST_ROWS)), rest > 0 && <p class="empty">And {count(rest)} more.</p>];
}

function finding(one: Finding): Child {
  return (
    <li>
      {(one.key || one.file) && (
        <small>
          {one.key && <Key name={one.key} />} ({whereSet(one)})
        </small>
      )}
      {one.nearest ? ["Did you mean ", <Key name={one.nearest} />, "?"] : one.message}
    </li>
  );
}

export function findings(title: string, list: Finding[], tone?: Tone): Child {
  return (
    list.length > 0 && (
      <Card title={title} tone={tone} aside={<Badge tone={tone}>{count(list.length)}</Badge>}>
        {firstOf(list, (some) => (
          <ul class="findings">{some.map(finding)}</ul>
        ))}
      </Card>
    )
  );
}
