import { Application, Attempt, hasEnded, Particulars, UI } from "../api";
import { NameButton } from "../identity";
import { Child, Fragment, h } from "../lib/dom";
import { amounts, counted, duration, memory, stateName, time } from "../lib/format";
import { live } from "../lib/live";
import { KillButton } from "../parts/application_table";
import { ContainerTable, logsLink } from "../parts/container_table";
import { paging } from "../parts/filters";
import { nodeViewer } from "../parts/node_viewer";
import { Column, Table } from "../parts/table";
import { Why } from "../parts/why";
import { Badge, Card, Choices, Facts, Heading, loaded, Meter, Note, State } from "../parts/widgets";
import { links, parameter, segment, setParameters } from "../router";

type Whole = Application<Particulars>;

function privateFacts(details: Particulars): Record<string, Child> {
  const { used, pending, reserved, resourceSeconds: spent } = details;
  const hours = `${memory(spent["memory-mb"] / 3600)}·h, ${(spent.vcores / 3600).toFixed(1)} vcore·h`;
  return {
    Submitted: time(details.started),
    Launched: details.launched > 0 && time(details.launched),
    Finished: details.finished > 0 && time(details.finished),
    Elapsed: duration(details.elapsed),
    Expires: details.expires > 0 && time(details.expires),
    Holds: details.containers > 0 && amounts(used),
    "Waits for": details.pendingContainers > 0 && amounts(pending),
    Reserved: reserved["memory-mb"] > 0 && amounts(reserved),
    "Used so far": spent["memory-mb"] >= 1024 * 3600 && hours,
    Preempted: details.preemptedContainers > 0 && counted(details.preemptedContainers, "container"),
    "Node label": details.label,
    Master: details.unmanaged && "Unmanaged",
    "Log aggregation": details.logStatus !== "DISABLED" && stateName(details.logStatus),
  };
}

function facts(application: Whole): Record<string, Child> {
  const { user, queue, tags, details } = application;
  return {
    User: <a href={links.applications({ user })}>{user}</a>,
    Queue: <a href={links.queue(queue)}>{queue}</a>,
    Type: application.type,
    Priority: application.priority,
    Progress: application.state === "RUNNING" && <Meter fraction={application.progress} />,
    ...(details && privateFacts(details)),
    Tags: tags.length > 0 && tags.map((tag) => [<Badge>{tag}</Badge>, " "]),
  };
}

function attemptTable(application: string, attempts: Attempt[]): Child {
  const remarks = ({ diagnostics, blacklist }: Attempt) => [
    diagnostics && <pre tabindex={0}>{diagnostics}</pre>,
    blacklist.length > 0 && <small>Avoids {blacklist.join(", ")}</small>,
  ];
  const columns: Column<Attempt>[] = [
    { title: "Attempt", cell: (row) => [<code>{row.id}</code>, remarks(row)] },
    {
      title: "State",
      // An attempt is FINISHED even if its master reported a failure, so that is not green.
      cell: ({ state }) =>
        state === "FINISHED" ? <Badge>Finished</Badge> : <State state={state} />,
    },
    {
      title: "Master's node",
      cell: ({ master }) => (master ? <a href={links.node(master.node)}>{master.node}</a> : "–"),
    },
    { title: "Started", class: "number", cell: (row) => time(row.started) },
    { title: "Finished", class: "number", cell: (row) => time(row.finished) },
    {
      title: "",
      class: "tight",
      cell: ({ master }) => master && <a href={logsLink(application, master)}>Master's logs</a>,
    },
  ];
  const rows = [...attempts].reverse();
  const empty = "It has had no attempt.";
  return <Table name="Attempts" columns={columns} rows={rows} id={({ id }) => id} empty={empty} />;
}

function tabs(application: Whole, details: Particulars): Child {
  const tab = parameter("tab") ?? (hasEnded(application) ? "attempts" : "containers");
  const choices = [
    { value: "containers", name: "Containers", count: details.live.total },
    { value: "attempts", name: "Attempts", count: details.attempts.length },
    { value: "logs", name: "Logs and files" },
  ];
  const choose = (value: string) => setParameters({ tab: value });
  return (
    <Card key="tabs">
      <Choices look="tabs" name="Show" choices={choices} chosen={tab} choose={choose} />
      {tab === "containers" && <ContainerTable live={details.live} of="application" />}
      {tab === "attempts" && attemptTable(application.id, details.attempts)}
      {tab === "logs" && nodeViewer(application.id, details)}
    </Card>
  );
}

function body(application: Whole, details: Particulars): Child {
  // A running job waits on and off, which would make its log jump up and down.
  const wantsMore = details.pendingContainers > 0 && parameter("tab") !== "logs";
  const isWaiting = application.state === "ACCEPTED" || wantsMore;
  const hasFailed = application.state === "FAILED";
  // While it waits, the diagnostics are the short form of the answer to why.
  const remarks = !isWaiting && details.diagnostics;
  return [
    isWaiting && <Why title="Why it waits" subject={`apps/${segment(application.id)}`} />,
    remarks && (
      <Card title="Diagnostics" tone={hasFailed ? "bad" : undefined}>
        <pre tabindex={0}>{remarks}</pre>
      </Card>
    ),
    tabs(application, details),
  ];
}

function whole(application: Whole): Child {
  const { id, details } = application;
  const above = [<a href={links.applications()}>Applications</a>, " / ", <code>{id}</code>];
  return (
    <>
      <Heading title={application.name.trim() || id} above={above}>
        <State state={application.state} />
        {details?.ownPages && (
          <a class="button" href={details.ownPages} target="_blank" rel="noopener">
            {hasEnded(application) ? "Its history" : "Its own pages"} ↗
          </a>
        )}
        {!hasEnded(application) && <KillButton application={application} />}
      </Heading>
      <Card>
        <Facts facts={facts(application)} />
      </Card>
      {details ? (
        body(application, details)
      ) : (
        <Note>
          <p>The rest is for its owner, its viewers and administrators.</p>
          <NameButton />
        </Note>
      )}
    </>
  );
}

export function applicationPage(id: string): Child {
  return loaded(live<Whole>(`${UI}/apps/${segment(id)}`, paging()), whole);
}
