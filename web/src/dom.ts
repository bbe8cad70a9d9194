// Views are plain values, and patch() makes the page match one. It keeps every element that it can, and with it focus,
// selection and scrolling. A string only ever becomes a text node.

type Style = Record<string, string>;
type Handler = (event: never) => void;

/** Attributes, besides `key`, `style`, `value` and handlers such as `onclick`. `false` and `undefined` leave one out. */
export type Props = Record<string, string | number | boolean | undefined | Style | Handler>;

class Tag {
  constructor(
    readonly selector: string,
    readonly props: Props,
    readonly children: View,
  ) {}
}

/** An Element is put in as it is, and left alone. */
export type View = Tag | Element | string | number | false | null | undefined | readonly View[];

function isProps(value: Props | View): value is Props {
  return typeof value === "object" && value !== null && Object.getPrototypeOf(value) === Object.prototype;
}

/** `h("td.number", { title }, count)`. Siblings that come and go need a `key`. */
export function h(selector: string, first?: Props | View, ...rest: View[]): View {
  return isProps(first) ? new Tag(selector, first, rest) : new Tag(selector, {}, [first, ...rest]);
}

const drawn = new WeakMap<Node, { key: string; props: Props }>();

function flatten(view: View, place: string, found: Map<string, Tag | Element | string>): void {
  if (view === false || view === null || view === undefined) return;
  if (view instanceof Tag) {
    const { key } = view.props;
    const name = `${view.selector} ${typeof key === "string" ? `#${key}` : place}`;
    found.set(found.has(name) ? `${name} ${place}` : name, view);
  } else if (view instanceof Element) {
    found.set(`element ${place}`, view);
  } else if (typeof view === "object") {
    view.forEach((each, index) => flatten(each, `${place}.${index}`, found));
  } else {
    found.set(`text ${place}`, String(view));
  }
}

function setProp(element: HTMLElement, name: string, value: Props[string]): void {
  if (name.startsWith("on")) {
    Reflect.set(element, name, typeof value === "function" ? value : null);
  } else if (name === "value" && (element instanceof HTMLInputElement || element instanceof HTMLSelectElement)) {
    const isBeingTyped = element instanceof HTMLInputElement && element === document.activeElement;
    if (!isBeingTyped && typeof value === "string" && element.value !== value) element.value = value;
  } else if (typeof value === "object") {
    for (const [property, setting] of Object.entries(value)) element.style.setProperty(property, setting);
  } else if (value === false || value === undefined) {
    element.removeAttribute(name);
  } else if (name !== "key" && element.getAttribute(name) !== (value === true ? "" : String(value))) {
    element.setAttribute(name, value === true ? "" : String(value));
  }
}

function realise(key: string, view: Tag | Element | string, old: Node | undefined): Node {
  if (view instanceof Element) return view;
  if (typeof view === "string") {
    const text = old ?? document.createTextNode(view);
    if (text.nodeValue !== view) text.nodeValue = view;
    drawn.set(text, { key, props: {} });
    return text;
  }
  const [name = "div", ...classes] = view.selector.split(".");
  const element = old instanceof HTMLElement ? old : document.createElement(name);
  if (typeof view.props.class === "string" && view.props.class !== "") classes.push(view.props.class);
  const props: Props = { ...view.props, class: classes.length > 0 && classes.join(" ") };
  patch(element, view.children);
  for (const each of Object.keys({ ...drawn.get(element)?.props, ...props })) setProp(element, each, props[each]);
  drawn.set(element, { key, props });
  return element;
}

export function patch(parent: Element, view: View): void {
  const wanted = new Map<string, Tag | Element | string>();
  flatten(view, "", wanted);
  const old = new Map([...parent.childNodes].map((node) => [drawn.get(node)?.key, node]));
  const nodes = new Set([...wanted].map(([key, each]) => realise(key, each, old.get(key))));
  for (const node of [...parent.childNodes]) {
    if (!nodes.has(node)) node.remove();
  }
  let next = parent.firstChild;
  for (const node of nodes) {
    if (node === next) next = next.nextSibling;
    else parent.insertBefore(node, next);
  }
}

export function element<Name extends keyof HTMLElementTagNameMap>(name: Name, className: string) {
  return Object.assign(document.createElement(name), { className });
}
