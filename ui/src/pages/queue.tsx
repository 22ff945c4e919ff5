import { QueueUser, Setting, UI, WholeQueue } from "../api";
import { Child, Fragment, h } from "../lib/dom";
import { amounts, count, MEMORY, memory, part } from "../lib/format";
import { live } from "../lib/live";
import { Column, Table } from "../parts/table";
import { Why } from "../parts/why";
import { Card, Facts, Heading, Key, loaded, Stat, State, whereSet } from "../parts/widgets";
import { links, parameter, segment } from "../router";
import { PartitionChoice, preemption } from "./queues";

const SETTING_NAMES = {
  capacity: "Capacity",
  weight: "Weight",
  minimum: "Minimum",
  maximum: "Maximum",
  masters: "Share for masters",
  userLimitFactor: "User limit factor",
  minimumUserShare: "Least share of a user",
};

type NamedSetting = Setting & { name: string };

const SETTING_COLUMNS: Column<NamedSetting>[] = [
  { title: "Setting", cell: ({ name }) => name },
  { title: "Value", cell: ({ value }) => <b>{value}</b> },
  { title: "Key", cell: ({ key }) => key && <Key name={key} /> },
  { title: "From", cell: (row) => <span class="quiet">{row.file !== null && whereSet(row)}</span> },
  {
    title: "",
    class: "tight",
    cell: ({ key }) => key && <a href={links.plan({ edit: key })}>Try a change</a>,
  },
];

function userColumns(queue: string): Column<QueueUser>[] {
  return [
    {
      title: "User",
      cell: ({ name }) => <a href={links.applications({ user: name, queue })}>{name}</a>,
    },
    { title: "Used", class: "number", cell: ({ used }) => amounts(used) },
    { title: "Limit", class: "number", cell: ({ limit }) => (limit ? amounts(limit) : "–") },
    { title: "Waiting", class: "number", cell: ({ pending }) => amounts(pending) },
    { title: "Applications let in", class: "number", cell: ({ active }) => count(active) },
    { title: "Held back", class: "number", cell: ({ held }) => count(held) },
  ];
}

function stats({ queue, masters }: WholeQueue): Child {
  const against = (name: string, used: number, limit: number, word: string) => (
    <Stat
      name={name}
      value={memory(used)}
      beside={`of ${memory(limit)} ${word}`}
      fraction={part(used, limit)}
    />
  );
  return (
    <div class="stats">
      {against("Memory", queue.used[MEMORY], queue.guarantee[MEMORY], "guaranteed")}
      {masters && against("Masters", masters.used[MEMORY], masters.limit[MEMORY], "allowed")}
      <Stat name="Applications" value={count(queue.running)} beside="running">
        {count(queue.accepted)} waiting to start ·{" "}
        <a href={links.applications({ queue: queue.path })}>List them</a>
      </Stat>
      <Stat name="Containers" value={count(queue.containers)} beside="running">
        {count(queue.pendingContainers)} waiting
      </Stat>
    </div>
  );
}

function whole(data: WholeQueue): Child {
  const { queue } = data;
  const facts = {
    Used: amounts(queue.used),
    Guarantee: amounts(queue.guarantee),
    Maximum: amounts(queue.maximum),
    Borrowed: queue.borrowed[MEMORY] > 0 && amounts(queue.borrowed),
    "Largest container": amounts(data.largestContainer),
    Labels: data.labels.join(", "),
    Preemption: preemption(queue, data),
  };
  const settings = Object.entries(SETTING_NAMES).flatMap(([field, name]) => {
    const setting = data.settings[field];
    return setting ? { ...setting, name } : [];
  });
  const isWaiting = queue.accepted + queue.pendingContainers > 0;
  return (
    <>
      <Heading title={queue.path} above={<a href={links.queues()}>Queues</a>}>
        {data.partitions.length > 1 && <PartitionChoice labels={data.partitions} />}
        <State state={queue.state} />
      </Heading>
      {stats(data)}
      <Card>
        <Facts facts={facts} />
      </Card>
      {isWaiting && <Why title="Why work waits" subject={`queues/${segment(queue.path)}`} />}
      {data.users.length > 0 && (
        <Card title="Users">
          <Table
            name="Users"
            columns={userColumns(queue.path)}
            rows={data.users}
            id={(u) => u.name}
          />
        </Card>
      )}
      <Card title="Settings">
        <Table name="Settings" columns={SETTING_COLUMNS} rows={settings} id={({ name }) => name} />
      </Card>
    </>
  );
}

export function queuePage(path: string): Child {
  const query = { partition: parameter("partition") };
  return loaded(live<WholeQueue>(`${UI}/queues/${segment(path)}`, query), whole);
}
