// Building elements. Strings become text nodes, never markup.

/** @typedef {Node | string | false | undefined} Child */

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Record<string, string>} attributes
 * @param {Child[]} children Those that are false or undefined are left out.
 */
export function element(tag, attributes, ...children) {
  const made = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, value);
  made.append(...children.filter((child) => child !== false && child !== undefined));
  return made;
}

/**
 * @template {HTMLElement} T
 * @param {string} id
 * @param {new () => T} type
 */
export function byId(id, type) {
  const found = document.getElementById(id);
  if (!(found instanceof type)) throw new TypeError(`the page has no ${type.name} #${id}`);
  return found;
}

/**
 * @param {string} label
 * @param {() => void} onClick
 */
export function button(label, onClick) {
  const made = element("button", { type: "button" }, label);
  made.addEventListener("click", () => onClick());
  return made;
}

/**
 * Lets a line end between the fields of a layout, which has no spaces. What is copied is unchanged.
 * @param {string} text
 */
export function breakable(text) {
  return text.split(/(?<=,)(?=[a-z])/).flatMap((part, place) => (place > 0 ? [element("wbr", {}), part] : [part]));
}

/** @param {[name: string, value: string | undefined][]} pairs Those with no value are left out. */
export function facts(pairs) {
  const items = pairs.map(
    ([name, value]) => value && element("div", {}, element("dt", {}, name), element("dd", {}, ...breakable(value))),
  );
  return element("dl", { class: "facts" }, ...items);
}

/** @param {unknown} error A message, or an error whose `cause` may be a remedy. */
export function problem(error) {
  const { message, cause } = error instanceof Error ? error : new Error(String(error));
  const help = typeof cause === "string" && element("span", { class: "muted" }, cause);
  return element("p", { class: "problem" }, message, help);
}

/**
 * Adds the options that a menu lacks. None is removed, so a choice or an open menu is not disturbed.
 * @param {HTMLSelectElement} select
 * @param {string[]} values
 */
export function offer(select, values) {
  const present = new Set(Array.from(select.options, (option) => option.value));
  select.append(...values.filter((value) => !present.has(value)).map((value) => new Option(value)));
}

/**
 * @param {number} count
 * @param {string} noun
 */
export function counted(count, noun) {
  return `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;
}
