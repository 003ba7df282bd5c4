// What several pages are made of.

import { element } from "../assets/dom.js";
import { search } from "./api.js";
import * as format from "./format.js";

export const make = (tag, properties, ...children) =>
  Object.assign(element(tag, "", ...children), properties);
export const route = (path, query = {}) => `#/${path}?${search(query)}`.replace(/\?$/, "");
export const link = (href, ...children) => make("a", { href }, ...children);
export const badge = (tone, text) => element("span", `badge ${tone}`, text);
export const remark = (...parts) => element("span", "muted", ...parts);
export const quote = (text) => (text ? make("q", { dir: "auto" }, format.visible(text)) : "");
export const empty = (title, text) =>
  element("div", "empty", element("h3", "", title), element("p", "muted", text));

export function heading(title, text, ...controls) {
  document.title = `${title} · meantime`;
  const lead = element("div", "lead", element("h2", "", title), element("p", "muted", text));
  return element("div", "heading", lead, ...controls);
}

export function panel(title, body, ...asides) {
  const head = element("div", "panel-head", element("h2", "", title), ...asides);
  return element("section", "panel", head, body);
}

/** Links of which one is current. Each choice is its label, address and whether it is. */
export function tabs(label, choices) {
  const links = choices.map(([text, href, current], index) =>
    make("a", { id: `tab-${index}`, href, ariaCurrent: current ? "true" : null }, ...[text].flat()),
  );
  return make("nav", { className: "tabs", ariaLabel: label }, ...links);
}

/** Each figure is its name, its value and a remark. */
export function tiles(figures) {
  const tile = ([name, value, remark]) =>
    element(
      "div",
      "panel",
      element("dt", "", name),
      element("dd", "figure", value),
      element("dd", "muted", remark),
    );
  return element("dl", "tiles", ...figures.map(tile));
}

/** Each column is its heading, its class, and a function from a row to the cell's content. */
export function table(columns, rows) {
  const cells = (row) =>
    columns.map(([name, kind, content]) => {
      const cell = element("td", kind, ...[content(row)].flat());
      cell.dataset.name = name;
      return cell;
    });
  const head = element("tr", "", ...columns.map(([name, kind]) => element("th", kind, name)));
  const body = rows.map((row) => element("tr", "", ...cells(row)));
  return element("table", "", element("thead", "", head), element("tbody", "", ...body));
}

export function pairs(object) {
  const entries = Object.entries(object).flatMap(([name, value]) => [
    element("dt", "", format.visible(name)),
    element("dd", "", format.value(value)),
  ]);
  return element("dl", "pairs", ...entries);
}

/** Leaves the page alone if nothing changed, and otherwise keeps the focus on the same link. */
export function update(parent, ...children) {
  const [next, focused] = [element("div", "", ...children), document.activeElement];
  if (next.innerHTML === parent.innerHTML) return;
  const href = parent.contains(focused) && focused.href;
  parent.replaceChildren(...children);
  [...parent.querySelectorAll("a")].find((a) => a.href === href)?.focus({ preventScroll: true });
}

const ENDINGS = { closed: "Ended", hung_up: "Ended", budget: "Over budget", lost: "Node lost" };

export function ending({ reason }) {
  if (reason === null) return badge("known live", "Live");
  const tone = ["error", "lost"].includes(reason) ? "bad" : "plain";
  return badge(tone, ENDINGS[reason] ?? format.words(reason));
}
