// What `heddle check` says of the configuration that the manager runs with.

import { HEDDLE, Origin } from "../api";
import { NameButton } from "../identity";
import { Child, Fragment, h } from "../lib/dom";
import { Amounts, amounts, count, MEMORY, memory, partitionName } from "../lib/format";
import { live } from "../lib/live";
import { Column, Table } from "../parts/table";
import { Badge, Card, Heading, Key, loaded, Note, Tone, whereSet } from "../parts/widgets";
import { links } from "../router";

export interface Finding extends Origin {
  message: string | null;
  nearest?: string | null;
}

interface Figure {
  configured: string | number;
  effective: Amounts | null;
}

interface CheckedQueue {
  path: string;
  stopped: boolean;
  capacity: Figure;
  maximum: Figure;
  userLimit?: Figure;
  masters?: Figure;
}

interface Report extends Record<Kind, Finding[]> {
  folder: string;
  partitions: { label: string; size: Amounts; queues: CheckedQueue[] }[] | null;
}

type Kind = "errors" | "warnings" | "traps" | "misspelt" | "notHonoured";

const KINDS: [Kind, string, Tone?][] = [
  ["errors", "Errors", "bad"],
  ["warnings", "Warnings", "warn"],
  ["traps", "Traps", "warn"],
  ["misspelt", "Misspelt, and so without effect", "warn"],
  ["notHonoured", "Not honoured"],
];
const MOST_ROWS = 500;

/** A list that has no pages shows only so much. */
export function firstOf<T>(rows: T[], view: (some: T[]) => Child): Child {
  const rest = rows.length - MOST_ROWS;
  return [view(rows.slice(0, MOST_ROWS)), rest > 0 && <p class="empty">And {count(rest)} more.</p>];
}

function finding(one: Finding): Child {
  return (
    <li>
      {one.nearest ? ["Did you mean ", <Key name={one.nearest} />, "?"] : one.message}
      {(one.key || one.file) && (
        <small>
          {one.key && <Key name={one.key} />} ({whereSet(one)})
        </small>
      )}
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

function figure(one?: Figure): Child {
  if (!one) return null;
  const effective = one.effective ? memory(one.effective[MEMORY]) : "No limit";
  return [<span class="quiet">{one.configured} → </span>, effective];
}

const COLUMNS: Column<CheckedQueue>[] = [
  {
    title: "Queue",
    cell: ({ path, stopped }) => [
      <a href={links.queue(path)}>{path}</a>,
      stopped && [" ", <Badge>Stopped</Badge>],
    ],
  },
  { title: "Capacity", class: "number", cell: (row) => figure(row.capacity) },
  { title: "Maximum", class: "number", cell: (row) => figure(row.maximum) },
  { title: "One user", class: "number", cell: (row) => figure(row.userLimit) },
  { title: "Masters", class: "number", cell: (row) => figure(row.masters) },
];

function report(found: Report): Child {
  const isClean = KINDS.every(([kind]) => found[kind].length === 0);
  return [
    isClean && <Note tone="good">Nothing is amiss.</Note>,
    KINDS.map(([kind, title, tone]) => findings(title, found[kind], tone)),
    found.partitions?.map(({ label, size, queues }) => (
      <Card
        key={label}
        title={partitionName(label)}
        aside={<span class="quiet">Configured → effective, in {amounts(size)}</span>}
      >
        {firstOf(queues, (rows) => (
          <Table name="Queues" columns={COLUMNS} rows={rows} id={({ path }) => path} />
        ))}
      </Card>
    )),
  ];
}

export function checkPage(): Child {
  const feed = live<Report>(`${HEDDLE}/check`, {}, { pause: 30_000 });
  const isRefused = [401, 403].includes(feed.failure?.status ?? 0);
  return (
    <>
      <Heading title="Check of the configuration">
        {feed.data && <code class="quiet">{feed.data.folder}</code>}
        {isRefused && <NameButton />}
      </Heading>
      {loaded(feed, report)}
    </>
  );
}
