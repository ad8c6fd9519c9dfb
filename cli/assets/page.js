// Puts the page together: a list of reports, and the chosen one with its findings first.

const TITLES = {
  "cpugpu-concurrency": "CPU or GPU", "gpu-hotspots": "GPU hotspots", "cpu-utilization": "CPU utilization", "off-cpu": "Off-CPU time",
  "disk-io": "Disk I/O", "platform-power-analysis": "Power", "top-down": "Call tree",
};
const WITH_FLAMES = ["summary", "hotspots", "top-down", "callers", "diff"];

const titleOf = (page) => (Object.hasOwn(TITLES, page.name) ? TITLES[page.name] : page.name[0].toUpperCase() + page.name.slice(1).replaceAll("-", " "));
const main = element("main", { id: "report", tabIndex: -1 });
const links = data.pages.map((page) => element("a", { href: `#${encodeURIComponent(page.name)}` }, titleOf(page)));
const timelines = data.timelines ?? [];
const chooser = element("select", { "aria-label": "Timeline", hidden: timelines.length < 2, onchange: draw }, timelines.map(({ id, label }) => element("option", { value: id }, label)));

function draw() {
  for (const undo of lifecycle.removed.splice(0)) undo();
  const place = Math.max(0, links.findIndex((link) => link.hash === location.hash));
  const [page, timeline] = [data.pages[place], timelines.length > 0 ? Number(chooser.value) : null];
  links.forEach((link, at) => link.setAttribute("aria-current", at === place ? "page" : "false"));
  const tables = page.tables.map((table) => tableCard(table, timeline));
  const flames = WITH_FLAMES.includes(page.name) && flameCard(timeline);
  const parts = [
    element("div", { className: "heading" }, element("h1", {}, titleOf(page)), element("p", {}, page.about)),
    findings(page, timeline),
    timelineCard(timeline),
    ...(page.name === "summary" ? [...tables, flames] : [tables[0], flames, ...tables.slice(1)]),
  ];
  main.replaceChildren(...parts.filter(Boolean));
  // The findings are painted before the charts are worked out.
  const waiting = lifecycle.mounted.splice(0);
  requestAnimationFrame(() => setTimeout(() => {
    for (const mount of waiting) mount();
    main.dataset.drawn = page.name;
  }));
}

function switchTheme() {
  document.documentElement.dataset.theme = themeColour("scheme").trim() === "dark" ? "light" : "dark";
  draw();
}

document.body.prepend(
  element("header", { className: "top" }, element("b", {}, "tracelake"), element("span", {}, document.title), chooser, button("Light or dark", switchTheme)),
  element("div", { className: "body" }, links.length > 1 && element("nav", { "aria-label": "Reports" }, links), main),
);
addEventListener("hashchange", () => {
  draw();
  scrollTo(0, 0);
});
matchMedia("(prefers-color-scheme: dark)").addEventListener("change", draw);
draw();
