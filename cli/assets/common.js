// What the other scripts share. They are joined, in the order that `document.rs` lists them, into one module.

const data = JSON.parse(document.getElementById("data").textContent);

// Okabe and Ito's colours, which colour-blind readers can tell apart.
const PALETTE = ["#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00", "#b5a800", "#8a8f98"];
const [BLUE, ORANGE, GREEN, PURPLE, SKY, VERMILION, , GREY] = PALETTE;

/** Makes an element. A string among its children becomes text, never markup. */
function element(tag, properties = {}, ...children) {
  const made = document.createElement(tag);
  for (const [key, value] of Object.entries(properties)) {
    if (value === undefined || value === null) continue;
    if (key.startsWith("aria-") || key === "role") made.setAttribute(key, value);
    else made[key] = value;
  }
  made.append(...children.flat().filter((child) => child !== null && child !== undefined && child !== false));
  return made;
}

function button(label, onclick, properties = {}) {
  return element("button", { type: "button", onclick, ...properties }, label);
}

function card(title, tools, ...content) {
  const header = element("header", {}, element("h2", {}, title), element("div", { className: "tools" }, tools));
  return element("section", { className: "card", "aria-label": title }, header, ...content);
}

function swatch(colour) {
  const made = element("i", { className: "swatch" });
  made.style.background = colour;
  return made;
}

function themeColour(name) {
  return getComputedStyle(document.documentElement).getPropertyValue(`--${name}`);
}

function scaled(value, step, units) {
  let power = 0;
  while (power + 1 < units.length && Math.abs(value) >= step ** (power + 1) * 0.9995) power += 1;
  return `${Number((value / step ** power).toPrecision(3))}${units[power]}`;
}

const durationText = (ns) => scaled(ns, 1000, [" ns", " µs", " ms", " s"]);
const countText = (count) => scaled(count, 1000, ["", "k", "M", "G", "T"]);
const percentText = (share) => `${(100 * share).toFixed(1)} %`;

function valueText(value, unit) {
  if (unit === "B/s") return scaled(value, 1024, [" B/s", " KiB/s", " MiB/s", " GiB/s"]);
  return `${Math.abs(value) < 1e4 ? Number(value.toPrecision(4)) : countText(value)} ${unit}`.trim();
}

/** The bins of a chart's row, which come as steps. */
function binsOf(row) {
  let bin = 0;
  return row.bin.map((step) => (bin += step));
}

/** Work that needs the page's layout, or must be undone when the page is drawn again. */
const lifecycle = { mounted: [], removed: [] };

function whenSized(target, draw) {
  let last = 0;
  const check = () => {
    if (target.clientWidth > 0 && target.clientWidth !== last) draw((last = target.clientWidth));
  };
  lifecycle.mounted.push(check);
  addEventListener("resize", check);
  lifecycle.removed.push(() => removeEventListener("resize", check));
}

function axisStyle() {
  const line = { stroke: themeColour("line"), width: 1 };
  return { stroke: themeColour("muted"), font: "11px system-ui, sans-serif", grid: line, ticks: { ...line, size: 4 } };
}
