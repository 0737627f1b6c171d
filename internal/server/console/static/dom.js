// Builds and updates elements. A string always becomes a text node, and never markup.

/** @typedef {Node | string | number | false | null | undefined} Leaf */
/** @typedef {Leaf | Leaf[]} Child */
/** @typedef {Record<string, string | number | boolean | null | undefined | ((event: any) => unknown)>} Attributes */

/**
 * Makes an HTML element. An attribute that is false or missing is left out, and a function such as `onclick` handles events.
 * The content security policy forbids a `style` attribute: use a class, or set `element.style`.
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Attributes} [attributes]
 * @param {...Child} children
 * @returns {HTMLElementTagNameMap[Tag]}
 */
export function h(tag, attributes = {}, ...children) {
  return furnish(document.createElement(tag), attributes, children);
}

/**
 * Is `h` for SVG.
 * @template {keyof SVGElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Attributes} [attributes]
 * @param {...Child} children
 * @returns {SVGElementTagNameMap[Tag]}
 */
export function svg(tag, attributes = {}, ...children) {
  return furnish(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
}

/**
 * @template {Element} E
 * @param {E} element
 * @param {Attributes} attributes
 * @param {Child[]} children
 */
function furnish(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") Object.assign(element, { [name]: value });
    else if (value !== false && value != null) element.setAttribute(name, value === true ? "" : String(value));
  }
  element.append(...nodes(children));
  return element;
}

/** @param {Child[]} children */
function nodes(children) {
  return children
    .flat()
    .filter((child) => child !== false && child != null)
    .map((child) => (child instanceof Node ? child : document.createTextNode(String(child))));
}

/**
 * Replaces an element's children.
 * @param {Element} parent
 * @param {...Child} children
 */
export function fill(parent, ...children) {
  parent.replaceChildren(...nodes(children));
}

/**
 * Makes an element's children look like new ones, changing only what differs, so that the focus, the selection and the
 * scroll outlast a refresh. The new ones may be thrown away, so keep no reference to them. Only `onclick` is carried over.
 * @param {Element} parent
 * @param {...Child} children
 */
export function update(parent, ...children) {
  const [old, wanted] = [[...parent.childNodes], nodes(children)];
  for (const [i, node] of wanted.entries()) {
    if (i < old.length) patch(old[i], node);
    else parent.append(node);
  }
  for (const extra of old.slice(wanted.length)) extra.remove();
}

/**
 * @param {ChildNode} old
 * @param {Node} wanted
 */
function patch(old, wanted) {
  if (old.nodeName !== wanted.nodeName) {
    old.replaceWith(wanted);
  } else if (old instanceof Element && wanted instanceof Element) {
    for (const name of old.getAttributeNames()) {
      if (!wanted.hasAttribute(name)) old.removeAttribute(name);
    }
    for (const { name, value } of wanted.attributes) {
      if (old.getAttribute(name) === value) continue;
      if (name === "style") /** @type {HTMLElement} */ (old).style.cssText = value;
      else old.setAttribute(name, value);
    }
    /** @type {HTMLElement} */ (old).onclick = /** @type {HTMLElement} */ (wanted).onclick;
    update(old, [...wanted.childNodes]);
  } else if (old.nodeValue !== wanted.nodeValue) {
    old.nodeValue = wanted.nodeValue;
  }
}
