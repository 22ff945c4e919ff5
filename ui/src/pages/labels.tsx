import { Partition, UI } from "../api";
import { Child, Fragment, h } from "../lib/dom";
import { amounts, count, MEMORY, part, partitionName } from "../lib/format";
import { live } from "../lib/live";
import { Column, Table } from "../parts/table";
import { Badge, Card, Heading, loaded, Meter } from "../parts/widgets";
import { links } from "../router";

const COLUMNS: Column<Partition>[] = [
  { title: "Partition", cell: ({ label }) => <b>{partitionName(label)}</b> },
  {
    title: "Exclusivity",
    cell: ({ exclusive }) =>
      exclusive ? <Badge>Exclusive</Badge> : <Badge tone="busy">Non-exclusive</Badge>,
  },
  {
    title: "Active nodes",
    class: "number",
    cell: ({ label, nodes }) => <a href={links.nodes({ label })}>{count(nodes)}</a>,
  },
  { title: "Size", class: "number", cell: ({ size }) => amounts(size) },
  {
    title: "Memory used",
    cell: ({ used, size }) => <Meter fraction={part(used[MEMORY], size[MEMORY])} />,
  },
  { title: "Used", class: "number", cell: ({ used }) => amounts(used) },
  { title: "Of that, borrowed", class: "number", cell: ({ borrowed }) => amounts(borrowed) },
  { title: "Waiting", class: "number", cell: ({ pending }) => amounts(pending) },
  {
    title: "",
    class: "tight",
    cell: ({ label }) => <a href={links.queues({ partition: label || undefined })}>Queues</a>,
  },
];

export function labelsPage(): Child {
  return (
    <>
      <Heading title="Node labels" />
      <Card>
        {loaded(live<{ rows: Partition[] }>(`${UI}/labels`), ({ rows }) => (
          <Table name="Partitions" columns={COLUMNS} rows={rows} id={({ label }) => label} />
        ))}
      </Card>
      <p class="quiet">
        A non-exclusive partition lends its idle room to work that asked for no label. Labels are
        added and assigned with <code>heddle rmadmin</code>.
      </p>
    </>
  );
}
