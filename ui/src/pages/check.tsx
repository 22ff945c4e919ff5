// What `heddle check` says of the manager's folder.

import { HEDDLE } from "../api";
import { NameButton } from "../identity";
import { Child, Fragment, h } from "../lib/dom";
import { Amounts, amounts, MEMORY, memory, partitionName } from "../lib/format";
import { live } from "../lib/live";
import { Finding, findings, firstOf } from "../parts/findings";
import { Column, Table } from "../parts/table";
import { Badge, Card, Heading, loaded, Note, Tone } from "../parts/widgets";
import { links } from "../router";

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
