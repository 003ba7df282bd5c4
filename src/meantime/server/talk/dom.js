export const byId = (id) => document.getElementById(id);

/** A new element. Strings among the children become text, never markup. */
export function element(tag, className, ...children) {
  const node = document.createElement(tag);
  if (className) node.className = className;
  node.append(...children);
  return node;
}

export function button(label, className, onClick) {
  const node = element("button", className, label);
  node.type = "button";
  node.addEventListener("click", onClick);
  return node;
}

/** Makes a change to a scrolling list, and follows its end unless the reader has scrolled up. */
export function following(scroller, change) {
  const end = () => scroller.scrollHeight - scroller.clientHeight;
  const before = end();
  const wasAtEnd = before - scroller.scrollTop < 60;
  change();
  if (wasAtEnd && end() !== before) scroller.scrollTop = scroller.scrollHeight;
}

export function keepLast(list, count) {
  while (list.childElementCount > count) list.firstElementChild.remove();
}

/** Has a screen reader say this. */
export function announce(text) {
  byId("announcer").append(element("p", "", text));
  keepLast(byId("announcer"), 8);
}
