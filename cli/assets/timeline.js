// The platform timeline: bands and panels on one axis, which zoom, pan and select together. Its x is in bins.

const LABEL_COLOURS = {
  compute: BLUE, communication: PURPLE, transfer: SKY, launch: VERMILION, cpu_work: ORANGE, io: GREEN, overlap: SKY,
  sleep: GREY, unrecorded: "#8a8f9855", slow: VERMILION, good: GREY, fast: BLUE, suspended: "#8a8f9855",
};
const AXIS_WIDTH = 76;
const PIXELS_PER_POINT = 4;
const FEWEST_BINS_SHOWN = 8;
const MOST_TRACKS_IN_FULL = 12;

function grouped(rows, key) {
  const groups = new Map();
  for (const row of rows) groups.set(key(row), [...(groups.get(key(row)) ?? []), row]);
  return [...groups.values()];
}

function bandTrack(band) {
  const pieces = [];
  binsOf(band).forEach((bin, at) => {
    const [label, last] = [data.names[band.label[at]], pieces.at(-1)];
    if (last?.label === label && last.to === bin) last.to += 1;
    else pieces.push({ label, from: bin, to: bin + 1 });
  });
  const lengths = d3.rollup(pieces, (own) => d3.sum(own, (piece) => piece.to - piece.from), (piece) => piece.label);
  // The longest get a colour each, in the order in which they appear. The rest share one.
  const longest = d3.sort(lengths.keys(), (label) => -lengths.get(label)).slice(0, PALETTE.length - 1);
  const labels = [...lengths.keys()].filter((label) => longest.includes(label));
  const isOwnName = (label) => band.band === "Phases" || !Object.hasOwn(LABEL_COLOURS, label);
  const colours = new Map([...lengths.keys()].map((label) => [label, isOwnName(label) ? (PALETTE[labels.indexOf(label)] ?? GREY) : LABEL_COLOURS[label]]));
  const draw = ({ ctx, bbox, valToPos }) => {
    const ratio = devicePixelRatio;
    ctx.save();
    Object.assign(ctx, { font: `${11 * ratio}px system-ui, sans-serif`, textAlign: "left", textBaseline: "middle" });
    // Slow frames are drawn last, and at least a pixel wide, so that no neighbour hides one.
    for (const { label, from, to } of pieces.toSorted((a, b) => (a.label === "slow") - (b.label === "slow"))) {
      const left = Math.max(valToPos(from, "x", true), bbox.left);
      const width = Math.min(valToPos(to, "x", true), bbox.left + bbox.width) - left;
      if (width <= 0) continue;
      ctx.fillStyle = colours.get(label);
      ctx.fillRect(left, bbox.top, Math.max(width, ratio), bbox.height);
      ctx.fillStyle = [BLUE, GREEN, VERMILION].includes(colours.get(label)) ? "#fff" : "#111";
      if (width > 24 * ratio && ctx.measureText(label).width + 8 * ratio < width) ctx.fillText(label, left + 4 * ratio, bbox.top + bbox.height / 2);
    }
    ctx.restore();
  };
  return {
    title: band.band,
    height: 22,
    keys: [...labels.map((label) => [colours.get(label), label]), ...(lengths.size > labels.length ? [[GREY, "others"]] : [])],
    values: () => [],
    options: { series: [{}], hooks: { draw: [draw] }, scales: { y: { range: [0, 1] } } },
    at: (bin) => pieces.filter((piece) => piece.from <= bin && bin < piece.to).map(({ label }) => [colours.get(label), label]),
  };
}

/** Joins each `step` bins into one. */
function merged(values, step, combine) {
  return Array.from({ length: Math.ceil(values.length / step) + 1 }, (_, at) => combine(values.slice(at * step, (at + 1) * step)) ?? null);
}

function panelTrack(lines, bins) {
  const [{ panel, unit, shape, lines: count }] = lines;
  const spread = (line, values) => {
    const all = new Array(bins + 1).fill(shape === "level" ? null : 0);
    binsOf(line).forEach((bin, at) => (all[bin] = values[at]));
    return all;
  };
  const colour = (at) => PALETTE[at % PALETTE.length];
  const style = { points: { show: false }, spanGaps: true, paths: uPlot.paths.stepped({ align: 1 }) };
  const means = lines.map((line) => spread(line, line.mean));
  const peaks = lines.map((line, at) => (line.peak ? spread(line, line.peak) : means[at]));
  // The peaks lie behind the means, faintly.
  const series = [
    ...lines.map((_, at) => ({ ...style, width: 1, stroke: `${colour(at)}55` })),
    ...lines.map((_, at) => ({ ...style, width: 1.25, stroke: colour(at), fill: lines.length <= 2 && shape !== "level" ? `${colour(at)}30` : undefined })),
  ];
  const name = (at) => lines[at].series || panel;
  const reading = (bin, at) => {
    const known = shape === "level" ? means[at].findLastIndex((value, other) => other <= bin && value !== null) : bin;
    const [mean, peak] = [means[at][known], peaks[at][known]];
    if (mean === undefined) return [];
    return [[colour(at), `${name(at)}: ${valueText(mean, unit)}${peak > mean * 1.01 ? `, peak ${valueText(peak, unit)}` : ""}`]];
  };
  const range = (_, least, most) => [Math.min(least ?? 0, 0), (most ?? 0) > 0 ? most * 1.08 : 1];
  return {
    title: count > lines.length ? `${panel} (${lines.length} of ${count})` : panel,
    height: 72,
    unit,
    keys: lines.filter((line) => line.series).map((line) => [colour(lines.indexOf(line)), line.series]),
    values: (step) => [...peaks.map((line) => merged(line, step, d3.max)), ...means.map((line) => merged(line, step, d3.mean))],
    options: { series: [{}, ...series], scales: { y: { range } } },
    at: (bin) => lines.flatMap((_, at) => reading(bin, at)),
  };
}

