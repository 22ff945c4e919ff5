import { Application, Listing, UI } from "../api";
import { Child, Fragment, h } from "../lib/dom";
import { live } from "../lib/live";
import { APPLICATION_COLUMNS, ApplicationTable } from "../parts/application_table";
import { Pages, paging, SearchBox, SetFilter, sorting, StateFilter } from "../parts/filters";
import { Card, Heading, loaded } from "../parts/widgets";
import { parameter } from "../router";

const STATES = ["RUNNING", "ACCEPTED", "FINISHED", "FAILED", "KILLED"];

export function applicationsPage(): Child {
  const [q, state, user, queue] = ["q", "state", "user", "queue"].map(parameter);
  const order = sorting("-id");
  const query = { q, state, user, queue, sort: order.by, ...paging() };
  const list = live<Listing<Application>>(`${UI}/apps`, query);
  const isFiltered = q || state || user || queue;
  return (
    <>
      <Heading title="Applications" />
      <div class="toolbar">
        <SearchBox hint="Search by id, name, user, queue, type or tag" />
        <StateFilter usual={STATES} counts={list.data?.states ?? {}} />
        {user && <SetFilter name="user" text={`User ${user}`} />}
        {queue && <SetFilter name="queue" text={`Queue ${queue}`} />}
      </div>
      <Card>
        {loaded(list, ({ rows, total }) => [
          <ApplicationTable
            name="Applications"
            rows={rows}
            columns={Object.values(APPLICATION_COLUMNS)}
            sorting={order}
            empty={isFiltered ? "No application matches." : "No application has been submitted."}
          />,
          <Pages total={total} />,
        ])}
      </Card>
    </>
  );
}
