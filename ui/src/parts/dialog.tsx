// One modal question at a time. The browser keeps the focus in it, and closes it on Escape.

import { Child, h, redraw } from "../lib/dom";
import { Failure } from "../lib/http";
import { Note } from "./widgets";

export interface Question {
  title: string;
  body: Child;
  action: string;
  isDestructive?: boolean;
  /** Its Failure is shown, and the dialog stays. */
  act: (form: FormData) => Promise<void>;
  /** Runs once it has acted, and closed. */
  then?: () => void;
}

let open: (Question & { key: number; complaint?: string; isBusy?: boolean }) | undefined;
let asked = 0;

export function ask(question: Question): void {
  closeDialog();
  open = { ...question, key: ++asked };
  redraw();
}

// Unlike removing it, this gives the focus back to where it was.
export function closeDialog(): void {
  document.querySelector("dialog")?.close();
  open = undefined;
  redraw();
}

async function submit(event: Event): Promise<void> {
  event.preventDefault();
  const question = open;
  if (!question || question.isBusy) return;
  question.isBusy = true;
  try {
    await question.act(new FormData(event.target as HTMLFormElement));
    if (open === question) closeDialog();
    question.then?.();
  } catch (failure) {
    question.complaint = (failure as Failure).message;
    question.isBusy = false;
    redraw();
  }
}

export function dialog(): Child {
  if (!open) return null;
  const show = (element: HTMLDialogElement) => element.open || element.showModal();
  return (
    <dialog key={open.key} aria-label={open.title} after={show} oncancel={closeDialog}>
      <form onsubmit={submit}>
        <h2>{open.title}</h2>
        {open.body}
        {open.complaint && <Note tone="bad">{open.complaint}</Note>}
        <div class="actions">
          <button type="button" onclick={closeDialog}>
            Cancel
          </button>
          <button type="submit" class={open.isDestructive ? "danger" : "primary"}>
            {open.action}
          </button>
        </div>
      </form>
    </dialog>
  );
}
