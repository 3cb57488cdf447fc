const fixed = (digits) => (value) => value.toFixed(digits).replace("Infinity", "∞");

/** With as many decimals as give the smallest of them three digits, so that a column lines up. */
function aligned(key) {
  const least = smallest(data.rows.map((row) => row[key]).filter((value) => value > 0));
  return fixed(clamp(2 - Math.floor(Math.log10(least)), 0, 9));
}

const METRICS = [
  { key: "latency_ms", title: "Latency (ms)", show: aligned("latency_ms"), isRatio: true },
  { key: "cycles", title: "Cycles", show: whole, isRatio: true },
  { key: "area_mm2", title: "Estimated area (mm²)", show: aligned("area_mm2"), isRatio: true },
  { key: "energy_uj", title: "Estimated energy (µJ)", show: aligned("energy_uj"), isRatio: true },
  { key: "tokens_per_second", title: "Tokens a second", show: fixed(1), higherIsBetter: true },
  { key: "top1", title: "Top-1 (%)", show: fixed(1), higherIsBetter: true },
  { key: "top5", title: "Top-5 (%)", show: fixed(1), higherIsBetter: true },
  { key: "changed_predictions", title: "Changed predictions", show: whole },
  { key: "changed_outputs", title: "Changed outputs", show: whole },
  { key: "snr_db", title: "SNR (dB)", show: fixed(1), higherIsBetter: true },
]
  .filter(({ key }, i) => i < 4 || data.rows.some((row) => key in row))
  .map((metric) => ({
    ...metric,
    value: (row) => (metric.key in row ? Number(row[metric.key]) : undefined),
  }));

const ran = (row) => row.status === "ok";
const modelRows = () => data.rows.filter((row) => row.model === data.models[byId("model").value]);
let chosen = null;

/** "64KiB" sorts as 65536, and a word as itself. */
function magnitude(text) {
  const [, digits, unit] = /^([\d.]+) ?(?:([KMG])iB)?$/i.exec(text) ?? [];
  return digits ? Number(digits) * 1024 ** " KMG".indexOf(unit?.toUpperCase() ?? " ") : text;
}

/** Settings whose values are numbers can be the horizontal axis too. */
const SETTINGS = data.keys
  .map((key, i) => ({ key, title: key, value: (row) => magnitude(row.values[i]), show: String }))
  .filter(({ value }) => data.rows.every((row) => Number.isFinite(value(row))));
const metricNamed = (key) => [...METRICS, ...SETTINGS].find((metric) => metric.key === key);

function verdict(row) {
  if (!ran(row)) return row.status;
  return (
    [row.best && "◆ best within the limits", row.pareto && "● Pareto front"]
      .filter(Boolean)
      .join(", ") || undefined
  );
}

const table = new SortableTable(
  byId("points"),
  [
    ...data.keys.map((key, i) => ({
      title: key,
      value: (row) => magnitude(row.values[i]),
      show: (_, row) => row.values[i],
      style: "number",
    })),
    ...METRICS.map(({ title, value, show, higherIsBetter }) => ({
      ...numberColumn(title, value, show),
      largestFirst: higherIsBetter === true,
    })),
    { title: "Remark", value: verdict, style: "prose wide" },
  ],
  choose,
);

function showSummary() {
  const rows = modelRows();
  const good = rows.filter(ran);
  const settingsOf = (row) => data.keys.map((key, i) => `${key}=${row.values[i]}`).join(", ");
  const least = (title, key, show) => {
    const ties = (a, b) =>
      b.pareto - a.pareto || a.area_mm2 - b.area_mm2 || a.latency_ms - b.latency_ms;
    const row = good.reduce((a, b) => ((b[key] - a[key] || ties(b, a)) < 0 ? b : a));
    return [title, show(row[key]), settingsOf(row)];
  };
  const best = good.find((row) => row.best);
  const failed = rows.length - good.length;
  const front = `${whole(good.filter((row) => row.pareto).length)} on the Pareto front`;
  const figures = [
    ["Points", whole(rows.length), failed > 0 ? `${front}; ${whole(failed)} cannot run` : front],
  ];
  if (best)
    figures.push([
      "Best within the limits",
      `${duration(best.latency_ms)}, ${area(best.area_mm2)}`,
      settingsOf(best),
    ]);
  if (good.length > 0) {
    figures.push(
      least("Fastest", "latency_ms", duration),
      least("Smallest, by estimate", "area_mm2", area),
      least("Least energy, by estimate", "energy_uj", energy),
    );
  }
  showFigures(figures);
}

function choices() {
  const [x, y] = ["x", "y"].map((id) => metricNamed(byId(id).value));
  return { x, y, logarithmic: byId("log").checked, chosen, onChoose: choose };
}

function showPareto() {
  const absent = drawPareto(modelRows().filter(ran), choices());
  byId("pareto-note").textContent =
    `The front is that of latency${metricNamed("snr_db") ? ", area and quality" : " and area"}. ` +
    "The line is the best on the axes shown." +
    (absent > 0 ? ` Left out, for an infinite figure: ${whole(absent)} points.` : "");
}

function showPlots() {
  showPareto();
  drawEffects(modelRows().filter(ran), choices());
  byId("effects-note").hidden = modelRows().every(ran);
}

function showTable() {
  table.setRows(modelRows().filter((row) => row.pareto || !byId("front-only").checked));
}

function choose(row) {
  chosen = row;
  table.choose(row);
  showPareto();
}

function offerChoices() {
  byId("model").append(...data.models.map((model, index) => new Option(model, index)));
  byId("model-choice").hidden = data.models.length < 2;
  const option = ({ title, key }) => new Option(title, key);
  byId("y").append(...METRICS.map(option));
  byId("x").append(...[...METRICS, ...SETTINGS].map(option));
  const values = (key) => data.rows.map((row) => row[key]).filter(Number.isFinite);
  const varies = (key) => largest(values(key)) > smallest(values(key));
  byId("y").value = ["latency_ms", "top1", "changed_outputs"].find(varies) ?? "latency_ms";
  byId("x").value = (["area_mm2", "latency_ms"].every(varies) ? undefined : SETTINGS[0]?.key) ?? "area_mm2";
  byId("log").checked = largest(values("latency_ms")) > 10 * smallest(values("latency_ms"));

  for (const id of ["x", "y", "log"]) byId(id).onchange = showPlots;
  byId("front-only").onchange = showTable;
  byId("model").onchange = () => {
    showSummary();
    showPlots();
    showTable();
  };
}

showHeading([`a sweep over ${data.keys.join(", ")}`]);
offerChoices();
showSummary();
showTable();
withTheme(showPlots);
