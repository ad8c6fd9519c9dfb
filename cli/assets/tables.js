// Findings, sortable tables and histograms.

const FIRST_ROWS = 15;
const NAME_COLUMNS = ["function", "name", "stack", "code", "file", "task", "value", "inlined", "domain"];

function notesOf(page, timeline, kind) {
  return page.notes.filter((note) => note.kind === kind && (note.timeline === null || note.timeline === timeline));
}

/** Findings put commands between backticks. */
function withCode(text) {
  return text.split(/`([^`]*)`/).map((part, at) => (at % 2 ? element("code", {}, part) : part));
}

function findings(page, timeline) {
  const list = (kind) => element("ul", { className: kind }, notesOf(page, timeline, kind).map((note) => element("li", {}, withCode(note.text))));
  const aside = (kind, title) => notesOf(page, timeline, kind).length > 0 && element("div", {}, element("h3", {}, title), list(kind));
  if (page.notes.length === 0) return null;
  const asides = element("div", { className: "asides" }, aside("advice", "What to try"), aside("caveat", "Mind"));
  return element("section", { className: "card findings", "aria-label": "Findings" }, list("finding"), asides);
}

function cell(table, column, row) {
  const text = column.cells[row];
  const made = element("td", { className: column.values ? "number" : NAME_COLUMNS.includes(column.name) ? `name ${column.name}` : "" });
  const link = column.name === "run" && Object.hasOwn(data.links ?? {}, text) && data.links[text];
  if (link) made.append(element("a", { href: `./${link.map(encodeURIComponent).join("/")}` }, text));
  else if (["bound", "verdict"].includes(column.name) && text) made.append(element("span", { className: `badge ${text}` }, text));
  else made.append(text);
  if (text.length > 40) made.title = text;
  if (column.name === "percent" && column.values) {
    made.classList.add("share");
    made.style.setProperty("--share", `${Math.min(100, column.values[row] ?? 0)}%`);
  }
  const depth = table.view === "top_down" && column.name === "function" && table.columns.find((other) => other.name === "depth");
  if (depth) made.style.paddingLeft = `${0.6 + 0.7 * Math.min(depth.values[row], 30)}em`;
  return made;
}

function sortableTable(table, rows) {
  const columns = table.columns.filter((column) => rows.some((row) => column.cells[row] !== ""));
  const body = element("tbody");
  let [order, isWhole] = [rows, rows.length <= FIRST_ROWS + 3 || table.view === "function_lines"];
  const fill = () => {
    const shown = isWhole ? order : order.slice(0, FIRST_ROWS);
    body.replaceChildren(...shown.map((row) => element("tr", {}, columns.map((column) => cell(table, column, row)))));
  };
  const headings = columns.map((column) => {
    const heading = element("th", { scope: "col", className: column.values ? "number" : "", title: column.meaning });
    const sort = () => {
      const was = heading.getAttribute("aria-sort");
      const isDescending = was ? was === "ascending" : Boolean(column.values);
      const ascending = column.values
        ? (a, b) => (column.values[a] ?? -Number.MAX_VALUE) - (column.values[b] ?? -Number.MAX_VALUE)
        : (a, b) => column.cells[a].localeCompare(column.cells[b], "en", { numeric: true });
      order = rows.toSorted((a, b) => (isDescending ? ascending(b, a) : ascending(a, b)));
      for (const other of headings) other.removeAttribute("aria-sort");
      heading.setAttribute("aria-sort", isDescending ? "descending" : "ascending");
      fill();
    };
    heading.append(button(column.heading, sort));
    return heading;
  });
  fill();
  const more = button(`Show ${rows.length - FIRST_ROWS} more`, () => {
    isWhole = true;
    more.remove();
    fill();
  }, { className: "more" });
  const whole = element("table", {}, element("thead", {}, element("tr", {}, headings)), body);
  return [element("div", { className: "scroll", tabIndex: 0 }, whole), !isWhole && more];
}

/** A bar for each bucket of a histogram's rows. */
function histogram(table, rows) {
  const named = (...names) => names.map((name) => table.columns.find((column) => column.name === name)).find(Boolean);
  const [from, to, share] = [named("from_ns", "from_depth", "busy_cpus"), named("to_ns", "to_depth"), named("percent")];
  const group = (row) => ["domain", "device", "engine", "name"].map((name) => named(name)?.cells[row]).filter(Boolean).join(" ");
  if (!from || !share) return null;
  const groups = [...new Set(rows.map(group))];
  const chart = (name) => {
    const own = rows.filter((row) => group(row) === name);
    const label = (row) => {
      if (table.view === "frame_histogram") return `${countText(1e9 / to.values[row])}–${from.values[row] ? countText(1e9 / from.values[row]) : "∞"} fps`;
      return from.name === "from_ns" ? `< ${durationText(to.values[row])}` : from.name === "busy_cpus" ? `${from.cells[row]} CPUs` : `≥ ${from.cells[row]}`;
    };
    const frame = element("div", { className: "histogram", role: "img", "aria-label": `${table.title} ${name}, as bars` });
    whenSized(frame, (width) => {
      frame.replaceChildren();
      const options = {
        title: groups.length > 1 ? name : undefined,
        width,
        height: 150,
        legend: { show: false },
        cursor: { show: false },
        scales: { x: { time: false, range: [-0.6, own.length - 0.4] }, y: { range: (_, __, most) => [0, most * 1.1 || 1] } },
        axes: [
          { ...axisStyle(), size: 28, grid: { show: false }, incrs: [1, 2, 5, 10, 50], space: 70, values: (_, ticks) => ticks.map((at) => (at in own ? label(own[at]) : "")) },
          { ...axisStyle(), values: (_, ticks) => ticks.map((tick) => `${tick} %`) },
        ],
        series: [{}, { fill: BLUE, width: 0, points: { show: false }, paths: uPlot.paths.bars({ size: [0.8, 90] }) }],
      };
      const plot = new uPlot(options, [own.map((_, at) => at), own.map((row) => share.values[row])], frame);
      lifecycle.removed.push(() => plot.destroy());
    });
    return frame;
  };
  return element("div", { className: "histograms" }, groups.slice(0, 4).map(chart));
}

function tableCard(table, timeline) {
  const rows = [...(table.columns[0]?.cells.keys() ?? [])].filter((row) => !table.timelines || table.timelines[row] === timeline);
  if (rows.length === 0) return null;
  const sql = element("pre", { className: "sql", hidden: true, tabIndex: 0 }, table.sql);
  const toggle = button("SQL", () => {
    sql.hidden = !sql.hidden;
    toggle.setAttribute("aria-expanded", !sql.hidden);
  }, { "aria-expanded": false, title: "Show the SQL behind this table" });
  const rest = table.left_out > 0 && element("span", { className: "hint" }, `${table.left_out.toLocaleString("en")} more rows in ${table.view}`);
  return card(table.title, [rest, toggle], sql, table.view.endsWith("_histogram") && histogram(table, rows), ...sortableTable(table, rows));
}
