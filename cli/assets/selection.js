// What ran in the selected range of the timeline, and the command that gives the same.

const LEADERS = 10;

function leaders(work, kind, [from, to]) {
  const inRange = (row) => binsOf(row).reduce((sum, bin, at) => (bin >= from && bin < to ? sum + row.value[at] : sum), 0);
  const rows = work.filter((row) => row.kind === kind).map((row) => ({ ...row, sum: inRange(row) })).filter((row) => row.sum > 0);
  if (rows.length === 0) return null;
  const total = rows.reduce((sum, row) => sum + row.sum, 0);
  const line = (row) => {
    const share = element("td", { className: "number share" }, percentText(row.sum / total));
    share.style.setProperty("--share", `${(100 * row.sum) / total}%`);
    const name = row.name === "[unknown]" ? `[unknown] in ${row.module}` : row.name;
    const amount = element("td", { className: "number" }, row.is_time ? durationText(row.sum) : countText(row.sum));
    return element("tr", {}, element("td", { className: "name", title: `${row.name} ${row.module}` }, name), amount, share);
  };
  const ranked = rows.toSorted((a, b) => (a.name === "[others]") - (b.name === "[others]") || b.sum - a.sum);
  const caption = element("caption", {}, kind === "function" ? "CPU hotspots" : "GPU hotspots");
  return element("table", { className: kind }, caption, element("tbody", {}, ranked.slice(0, kind === "function" ? LEADERS : LEADERS / 2).map(line)));
}

function describeSelection(holder, timeline, work, range) {
  const bins = range ?? [0, timeline.bins];
  const [from, to] = bins.map((bin) => timeline.ns(bin));
  const exact = (ns) => (ns / 1e9).toFixed(9).replace(/\.?0+$/, "");
  const report = work.some((row) => row.kind === "function") ? "hotspots" : work.length > 0 ? "gpu-hotspots" : "summary";
  const chosen = data.timelines.length > 1 ? ` --filter timeline=${timeline.axis.timeline}` : "";
  const command = `tracelake report ${report} -r ${data.result ?? "LAKE"}${chosen} --time-filter ${exact(from)}:${exact(to)}`;
  const tables = ["function", "kernel"].map((kind) => leaders(work, kind, bins)).filter(Boolean);
  const parts = [
    element("h3", {}, range ? `${bins.map((bin) => timeline.seconds(bin)).join(" to ")} (${durationText(to - from)})` : "The whole run"),
    range ? element("code", { className: "command" }, command) : element("p", { className: "hint" }, "Select a range for its hotspots, and the command that gives them."),
    range && button("Zoom to selection", () => timeline.show(...range)),
    ...tables,
    range && tables.length === 0 && element("p", { className: "hint" }, "No samples or GPU work were recorded in this range."),
  ];
  holder.replaceChildren(...parts.filter(Boolean));
}
