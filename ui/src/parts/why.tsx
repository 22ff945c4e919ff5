// The manager's answer to "why does it wait?". The words and the arithmetic are all its own.

import { HEDDLE, Origin, Setting } from "../api";
import { Child, h } from "../lib/dom";
import { live } from "../lib/live";
import { links } from "../router";
import { Badge, Card, Key, loaded, whereSet } from "./widgets";

interface Change extends Origin {
  key: string;
  value: string | null;
  now: string | null;
}

interface Remedy {
  text: string;
  changes: Change[];
}

interface Wait {
  application: string;
  summary: string;
  neverFits: boolean;
  limits: { reason: string; text: string; settings: Setting[] }[];
  remedy: Remedy | null;
}

interface Answer {
  subject: string;
  summary: string;
  notes: string[];
  waits: Wait[];
}

function setting(one: Setting): Child {
  return (
    <small>
      <Key name={one.key ?? ""} /> = <code>{one.value}</code> ({whereSet(one)})
    </small>
  );
}

function remedy({ text, changes }: Remedy): Child {
  const set = changes.flatMap(({ key, value }) => (value === null ? [] : `${key}=${value}`));
  const unset = changes.flatMap(({ key, value }) => (value === null ? key : []));
  return (
    <div class="remedy">
      <p>{text}</p>
      {changes.length > 0 && (
        <a class="button primary" href={links.plan({ set, unset })}>
          Try this change
        </a>
      )}
    </div>
  );
}

function wait(one: Wait, answer: Answer): Child {
  return (
    <div class="wait">
      <p class="strong">
        {one.neverFits && [<Badge tone="bad">Can never fit</Badge>, " "]}
        {one.summary !== answer.summary && one.summary}{" "}
        {one.application !== answer.subject && (
          <a href={links.application(one.application)}>Open</a>
        )}
      </p>
      <ul>
        {one.limits.map((limit) => (
          <li>
            {limit.text}
            {limit.settings.map(setting)}
          </li>
        ))}
      </ul>
      {one.remedy && remedy(one.remedy)}
    </div>
  );
}

/** `subject` is a path such as "apps/ID". */
export function Why({ title, subject }: { title: string; subject: string }) {
  const feed = live<Answer>(`${HEDDLE}/why/${subject}`, {}, { pause: 4000 });
  return (
    <Card title={title} tone={feed.data?.waits.length ? "warn" : undefined}>
      {loaded(feed, (answer) => (
        <div class="why">
          {answer.summary && <p class="strong">{answer.summary}</p>}
          {answer.waits.map((one) => wait(one, answer))}
          {answer.notes.map((note) => (
            <p class="quiet">{note}</p>
          ))}
        </div>
      ))}
    </Card>
  );
}