class Timeline {
  constructor(axis, tracks, onSelect) {
    Object.assign(this, { axis, tracks, onSelect, plots: [], selected: null, bins: Math.floor(axis.dur / axis.width) + 1 });
    this.shown = [0, this.bins];
    this.tip = element("div", { className: "tip", hidden: true });
    const label = "Timeline. Plus and minus zoom, the arrows pan, Enter selects what is shown, and Escape resets.";
    this.frame = element("div", { className: "timeline", tabIndex: 0, role: "group", "aria-label": label });
    this.frame.onkeydown = (event) => this.press(event);
    this.frame.onmouseleave = () => (this.tip.hidden = true);
    whenSized(this.frame, (width) => this.draw(width));
    lifecycle.removed.push(() => this.plots.forEach((plot) => plot.destroy()));
  }

  ns(bin) {
    return this.axis.start_ns + bin * this.axis.width;
  }

  /** With as many decimals as tell two ticks apart. */
  seconds(bin, step = 1) {
    const decimals = Math.min(9, Math.max(0, Math.ceil(-Math.log10((step * this.axis.width) / 1e9))));
    return `${(this.ns(bin) / 1e9).toFixed(decimals)} s`;
  }

  /** Round times, as bins. */
  ticks(from, to, width) {
    return d3.ticks(this.ns(from), this.ns(to), Math.max(2, width / 110)).map((ns) => (ns - this.axis.start_ns) / this.axis.width);
  }

  draw(width) {
    for (const plot of this.plots) plot.destroy();
    this.frame.replaceChildren(this.tip);
    this.step = 0;
    const ruler = { title: "", height: 26, keys: [], values: () => [], options: { series: [{}], scales: { y: { range: [0, 1] } } }, isRuler: true };
    this.drawn = [ruler, ...this.tracks];
    this.plots = this.drawn.map((track) => {
      const keys = track.keys.map(([colour, label]) => element("span", {}, swatch(colour), label));
      const holder = element("div", { className: track.isRuler ? "ruler" : "track" }, !track.isRuler && element("div", { className: "keys" }, element("b", { title: track.title }, track.title), keys));
      this.frame.append(holder);
      const plot = new uPlot(this.options(track, width), this.points(track, this.bins), holder);
      this.listen(plot, track);
      return plot;
    });
    this.show(...this.shown);
  }

  points(track, step) {
    return [d3.range(Math.ceil((this.bins + 1) / step) + 1).map((at) => at * step), ...track.values(step)];
  }

  options(track, width) {
    const isPanel = track.options.series.length > 1;
    const splits = (_, __, from, to) => this.ticks(from, to, width);
    const values = (_, ticks) => ticks.map((tick) => (track.isRuler ? this.seconds(tick, ticks[1] - ticks[0]) : ""));
    return {
      ...track.options,
      width,
      height: track.height,
      padding: [isPanel ? 6 : 0, 24, isPanel ? 6 : 0, 0],
      legend: { show: false },
      scales: { ...track.options.scales, x: { time: false, range: () => this.shown } },
      cursor: { y: false, points: { show: false }, sync: { key: "timeline" }, drag: { x: false, y: false }, bind: { dblclick: () => null } },
      axes: [
        { ...axisStyle(), side: 0, size: track.isRuler ? 24 : 0, splits, values, grid: { ...axisStyle().grid, show: isPanel }, ticks: { show: false } },
        { ...axisStyle(), size: AXIS_WIDTH, space: 22, grid: { show: isPanel, ...axisStyle().grid }, ticks: { show: false }, values: (_, ticks) => ticks.map((tick) => (isPanel ? valueText(tick, track.unit) : "")) },
      ],
    };
  }

