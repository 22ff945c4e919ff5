// The manager's answer to "why does it wait?". The words and the arithmetic are all its own.

import { HEDDLE, Origin } from "../api";
import { Child, h } from "../lib/dom";
import { live } from "../lib/live";
import { links } from "../router";
import { Badge, Card, Key, loaded, whereSet } from "./widgets";

interface Setting extends Origin {
  value: string | null;
}

interface Change {
  key: string;
  value: string;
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
  kind: "application" | "queue" | "node";
  subject: string;
  summary: string;
  notes: string[];
  waits: Wait[];
  ranOutOfTime: boolean;
}

function setting(one: Setting): Child {
  return (
    <small>
      <Key name={one.key ?? ""} />
      {one.value !== null && <code> = {one.value}</code>} ({whereSet(one)})
    </small>
  );
}

function remedy({ text, changes }: Remedy): Child {
  const set = changes.map(({ key, value }) => `${key}=${value}`);
  return (
    <div class="remedy">
      <p>{text}</p>
      {changes.length > 0 && (
        <a class="button primary" href={links.plan({ set })}>
          Try this change
        </a>
      )}
    </div>
  );
}

function wait(one: Wait, answer: Answer): Child {
  const noRemedy = answer.ranOutOfTime
    ? "There was no time to find a change that would let it start."
    : "No change to the queues or the nodes was found that would let it start.";
  return (
    <div class="wait">
      <p class="strong">
        {one.neverFits && [<Badge tone="bad">Can never fit</Badge>, " "]}
        {one.summary}{" "}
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
      {one.remedy ? remedy(one.remedy) : <p class="quiet">{noRemedy}</p>}
    </div>
  );
}

/** `subject` is a path such as "apps/ID". */
export function Why({ title, subject }: { title: string; subject: string }) {
  // Each answer may cost the manager a copy of its state.
  const feed = live<Answer>(`${HEDDLE}/why/${subject}`, {}, { pause: 15_000 });
  return (
    <Card title={title} tone={feed.data?.waits.length ? "warn" : undefined}>
      {loaded(feed, (answer) => (
        <div class="why">
          {(answer.kind !== "application" || answer.waits.length === 0) && <p>{answer.summary}</p>}
          {answer.waits.map((one) => wait(one, answer))}
          {answer.notes.map((note) => (
            <p class="quiet">{note}</p>
          ))}
        </div>
      ))}
    </Card>
  );
}
