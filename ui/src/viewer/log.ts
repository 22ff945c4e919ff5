// Follows one log as it grows. Text is only appended, so a selection stays where it is.

import { address, call, Failure } from "../lib/http";

const FIRST_BYTES = 128 * 1024;
const MOST_BYTES = 1024 * 1024; // kept on the page, and the furthest that we fall behind

class Follower {
  private offset = 0;
  private decoder = new TextDecoder();
  private isBusy = false;

  constructor(
    private readonly element: HTMLElement,
    private readonly path: string,
  ) {}

  async catchUp(size: number): Promise<void> {
    if (this.isBusy || size === this.offset) return;
    const isFirst = this.offset === 0;
    if (isFirst || size < this.offset || size - this.offset > MOST_BYTES) this.startNear(size);
    this.isBusy = true;
    const url = address(this.path, { offset: this.offset });
    const piece = await call(url, (reply) => reply.arrayBuffer()).catch((no: Failure) => no);
    this.isBusy = false;
    if (piece instanceof Failure) return; // it is tried again at the next look
    // A log that has grown since `size` was read must not seem to have shrunk at the next look.
    const wanted = piece.slice(0, size - this.offset);
    this.offset += wanted.byteLength;
    this.append(this.decoder.decode(wanted, { stream: true }));
  }

  private startNear(size: number): void {
    this.offset = Math.max(size - FIRST_BYTES, 0);
    this.decoder = new TextDecoder();
    this.element.textContent = "";
    this.element.classList.toggle("cut", this.offset > 0);
  }

  private append(text: string): void {
    const { element } = this;
    const isAtEnd = element.scrollHeight - element.scrollTop - element.clientHeight < 8;
    element.append(text);
    let excess = (element.textContent ?? "").length - MOST_BYTES;
    for (; excess > 0 && element.childNodes.length > 1; element.firstChild?.remove()) {
      excess -= element.firstChild?.textContent?.length ?? 0;
      element.classList.add("cut");
    }
    if (isAtEnd) element.scrollTop = element.scrollHeight;
  }
}

const followers = new WeakMap<HTMLElement, Follower>();

/** Brings an element up to a log's present size. An element shows one log for its whole life. */
export function follow(element: HTMLElement, path: string, size: number): void {
  const follower = followers.get(element) ?? new Follower(element, path);
  followers.set(element, follower);
  void follower.catchUp(size);
}
