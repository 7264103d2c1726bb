// Building elements. Strings always become text, never markup.

/** @typedef {Node | string | null | undefined | false} Child Absent children are skipped. */

/** @param {Child[]} children */
const present = (children) => /** @type {(Node | string)[]} */ (children.filter(Boolean));

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {string | Partial<HTMLElementTagNameMap[Tag]>} properties A string is the class.
 * @param {Child[]} children
 */
export function el(tag, properties, ...children) {
  const made = document.createElement(tag);
  Object.assign(made, typeof properties === "string" ? { className: properties } : properties);
  made.append(...present(children));
  return made;
}

/**
 * @param {Element} parent
 * @param {Child[]} children
 */
export function fill(parent, ...children) {
  parent.replaceChildren(...present(children));
}

/** @type {WeakMap<Element, string>} */
const filledFrom = new WeakMap();

/**
 * Fills the parent anew only when its data has changed, so that focus and clicks survive.
 * @template Data
 * @param {Element} parent
 * @param {Data} data
 * @param {(data: Data) => Child[]} render
 */
export function refill(parent, data, render) {
  const key = JSON.stringify(data);
  if (filledFrom.get(parent) === key) return;
  filledFrom.set(parent, key);
  fill(parent, ...render(data));
}

/**
 * @param {string} className
 * @param {(event: MouseEvent) => unknown} onclick
 * @param {Child[]} children
 */
export function button(className, onclick, ...children) {
  return el("button", { type: "button", className, onclick }, ...children);
}

/**
 * @param {keyof typeof ICONS} name
 * @param {string} label
 * @param {(event: MouseEvent) => unknown} onclick
 */
export function iconButton(name, label, onclick) {
  return Object.assign(button(`icon ${name}`, onclick, icon(name)), {
    ariaLabel: label,
    title: label,
  });
}

/**
 * @param {string} label
 * @param {HTMLElement} control
 */
export function field(label, control) {
  return el("label", "field", el("span", "", label), control);
}

/**
 * @param {string} name
 * @param {[value: string, label: string][]} options
 */
export function select(name, options) {
  return el("select", { name }, ...options.map(([value, text]) => el("option", { value }, text)));
}

/**
 * @param {string} className
 * @param {() => unknown} submit
 * @param {Child[]} children
 */
export function form(className, submit, ...children) {
  const made = el("form", className, ...children);
  made.onsubmit = (event) => {
    event.preventDefault();
    submit();
  };
  return made;
}

/** @param {[name: string, value: Child][]} rows Those without a value are left out. */
export function facts(rows) {
  const shown = rows.filter(([, value]) => value);
  return el(
    "dl",
    "facts",
    ...shown.flatMap(([name, it]) => [el("dt", "", name), el("dd", "", it)]),
  );
}

/**
 * @param {string} summary
 * @param {() => Child} content Made when it is first opened.
 */
export function disclosure(summary, content) {
  const made = el("details", "", el("summary", "", summary));
  made.addEventListener("toggle", () => made.append(content() || ""), { once: true });
  return made;
}

/** @param {unknown} value */
export function json(value) {
  return el("pre", { tabIndex: 0 }, JSON.stringify(value, null, 2));
}

const ICONS = {
  logo: "M12 21s7-5.6 7-11a7 7 0 0 0-14 0c0 5.4 7 11 7 11ZM9 10.2l2.2 2.2L15.2 8",
  stop: "M7 7h10v10H7Z",
  send: "M12 19V5M6 11l6-6 6 6",
  plus: "M12 6v12M6 12h12",
  minus: "M6 12h12",
  fit: "M4 9V4h5M15 4h5v5M20 15v5h-5M9 20H4v-5",
  close: "M6 6l12 12M18 6 6 18",
  check: "M5 12.5l4.5 4.5L19 7.5",
  warning: "M12 4 2.5 20h19ZM12 10v4.5M12 17.3v.2",
  theme: "M20 14.5A8.5 8.5 0 0 1 9.5 4 8.5 8.5 0 1 0 20 14.5Z",
  microphone: "M9 6a3 3 0 0 1 6 0v5a3 3 0 0 1-6 0ZM5.5 11a6.5 6.5 0 0 0 13 0M12 17.5V21",
  speaker: "M4 9.5h3.5L12 5.5v13l-4.5-4H4ZM15.5 9a4 4 0 0 1 0 6M18 6.5a7.5 7.5 0 0 1 0 11",
  phone:
    "M8 3h8a1.5 1.5 0 0 1 1.5 1.5v15A1.5 1.5 0 0 1 16 21H8a1.5 1.5 0 0 1-1.5-1.5v-15A1.5 1.5 0 0 1 8 3ZM11 17.5h2",
  edit: "M4 20l1-4.5L16 4.5 19.5 8 8.5 19ZM13.5 7l3.5 3.5",
  back: "M14.5 6l-6 6 6 6",
};

/** @param {keyof typeof ICONS} name */
export function icon(name) {
  const namespace = "http://www.w3.org/2000/svg";
  const svg = document.createElementNS(namespace, "svg");
  svg.setAttribute("viewBox", "0 0 24 24");
  svg.ariaHidden = "true";
  svg.appendChild(document.createElementNS(namespace, "path")).setAttribute("d", ICONS[name]);
  return svg;
}
