// Describes a page as a tree, and changes only those parts of the document that differ. So focus,
// selection and scrolling outlast an update. A string only ever becomes text or an attribute.

export type Child = Tree | string | number | boolean | null | undefined | Child[];

export interface Props {
  key?: string | number;
  style?: Record<string, string>;
  /** Runs after each update of the element. */
  after?: (element: never) => void;
  [name: string]: unknown;
}

export interface Tree {
  tag: string;
  props: Props;
  children: (Tree | string)[];
}

declare global {
  namespace JSX {
    type Element = Tree;
    type IntrinsicElements = Record<string, Props>;
    interface IntrinsicAttributes {
      key?: string | number;
    }
    interface ElementChildrenAttribute {
      children: unknown;
    }
  }
}

export const Fragment = "";

// What is absent leaves an empty text, so that its siblings keep their places.
function flatten(child: Child): (Tree | string)[] {
  if (Array.isArray(child)) return child.flatMap(flatten);
  if (child === null || child === undefined || typeof child === "boolean") return [""];
  if (typeof child !== "object") return [String(child)];
  return child.tag === Fragment ? child.children : [child];
}

export function h(
  tag: string | ((props: Props) => Tree),
  props: Props | null,
  ...children: Child[]
): Tree {
  if (typeof tag === "string") return { tag, props: props ?? {}, children: flatten(children) };
  const tree = tag({ ...props, children });
  return props?.key === undefined ? tree : { ...tree, props: { ...tree.props, key: props.key } };
}

interface Shown {
  node: Element | Text;
  props: Props;
  children: Map<string, Shown>;
}

const SVG = "http://www.w3.org/2000/svg";
let afterwards: (() => void)[] = [];

function setProp(element: HTMLElement, name: string, value: unknown): void {
  if (name.startsWith("on")) {
    const handle = (event: Event) => {
      (value as (event: Event) => void)(event);
      redraw();
    };
    Object.assign(element, { [name]: value ? handle : null });
  } else if (name === "style") {
    for (const [property, text] of Object.entries((value ?? {}) as Record<string, string>)) {
      element.style.setProperty(property, text);
    }
  } else if (name === "value") {
    const field = element as HTMLInputElement;
    if (field.value !== value || field.localName === "option") field.value = String(value ?? "");
  } else if (value === undefined || (value === false && !name.startsWith("aria-"))) {
    element.removeAttribute(name);
  } else {
    element.setAttribute(name, String(value));
  }
}

function update(shown: Shown, tree: Tree | string): void {
  if (typeof tree === "string") {
    if (shown.node.nodeValue !== tree) shown.node.nodeValue = tree;
    return;
  }
  const element = shown.node as HTMLElement;
  updateChildren(shown, tree.children);
  for (const name of Object.keys({ ...shown.props, ...tree.props })) {
    if (name !== "key" && name !== "after" && tree.props[name] !== shown.props[name]) {
      setProp(element, name, tree.props[name]);
    }
  }
  shown.props = tree.props;
  const after = tree.props.after;
  if (after) afterwards.push(() => after(element as never));
}

function create(tree: Tree | string, parent: Element): Shown {
  const node =
    typeof tree === "string"
      ? document.createTextNode(tree)
      : tree.tag === "svg" || parent.namespaceURI === SVG
        ? document.createElementNS(SVG, tree.tag)
        : document.createElement(tree.tag);
  return { node, props: {}, children: new Map() };
}

function identify(children: (Tree | string)[]): Map<string, Tree | string> {
  const named = new Map<string, Tree | string>();
  let place = 0;
  for (const child of children) {
    const [tag, key] = typeof child === "string" ? ["", undefined] : [child.tag, child.props.key];
    const own = `${tag}=${key}`;
    named.set(key === undefined || named.has(own) ? `${tag}#${place++}` : own, child);
  }
  return named;
}

function updateChildren(parent: Shown, children: (Tree | string)[]): void {
  const element = parent.node as Element;
  const wanted = identify(children);
  for (const [name, { node }] of parent.children) {
    if (!wanted.has(name)) {
      node.remove();
      parent.children.delete(name);
    }
  }
  let next = element.firstChild;
  for (const [name, tree] of wanted) {
    const shown = parent.children.get(name) ?? create(tree, element);
    parent.children.set(name, shown);
    update(shown, tree);
    // An element that is moved loses the focus, so the others are moved around it.
    if (shown.node === next || shown.node.contains(document.activeElement)) {
      next = shown.node.nextSibling;
    } else {
      element.insertBefore(shown.node, next);
    }
  }
}

let draw = (): void => undefined;
let isDue = false;

/** Describes the page anew, soon. Every event handler in a tree is followed by this. */
export function redraw(): void {
  if (isDue) return;
  isDue = true;
  queueMicrotask(() => {
    isDue = false;
    draw();
  });
}

export function mount(view: () => Child): void {
  const root: Shown = { node: document.body, props: {}, children: new Map() };
  draw = () => {
    afterwards = [];
    updateChildren(root, flatten(view()));
    for (const work of afterwards) work();
  };
  redraw();
}