  listen(plot, track) {
    const binAt = (event) => plot.posToVal(event.clientX - plot.over.getBoundingClientRect().left, "x");
    const inside = (bin) => Math.min(Math.max(Math.round(bin), 0), this.bins);
    let grip = null;
    plot.over.onpointerdown = (event) => {
      grip = { bin: binAt(event), x: event.clientX, pans: event.shiftKey || track.isRuler || event.button === 1 };
      plot.over.setPointerCapture(event.pointerId);
    };
    plot.over.onpointermove = (event) => {
      if (grip?.pans) this.pan(grip.bin - binAt(event));
      else if (grip) this.mark([inside(grip.bin), inside(binAt(event))].sort((a, b) => a - b));
      if (!track.isRuler) this.describe(track, Math.floor(binAt(event)), event);
    };
    plot.over.onpointerup = (event) => {
      if (grip && !grip.pans) this.select(Math.abs(event.clientX - grip.x) > 3 && this.selected?.[0] < this.selected?.[1] ? this.selected : null);
      grip = null;
    };
    plot.over.ondblclick = () => this.show(0, this.bins);
    const turn = (event) => {
      const isSideways = Math.abs(event.deltaX) > Math.abs(event.deltaY);
      if (!isSideways && !event.ctrlKey && !event.metaKey) return;
      event.preventDefault();
      if (isSideways) this.pan((event.deltaX * (this.shown[1] - this.shown[0])) / plot.over.clientWidth);
      else this.zoom(event.deltaY > 0 ? 1.3 : 1 / 1.3, binAt(event));
    };
    plot.over.addEventListener("wheel", turn, { passive: false });
  }

  describe(track, bin, event) {
    const lines = track.at(Math.min(Math.max(bin, 0), this.bins - 1)).map(([colour, text]) => element("div", {}, swatch(colour), text));
    this.tip.replaceChildren(element("b", {}, this.seconds(bin)), ...lines);
    this.tip.hidden = false;
    const box = this.frame.getBoundingClientRect();
    const left = event.clientX - box.left;
    this.tip.style.left = `${left > box.width / 2 ? left - this.tip.offsetWidth - 14 : left + 14}px`;
    this.tip.style.top = `${event.clientY - box.top + 14}px`;
  }

  press(event) {
    const step = (this.shown[1] - this.shown[0]) / 5;
    const action = {
      "+": () => this.zoom(0.5),
      "=": () => this.zoom(0.5),
      "-": () => this.zoom(2),
      ArrowLeft: () => this.pan(-step),
      ArrowRight: () => this.pan(step),
      Enter: () => this.select(this.shown.map(Math.round)),
      Escape: () => this.reset(),
    }[event.key];
    if (!action || event.ctrlKey || event.metaKey) return;
    event.preventDefault();
    action();
  }

  show(from, to) {
    const length = Math.min(Math.max(to - from, FEWEST_BINS_SHOWN), this.bins);
    const start = Math.min(Math.max(from, 0), this.bins - length);
    this.shown = [start, start + length];
    this.frame.dataset.shown = this.shown.map((bin) => this.ns(bin) / 1e9).join(":");
    // Far out, a line would be a blur. Its mean is then taken over a few pixels, while its peaks stay as high as they were.
    const step = Math.max(1, Math.round((PIXELS_PER_POINT * length) / this.frame.clientWidth));
    this.plots.forEach((plot, at) => plot.batch(() => {
      if (step !== this.step) plot.setData(this.points(this.drawn[at], step), false);
      plot.setScale("x", { min: start, max: start + length });
    }));
    this.step = step;
    this.mark(this.selected);
  }

  zoom(factor, centre = (this.shown[0] + this.shown[1]) / 2) {
    this.show(...this.shown.map((edge) => centre + (edge - centre) * factor));
  }

  pan(bins) {
    this.show(...this.shown.map((edge) => edge + bins));
  }

  mark(range) {
    this.selected = range;
    for (const plot of this.plots) {
      const [left, right] = (range ?? [0, 0]).map((bin) => plot.valToPos(Math.min(Math.max(bin, this.shown[0]), this.shown[1]), "x"));
      plot.setSelect({ left, width: right - left, top: 0, height: plot.over.clientHeight }, false);
    }
  }

  select(range) {
    this.mark(range);
    this.onSelect(range);
  }

  reset() {
    this.select(null);
    this.show(0, this.bins);
  }
}

function timelineCard(id) {
  const own = (rows) => (rows ?? []).filter((row) => row.timeline === id);
  const [axis] = own(data.axes);
  if (!axis) return null;
  const bins = Math.floor(axis.dur / axis.width) + 1;
  const panels = grouped(own(data.series), (line) => `${line.panel} ${line.unit}`).map((lines) => panelTrack(lines, bins));
  const tracks = [...own(data.bands).map(bandTrack), ...panels];
  if (tracks.length === 0) return null;
  const selection = element("aside", { className: "selection", "aria-live": "polite" });
  const timeline = new Timeline(axis, tracks, (range) => describeSelection(selection, timeline, own(data.work), range));
  describeSelection(selection, timeline, own(data.work), null);
  const tools = [
    element("span", { className: "hint" }, "Drag to select · Shift-drag to pan · Ctrl-wheel to zoom"),
    button("Zoom in", () => timeline.zoom(0.5)),
    button("Zoom out", () => timeline.zoom(2)),
    button("Reset", () => timeline.reset()),
  ];
  // The report's own tables must not be pushed far down.
  const body = element("div", { className: tracks.length > MOST_TRACKS_IN_FULL ? "with-aside scrolls" : "with-aside" }, timeline.frame, selection);
  return card("Timeline", tools, body);
}
