import { Queue, QueueContext, QueueTree, UI } from "../api";
import { Child, Fragment, h } from "../lib/dom";
import { amount, count, MEMORY, part, partitionName, percent, typeName } from "../lib/format";
import { live } from "../lib/live";
import { Column, Table } from "../parts/table";
import {
  Badge,
  Card,
  Choices,
  Heading,
  loaded,
  Select,
  share,
  State,
  whereSet,
} from "../parts/widgets";
import { links, parameter, parameters, setParameters } from "../router";

type Row = QueueTree["rows"][number];

const MOST_PARTITION_BUTTONS = 5;

export function PartitionChoice({ labels }: { labels: string[] }) {
  const Control = labels.length > MOST_PARTITION_BUTTONS ? Select : Choices;
  return (
    <Control
      name="Partition"
      choices={labels.map((value) => ({ value, name: partitionName(value) }))}
      chosen={parameter("partition") ?? ""}
      choose={(label) => setParameters({ partition: label || undefined })}
    />
  );
}

/** Whether its containers can be taken back, and which setting says so. */
export function preemption({ path, protection }: Queue, { preempts }: QueueContext): Child {
  if (!protection) return <span class="quiet">{preempts ? "Allowed" : "Off"}</span>;
  const source = protection.from === path ? "set here" : `inherited from ${protection.from}`;
  return [
    <span title={`${protection.key} (${whereSet(protection)})`}>Disabled</span>,
    <small>{source}</small>,
  ];
}

function toggle(path: string): void {
  const toggled = new Set(parameters().getAll("toggled"));
  if (!toggled.delete(path)) toggled.add(path);
  setParameters({ toggled: [...toggled] });
}

function branch(row: Row): Child {
  return (
    <div class="branch" style={{ "--depth": String(row.depth) }}>
      {row.children > 0 ? (
        <button
          type="button"
          class="fold"
          aria-label={`Children of ${row.path}`}
          aria-expanded={row.open}
          onclick={() => toggle(row.path)}
        />
      ) : (
        <span class="fold" />
      )}
      <a class="strong" href={links.queue(row.path, parameter("partition"))} title={row.path}>
        {row.name}
      </a>
      {row.state !== "RUNNING" && <State state={row.state} />}
      {row.onDemand && <Badge>On demand</Badge>}
    </div>
  );
}

// The whole width is the partition.
function gauge(queue: Queue, type: string, size: number): Child {
  const width = (value = 0) => share(part(value, size));
  const [used = 0, guarantee = 0] = [queue.used[type], queue.guarantee[type]];
  return (
    <span class="gauge" aria-hidden={true}>
      <span class="maximum" style={{ width: width(queue.maximum[type]) }} />
      <span class="over" style={{ width: width(used) }} />
      <span class="used" style={{ width: width(Math.min(used, guarantee)) }} />
      <span class="guarantee" style={{ left: width(guarantee) }} />
    </span>
  );
}

function columns(tree: QueueTree, type: string): Column<Row>[] {
  const size = tree.size[type] ?? 0;
  const ofPartition = (value = 0) => [
    amount(type, value),
    <small>{percent(part(value, size))}</small>,
  ];
  const use = (row: Row) => {
    const [used = 0, guarantee = 0] = [row.used[type], row.guarantee[type]];
    const remark = used > 0 && guarantee > 0 && `${percent(used / guarantee)} of guarantee`;
    return [<b>{amount(type, used)}</b>, remark && <small>{remark}</small>];
  };
  const waiting = ({ pending }: Row) =>
    pending[type] ? <span class="warn">{amount(type, pending[type] ?? 0)}</span> : "–";
  const applications = ({ path, running, accepted }: Row) => [
    <a href={links.applications({ queue: path, state: "RUNNING" })}>{count(running)}</a>,
    accepted > 0 && <small class="warn">{count(accepted)} waiting</small>,
  ];
  return [
    { title: "Queue", cell: branch },
    { title: "Share of the partition", class: "wide", cell: (row) => gauge(row, type, size) },
    { title: "Used", class: "number", cell: use },
    { title: "Guarantee", class: "number", cell: (row) => ofPartition(row.guarantee[type]) },
    { title: "Maximum", class: "number", cell: (row) => ofPartition(row.maximum[type]) },
    { title: "Waiting", class: "number", cell: waiting },
    { title: "Applications", class: "number", cell: applications },
    { title: "Preemption", cell: (row) => preemption(row, tree) },
  ];
}

export function queuesPage(): Child {
  const query = { partition: parameter("partition"), toggled: parameters().getAll("toggled") };
  const feed = live<QueueTree>(`${UI}/queues`, query);
  const type = parameter("type") ?? MEMORY;
  const types = Object.keys(feed.data?.size ?? {}).map((value) => ({
    value,
    name: typeName(value),
  }));
  const labels = feed.data?.partitions ?? [];
  const choose = (value: string) => setParameters({ type: value });
  return (
    <>
      <Heading title="Queues">
        {labels.length > 1 && <PartitionChoice labels={labels} />}
        <Choices name="Resource" choices={types} chosen={type} choose={choose} />
      </Heading>
      <Card>
        {loaded(feed, (tree) => (
          <Table
            name="Queues"
            columns={columns(tree, type)}
            rows={tree.rows}
            id={({ path }) => path}
            empty="There is no such partition."
          />
        ))}
        <footer>
          <p class="quiet">
            {feed.data?.preempts === false && "Preemption is off in this cluster."}
          </p>
          <ul class="legend">
            <li class="held">Used</li>
            <li class="over">Used above the guarantee</li>
            <li class="mark">{feed.data?.fair ? "Steady fair share" : "Guarantee"}</li>
            <li class="idle">Maximum</li>
          </ul>
        </footer>
      </Card>
    </>
  );
}
