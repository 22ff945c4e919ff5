import { Container, Rows } from "../api";
import { Fragment, h } from "../lib/dom";
import { amounts, time } from "../lib/format";
import { links } from "../router";
import { ApplicationLink } from "./application_table";
import { Pages } from "./filters";
import { Column, Table } from "./table";
import { Badge } from "./widgets";

export function logsLink(application: string, container: { id: string; node: string }): string {
  return links.application(application, {
    tab: "logs",
    node: container.node,
    container: container.id,
  });
}

const WHERE: Column<Container> = {
  title: "Node",
  cell: ({ node }) => <a href={links.node(node)}>{node}</a>,
};

const WHOSE: Column<Container> = {
  title: "Application",
  class: "wide",
  cell: (row) => <ApplicationLink id={row.application} name={row.name} />,
};

export function ContainerTable({
  live,
  of,
}: {
  live: Rows<Container>;
  of: "node" | "application";
}) {
  const columns: Column<Container>[] = [
    {
      title: "Container",
      cell: (row) => [<code>{row.id}</code>, " ", row.details?.master && <Badge>Master</Badge>],
    },
    of === "node" ? WHOSE : WHERE,
    { title: "Size", class: "number", cell: ({ details }) => details && amounts(details.size) },
    { title: "Priority", class: "number", cell: ({ details }) => details?.priority },
    { title: "Granted", class: "number", cell: ({ details }) => details && time(details.created) },
    {
      title: "",
      class: "tight",
      cell: (row) => row.details && <a href={logsLink(row.application, row)}>Logs and files</a>,
    },
  ];
  const empty = "No container is running.";
  return (
    <>
      <Table
        name="Containers"
        columns={columns}
        rows={live.rows}
        id={({ id }) => id}
        empty={empty}
      />
      <Pages total={live.total} />
    </>
  );
}
