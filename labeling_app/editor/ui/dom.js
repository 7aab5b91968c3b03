/**
 * Makes an element. Strings become text nodes, so people's words are never read as markup.
 * @param {string} selector Such as "button.primary".
 * @param {Record<string, any>} [properties] Names with a hyphen, and `role`, are attributes.
 * @param {...(Node | string | false | null | undefined)} children
 * @returns {any}
 */
export function h(selector, properties = {}, ...children) {
  const [tag, ...classes] = selector.split(".");
  const element = document.createElement(tag);
  element.classList.add(...classes);
  for (const [name, value] of Object.entries(properties)) {
    if (name.includes("-") || name === "role") element.setAttribute(name, value);
    else element[name] = value;
  }
  element.append(...children.filter(Boolean));
  return element;
}

/** Leaves an unchanged text alone, which spares the layout and screen readers. @param {Node} node @param {string} text */
export function setText(node, text) {
  if (node.textContent !== text) node.textContent = text;
}

/** @param {number} count @param {string} noun */
export function counted(count, noun) {
  return `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;
}
