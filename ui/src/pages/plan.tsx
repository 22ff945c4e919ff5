import { Child } from "../lib/dom";
export function planPage(): Child {
  return null;
}
