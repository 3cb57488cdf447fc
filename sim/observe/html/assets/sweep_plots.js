// The plots of a sweep. They take rows that ran, and metrics as sweep.js describes them.

/** A logarithmic axis needs values above zero. */
function metricAxis(metric, rows, logarithmic) {
  const values = rows.map(metric.value).filter(Number.isFinite);
  const [low, high] = [smallest(values), largest(values)];
  const margin = Math.max((high / low) ** 0.05, 1.02);
  return axis(
    metric.title,
    logarithmic && low > 0 && high > low ? [low / margin, high * margin] : undefined,
  );
}

/** Of the points, from left to right, those that no other beats on both axes. */
function staircase(points, x, y) {
  const cost = (metric, value) => (metric.higherIsBetter ? -value : value);
  const sorted = [...points].sort((a, b) => cost(x, a.x - b.x) || cost(y, a.y - b.y));
  const steps = [];
  for (const point of sorted) {
    const last = steps.at(-1);
    if (last && cost(y, point.y) >= cost(y, last.y)) continue;
    if (last) steps.push({ x: point.x, y: last.y });
    steps.push({ x: point.x, y: point.y });
  }
  return steps;
}

/** Returns how many rows have no place on these axes. */
function drawPareto(rows, { x, y, logarithmic, chosen, onChoose }) {
  const points = rows
    .map((row) => ({ x: x.value(row), y: y.value(row), row }))
    .filter((point) => Number.isFinite(point.x) && Number.isFinite(point.y));
  const marks = (label, belongs, name, radius, further) => ({
    label,
    data: points.filter(({ row }) => belongs(row)),
    backgroundColor: colour(name),
    borderColor: colour(name),
    pointRadius: radius,
    pointHoverRadius: radius + 2,
    ...further,
  });
  const datasets = [
    marks("Chosen", (row) => row === chosen, "text", 11, {
      backgroundColor: "transparent",
      borderWidth: 2,
    }),
    marks("Best within the limits", (row) => row.best, "red", 9, { pointStyle: "rectRot" }),
    marks("Pareto front", (row) => row.pareto && !row.best, "blue", 5),
    marks("Beaten", (row) => !row.pareto && !row.best, "grey", 3.5, {
      backgroundColor: `${colour("grey")}44`,
    }),
    {
      data: staircase(points, x, y),
      showLine: true,
      borderColor: `${colour("blue")}88`,
      borderWidth: 1.5,
      pointRadius: 0,
      pointHitRadius: 0,
      pointHoverRadius: 0,
    },
  ].filter((set) => set.data.length > 0);
  const describe = ({ raw: { row } }) => [
    ...data.keys.map((key, i) => `${key} = ${row.values[i]}`),
    ...[y, x].map((metric) => `${metric.title}: ${metric.show(metric.value(row))}`),
  ];
  plot(byId("pareto"), {
    type: "scatter",
    data: { datasets },
    options: {
      scales: { x: metricAxis(x, rows, logarithmic), y: metricAxis(y, rows, logarithmic) },
      plugins: {
        legend: { labels: { filter: (item) => item.text } },
        tooltip: {
          filter: (item, _, all) => item === all.find(({ raw }) => raw.row),
          callbacks: { label: describe },
        },
      },
      onClick(_, hits) {
        const row = hits.map((hit) => datasets[hit.datasetIndex].data[hit.index].row).find(Boolean);
        // Choosing replaces this chart, which must first finish with the event.
        if (row) setTimeout(() => onChoose(row));
      },
    },
  });
  return rows.length - points.length;
}

/** For each value of the key that has any figures: their least, median and largest. */
function effectOf(rows, keyIndex, metric) {
  const groups = new Map(data.rows.map((row) => [row.values[keyIndex], []]));
  for (const row of rows) {
    if (Number.isFinite(metric.value(row)))
      groups.get(row.values[keyIndex]).push(metric.value(row));
  }
  const levels = [...groups].map(([value, figures]) => {
    figures.sort((a, b) => a - b);
    if (figures.length === 0) return { value, median: null, range: null };
    const middle = (figures.length - 1) / 2;
    const median = (figures[Math.floor(middle)] + figures[Math.ceil(middle)]) / 2;
    return { value, median, range: [figures[0], figures.at(-1)] };
  });
  const medians = levels.map((level) => level.median).filter((median) => median !== null);
  return { key: data.keys[keyIndex], levels, low: smallest(medians), high: largest(medians) };
}

function strengthOf({ low, high }, metric) {
  if (!(high > low)) return "moves no median";
  return low > 0 && metric.isRatio
    ? `${short(high / low)}× in the median`
    : `${metric.show(low)} to ${metric.show(high)}`;
}

/** All share one scale, so that they can be compared. */
function drawEffects(rows, { y, logarithmic }) {
  const holder = byId("effects");
  for (const canvas of holder.querySelectorAll("canvas")) Chart.getChart(canvas).destroy();
  holder.replaceChildren();
  const effects = data.keys.map((_, index) => effectOf(rows, index, y));
  effects.sort((a, b) => b.high - b.low - (a.high - a.low) || 0);
  for (const effect of effects) {
    const canvas = element("canvas", { role: "img", ariaLabel: `${y.title} by ${effect.key}` });
    const strength = element("span", { className: "hint" }, strengthOf(effect, y));
    const heading = element("div", {}, element("h3", {}, effect.key), strength);
    holder.append(element("div", {}, heading, element("div", { className: "plot" }, canvas)));
    const { levels } = effect;
    const describe = ({ dataIndex }) => {
      const { median, range } = levels[dataIndex];
      return range ? [`median ${y.show(median)}`, range.map(y.show).join(" to ")] : "no figures";
    };
    const line = { borderColor: colour("blue"), backgroundColor: colour("blue"), borderWidth: 2 };
    const bars = {
      backgroundColor: `${colour("sky")}55`,
      maxBarThickness: 18,
      borderRadius: 3,
      borderSkipped: false,
    };
    plot(canvas, {
      type: "bar",
      data: {
        labels: levels.map((level) => level.value),
        datasets: [
          { type: "line", data: levels.map((level) => level.median), ...line },
          { data: levels.map((level) => level.range), ...bars },
        ],
      },
      options: {
        interaction: { mode: "index", intersect: false },
        scales: {
          x: { grid: { display: false } },
          y: { ...metricAxis(y, rows, logarithmic), beginAtZero: !logarithmic },
        },
        plugins: {
          legend: { display: false },
          tooltip: { filter: (item) => item.datasetIndex === 0, callbacks: { label: describe } },
        },
      },
    });
  }
}
