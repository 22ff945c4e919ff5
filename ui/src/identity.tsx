// Who the reader says they are. The daemons decide whether to believe it.

import { Session, UI } from "./api";
import { h, redraw } from "./lib/dom";
import { address, caller, getJson, sendJson } from "./lib/http";
import { live, refreshAll } from "./lib/live";
import { store, stored } from "./lib/stored";
import { ask, closeDialog } from "./parts/dialog";

const SESSION = `${UI}/session`;

/** Read anew as each page is drawn, since another tab may have changed it. */
export function recallName(): void {
  caller.name = stored("user");
}

export function session(): Session | undefined {
  return live<Session>(SESSION, {}, { pause: 30_000 }).data;
}

/** The cookie, or a proxy in front of the manager, may have given it too. */
export function ownName(): string {
  return session()?.user ?? caller.name;
}

async function forgetName(): Promise<void> {
  const farewell = address(SESSION);
  store("user", "");
  closeDialog();
  // A name that the manager does not believe has no cookie to remove.
  await sendJson("DELETE", farewell, {}).catch(() => undefined);
  refreshAll();
}

export function askName(then?: () => void): void {
  const name = ownName();
  const act = async (form: FormData) => {
    const given = String(form.get("name")).trim();
    await getJson(address(SESSION, { "user.name": given }));
    store("user", given);
    recallName();
    redraw();
  };
  const body = [
    <p>
      Killing a job, reading its logs and trying a change all take a name. On the manager's own
      machine it must be your account's, unless you are an administrator.
    </p>,
    <label>
      User name
      <input name="name" required autofocus value={name || session()?.account || ""} />
    </label>,
    name && (
      <button type="button" class="link" onclick={forgetName}>
        Go on without a name
      </button>
    ),
  ];
  ask({ title: "Who are you?", body, action: "Continue", act, then });
}

export function withName(then: () => void): void {
  if (ownName()) then();
  else askName(then);
}

export function NameButton() {
  return (
    <button type="button" onclick={() => askName()}>
      Say who you are
    </button>
  );
}
