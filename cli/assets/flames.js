// Flame graphs: of one timeline, or of the change between two groups of runs.

/** Merges the sources' trees by name. Each is added to `value`, or to `before`, times its weight. */
function flameTree(parts) {
  const node = (name, module) => ({ name, module, value: 0, before: 0, children: [], byKey: new Map() });
  const root = node("all", "");
  for (const { tree, field, weight } of parts) {
    const made = new Map([[0, root]]);
    root[field] += tree.rest * weight;
    tree.node.forEach((number, at) => {
      const parent = made.get(tree.parent[at]);
      if (!parent) return;
      if (!parent.byKey.has(tree.key[at])) {
        parent.byKey.set(tree.key[at], node(data.names[tree.key[at]], data.names[tree.module[at]]));
        parent.children.push(parent.byKey.get(tree.key[at]));
      }
      made.set(number, parent.byKey.get(tree.key[at]));
      made.get(number)[field] += tree.value[at] * weight;
    });
  }
  return root;
}

function moduleColour({ module }) {
  if (module === "") return "#c9ced6";
  if (module.startsWith("[")) return "#f0c36d";
  const hash = [...module].reduce((sum, letter) => (sum * 31 + letter.charCodeAt(0)) % 997, 7);
  return ["#9ccbee", "#8fd6bf", "#e5b8d2", "#c3bdf0", "#b6d7e0", "#d8dc9a"][hash % 6];
}

function changeColour({ value, before }) {
  const change = Math.max(-1, Math.min(1, (4 * (value - before)) / Math.max(value, before, 1)));
  return d3.interpolateRgb("#e4e7ec", change > 0 ? "#f08a3c" : "#5aa9e6")(Math.abs(change));
}

function flameCard(timeline) {
  const partsOf = (direction) => {
    const trees = (data.flames ?? []).filter((tree) => tree.direction === direction);
    if (!data.sides) return trees.filter((tree) => tree.timeline === timeline).map((tree) => ({ tree, field: "value", weight: 1 }));
    return data.sides.flatMap((side, at) =>
      trees.filter((tree) => side.timelines.includes(tree.timeline)).map((tree) => ({ tree, field: at ? "value" : "before", weight: 1 / side.runs })));
  };
  const [first] = partsOf("down");
  if (!first) return null;
  const amount = first.tree.is_time ? durationText : countText;
  const frame = element("div", { className: "flames" });
  const details = element("p", { className: "details", "aria-live": "polite" });
  const search = element("input", { type: "search", placeholder: "Find a function", "aria-label": "Find a function" });
  let [direction, chart, root] = ["down", null, null];

  const label = ({ data: node }) => {
    const share = `${node.name} ${node.module && `(${node.module})`}: ${amount(node.value)}, ${percentText(node.value / root.value)}`;
    return data.sides ? `${share}; before: ${amount(node.before)}` : share;
  };
  const isFound = (node) => search.value !== "" && node.name.toLowerCase().includes(search.value.toLowerCase());
  const found = (node) => (isFound(node) ? node.value : node.children.reduce((sum, child) => sum + found(child), 0));
  const tell = () => (details.textContent = search.value ? `“${search.value}” is in ${percentText(found(root) / root.value)} of the whole.` : "Click a frame to zoom in, and the top one to zoom out.");
  const makeFocusable = () => {
    for (const group of frame.querySelectorAll("g.frame")) {
      const isWide = Number(group.getAttribute("width")) > 35;
      group.setAttribute("tabindex", isWide ? 0 : -1);
      group.onfocus = () => (details.textContent = label(d3.select(group).datum()));
      group.onkeydown = (event) => event.key === "Enter" && group.dispatchEvent(new MouseEvent("click"));
    }
  };
  const draw = () => {
    root = flameTree(partsOf(direction));
    frame.replaceChildren();
    chart = flamegraph.default().width(frame.clientWidth).cellHeight(19).inverted(true).minFrameSize(1.5).transitionDuration(0);
    chart.sort((a, b) => b.data.value - a.data.value).resetHeightOnZoom(true).setLabelHandler(label).onClick(makeFocusable);
    chart.setColorMapper((frame) => (isFound(frame.data) ? "#f0e442" : (data.sides ? changeColour : moduleColour)(frame.data)));
    chart.setDetailsHandler((text) => (text ? (details.textContent = text) : tell()));
    d3.select(frame).datum(root).call(chart);
    makeFocusable();
    tell();
  };
  search.oninput = () => {
    chart.update();
    tell();
  };
  const choices = [["down", "Top-down"], ["up", "Bottom-up"]].map(([own, title]) => {
    const choose = () => {
      direction = own;
      for (const other of choices) other.setAttribute("aria-pressed", other === made);
      draw();
    };
    const made = button(title, choose, { "aria-pressed": own === direction });
    return made;
  });
  whenSized(frame, draw);
  const key = data.sides && element("span", { className: "hint" }, swatch("#f08a3c"), "slower ", swatch("#5aa9e6"), "faster; widths are those after");
  return card(data.sides ? "Differential flame graph" : "Flame graph", [key, search, ...choices], frame, details);
}
