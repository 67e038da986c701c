// Building elements. Strings only ever become text nodes, so a label cannot become markup.

/** `h("button.primary", { onclick }, "Run")`. Empty attributes and children are left out. */
export function h(selector, ...children) {
  const [tag, ...classes] = selector.split(".");
  const element = document.createElement(tag);
  const attributes = children[0]?.constructor === Object ? children.shift() : {};
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else if (value != null && value !== false)
      element.setAttribute(name, value === true ? "" : value);
  }
  if (classes.length) element.classList.add(...classes);
  element.append(...present(children));
  return element;
}

const present = (children) => children.flat(Infinity).filter((child) => child);

/** Replace the children. The focus stays on the control that has the same `data-key`. */
export function fill(element, ...children) {
  const key = element.contains(document.activeElement) && document.activeElement.dataset.key;
  element.replaceChildren(...present(children));
  if (key) element.querySelector(`[data-key="${CSS.escape(key)}"]`)?.focus({ preventScroll: true });
}

/** A drop-down list of `[value, text]` pairs. The values may be of any type. */
export function select(choices, current, onChange, attributes = {}) {
  return h(
    "select",
    { ...attributes, onchange: (event) => onChange(choices[event.target.selectedIndex][0]) },
    choices.map(([value, text]) => h("option", { selected: value === current }, text)),
  );
}

/** A titled panel, with tools beside the title. */
export function card(name, title, tools, ...content) {
  const header = h("header", h("h2", title), h("div.tools", tools));
  return h(`section.card.${name}`, { "aria-label": title }, header, content);
}

/** What heads a form. */
export const intro = (title, about, tool) =>
  h("header.intro", h("div", h("h1", title), h("p.muted", about)), tool);

/** A plain table that scrolls. */
export const grid = (titles, rows) =>
  h(
    "div.grid",
    { tabindex: 0 },
    h(
      "table",
      h(
        "thead",
        h(
          "tr",
          titles.map((title) => h("th", { scope: "col" }, title)),
        ),
      ),
      h(
        "tbody",
        rows.map((cells) =>
          h(
            "tr",
            cells.map((cell) => h("td", cell)),
          ),
        ),
      ),
    ),
  );

export const fault = (...content) => h("p.fault", { role: "alert" }, content);

/** A button that waits for its action, and shows in `outlet` why that failed. */
export function actionButton(selector, text, outlet, action) {
  const onclick = async () => {
    if (button.ariaBusy) return;
    button.ariaBusy = "true";
    fill(outlet);
    try {
      await action();
    } catch (error) {
      fill(outlet, fault(error.message));
    } finally {
      button.ariaBusy = null;
    }
  };
  const button = h(selector, { type: "button", onclick }, text);
  return button;
}

export function save(blob, name) {
  const href = URL.createObjectURL(blob);
  h("a", { href, download: name }).click();
  URL.revokeObjectURL(href);
}

/** A colour of the style sheet, for what is drawn on a canvas or in a chart. */
export const colour = (name) =>
  getComputedStyle(document.body).getPropertyValue(`--${name}`).trim();

const ruler = new OffscreenCanvas(1, 1).getContext("2d");
export const fontFamily = getComputedStyle(document.body).fontFamily;

export function textWidth(text, size) {
  ruler.font = `${size}px ${fontFamily}`;
  return Math.ceil(ruler.measureText(text).width);
}
