// Building the page. Text only ever enters as text nodes, so a star's or file's name cannot become markup.

export const byId = (id) => document.getElementById(id);

export function element(tag, properties = {}, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children);
  return node;
}

export const paragraph = (className, text) => element("p", { className }, text);
export const capitalised = (text) => text[0].toUpperCase() + text.slice(1);
export const count = (number) => number.toLocaleString("en");
export const fixed = (value, digits) => (value == null ? "–" : value.toFixed(digits));
export const significant = (value, digits) => String(Number(value.toPrecision(digits)));

export const MODE_NAMES = { F: "fundamental mode (RRab)", "1O": "first overtone (RRc)" };
export const MODE_COLOURS = { F: "#d55e00", "1O": "#0072b2" };

/** A table whose columns are numbers, except for those whose index is in `textColumns`. */
export function table(headings, rows, textColumns = [0]) {
  const line = (tag, cells) =>
    element("tr", {}, ...cells.map((cell, index) =>
      element(tag, { className: textColumns.includes(index) ? "text" : "" }, cell)));
  return element("table", {},
    element("thead", {}, line("th", headings)),
    element("tbody", {}, ...rows.map((cells) => line("td", cells))));
}

/** A short line, or with `width` 10 a block of colour. */
export function swatch({ colour, dash = [], width = 2.5 }) {
  const svg = (tag, attributes) => {
    const node = document.createElementNS("http://www.w3.org/2000/svg", tag);
    for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
    return node;
  };
  const length = width < 10 ? 24 : 10;
  const box = svg("svg", { class: "swatch", width: length, height: 10, "aria-hidden": true });
  box.append(svg("path", {
    d: `M0 5h${length}`, stroke: colour, "stroke-width": width, "stroke-dasharray": dash.join(" "),
  }));
  return box;
}

const legends = new Map();

export function fillLegend(id, entries) {
  // Most moves of a slider leave the legend as it is, and rebuilding it costs a layout.
  if (legends.get(id) === JSON.stringify(entries)) return;
  legends.set(id, JSON.stringify(entries));
  byId(id).replaceChildren(...entries.map((entry) => element("span", {}, swatch(entry), entry.label)));
}

export function downloadLink(address, label) {
  return element("a", { href: address, className: "button", download: "" }, label);
}

/** Let files be dropped anywhere on a page. Otherwise a near miss would make the browser open the file. */
export function acceptDrops(page, input) {
  page.addEventListener("dragover", (event) => {
    event.preventDefault();
    page.classList.add("dragging");
  });
  page.addEventListener("dragleave", () => page.classList.remove("dragging"));
  page.addEventListener("drop", (event) => {
    event.preventDefault();
    page.classList.remove("dragging");
    if (!event.dataTransfer.files.length) return;
    input.files = event.dataTransfer.files;
    input.dispatchEvent(new Event("change", { bubbles: true }));
  });
}
