import { Application, hasEnded } from "../api";
import { withName } from "../identity";
import { Fragment, h } from "../lib/dom";
import { count, duration, memory, time } from "../lib/format";
import { address, sendJson } from "../lib/http";
import { refreshAll } from "../lib/live";
import { links, segment } from "../router";
import { ask } from "./dialog";
import { Column, Sorting, Table } from "./table";
import { Meter, State } from "./widgets";

type Any = Application<unknown>;

function confirmKill({ id, name, user }: Any): void {
  const act = async () => {
    const url = address(`/ws/v1/cluster/apps/${segment(id)}/state`);
    await sendJson("PUT", url, { state: "KILLED" });
  };
  const body = (
    <p>
      <bdi class="strong">{name}</bdi> (<code>{id}</code>), of <bdi>{user}</bdi>, will end, with all
      its containers. That cannot be undone.
    </p>
  );
  const title = "Kill this application?";
  ask({ title, body, action: "Kill", isDestructive: true, act, then: refreshAll });
}

export function KillButton({ application }: { application: Any }) {
  const kill = () => withName(() => confirmKill(application));
  return (
    <button type="button" class="kill" aria-label={`Kill ${application.id}`} onclick={kill}>
      Kill
    </button>
  );
}

export function ApplicationLink({ id, name }: { id: string; name: string }) {
  return (
    <>
      <a class="clipped strong" href={links.application(id)} title={name}>
        {name.trim() || id}
      </a>
      <small class="id">{id}</small>
    </>
  );
}

function containers({ details }: Application) {
  const waiting = details?.pendingContainers ?? 0;
  return [
    details?.containers ? count(details.containers) : "–",
    waiting > 0 && <small class="warn">{count(waiting)} waiting</small>,
  ];
}

const named = <Name extends string>(columns: Record<Name, Column<Application>>) => columns;

export const APPLICATION_COLUMNS = named({
  name: {
    title: "Application",
    sort: "name",
    class: "wide",
    cell: (row) => <ApplicationLink id={row.id} name={row.name} />,
  },
  user: {
    title: "User",
    sort: "user",
    cell: ({ user }) => (
      <a class="clipped quiet" href={links.applications({ user })}>
        {user}
      </a>
    ),
  },
  queue: {
    title: "Queue",
    sort: "queue",
    cell: ({ queue }) => (
      <a class="clipped quiet" href={links.queue(queue)} title={queue}>
        {queue}
      </a>
    ),
  },
  type: { title: "Type", cell: (row) => <span class="clipped quiet">{row.type}</span> },
  state: { title: "State", sort: "state", cell: (row) => <State state={row.state} /> },
  progress: {
    title: "Progress",
    sort: "-progress",
    cell: (row) => row.state === "RUNNING" && <Meter fraction={row.progress} />,
  },
  memory: {
    title: "Memory",
    sort: "-memory",
    class: "number",
    cell: ({ details }) => (details?.containers ? memory(details.used["memory-mb"]) : "–"),
  },
  containers: { title: "Containers", sort: "-containers", class: "number", cell: containers },
  started: {
    title: "Submitted",
    sort: "-id",
    class: "number",
    cell: (row) => time(row.details?.started ?? 0),
  },
  elapsed: {
    title: "Elapsed",
    sort: "-elapsed",
    class: "number",
    cell: ({ details }) => (details ? duration(details.elapsed) : "–"),
  },
  kill: {
    title: "",
    class: "tight",
    cell: (row) => !hasEnded(row) && <KillButton application={row} />,
  },
});

interface Props {
  name: string;
  rows: Application[];
  columns: Column<Application>[];
  empty: string;
  sorting?: Sorting;
}

export function ApplicationTable(props: Props) {
  return <Table {...props} id={(row) => row.id} />;
}
