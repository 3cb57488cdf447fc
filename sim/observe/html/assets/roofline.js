// The units that compute take these in turn.
const UNIT_MARKS = [
  { colour: "blue", shape: "circle" },
  { colour: "green", shape: "rectRot" },
  { colour: "sky", shape: "rectRot" },
  { colour: "blue", shape: "triangle" },
  { colour: "green", shape: "rect" },
];
const LIMITS = {
  ...Object.fromEntries(
    data.units
      .filter((unit) => unit.role === "compute")
      .map((unit, index) => [unit.key, UNIT_MARKS[index % UNIT_MARKS.length]]),
  ),
  bandwidth: { colour: "orange", shape: "triangle" },
  latency: { colour: "red", shape: "rect" },
  setup: { colour: "pink", shape: "rectRounded" },
  none: { colour: "grey", shape: "circle" },
};

/** Operators that multiply and move bytes. Work hidden under a neighbour's takes time too. */
function rooflinePoints(operators) {
  const point = (operator) => ({
    x: operator.macs / (operator.bytes_read + operator.bytes_written),
    y: operator.macs / Math.max(operator.cycles, operator.lower_bound.cycles, 1),
    operator,
  });
  return operators.map(point).filter(({ x }) => x > 0 && x < Infinity);
}

/** Writes each roof's name over its right end. */
const roofLabels = {
  id: "roofLabels",
  afterDatasetsDraw({ ctx: context, data: { datasets }, scales: { x, y } }) {
    context.save();
    context.font = `11px ${fontFamily}`;
    context.fillStyle = colour("muted");
    for (const {
      roof,
      data: [first, knee, last],
      slope,
    } of datasets.filter((set) => set.roof)) {
      const pixel = (point) => [x.getPixelForValue(point.x), y.getPixelForValue(point.y)];
      const [right, level] = pixel(last);
      context.textAlign = "right";
      context.fillText(roof, right - 4, level - 16);
      if (!slope) continue;
      const [[x0, y0], [x1, y1]] = [pixel(first), pixel(knee)];
      context.save();
      context.translate(x0 + 0.6 * (x1 - x0), y0 + 0.6 * (y1 - y0));
      context.rotate(Math.atan2(y1 - y0, x1 - x0));
      context.textAlign = "center";
      context.fillText(slope, 0, -8);
      context.restore();
    }
    context.restore();
  },
};

function drawRoofline(points, chosen, onChoose) {
  const { array, depthwise, bytes: bandwidth } = data.roofs;
  const hasDepthwise =
    depthwise > 0 && points.some(({ operator }) => /depthwise/i.test(operator.op));
  const [xs, ys] = [points.map((point) => point.x), points.map((point) => point.y)];
  const knee = array / bandwidth;
  const xRange = [Math.min(smallest(xs), knee / 8) / 2, Math.max(largest(xs), knee * 4) * 3];
  const yRange = [
    Math.min(smallest(ys) / 2, xRange[0] * bandwidth),
    Math.max(largest(ys), array) * 2,
  ];

  const roof = (peak, name, further) => ({
    roof: `${name}: ${whole(peak)}`,
    data: [xRange[0], Math.max(peak / bandwidth, xRange[0]), xRange[1]].map((x) => ({
      x,
      y: Math.min(peak, x * bandwidth),
    })),
    showLine: true,
    pointRadius: 0,
    pointHitRadius: 0,
    pointHoverRadius: 0,
    borderWidth: 1.5,
    borderColor: colour("muted"),
    ...further,
  });
  const most = largest(points.map(({ operator }) => operator.cycles));
  const marks = Object.entries(LIMITS).map(([limit, style]) => {
    const own = points.filter(({ operator }) => operator.limited_by === limit);
    const radii = own.map(({ operator }) => 3.5 + 6 * Math.sqrt(operator.cycles / (most || 1)));
    const outline = ({ raw }) => (raw && raw.operator === chosen ? "text" : style.colour);
    return {
      label: `limit: ${limit}`,
      data: own,
      pointStyle: style.shape,
      pointRadius: radii,
      pointHoverRadius: radii.map((radius) => radius + 2),
      backgroundColor: `${colour(style.colour)}99`,
      pointBorderColor: (context) => colour(outline(context)),
      pointBorderWidth: (context) => (outline(context) === "text" ? 3 : 1),
    };
  });
  const datasets = [
    ...marks.filter((set) => set.data.length > 0),
    roof(array, "array", {
      slope: `${data.report.cache ? "cache" : bandwidth > data.roofs.memory ? "all paths" : "memory"}: ${short(bandwidth)} B a cycle`,
    }),
    ...(hasDepthwise ? [roof(depthwise, "depthwise", { borderDash: [4, 4], borderWidth: 1 })] : []),
  ];
  const describe = ({ raw: { x, y, operator } }) => [
    operatorTitle(operator),
    `${short(y)} MACs a cycle, ${short(x)} a byte`,
  ];
  plot(byId("roofline"), {
    type: "scatter",
    data: { datasets },
    plugins: [roofLabels],
    options: {
      scales: {
        x: axis("MACs a byte of external memory", xRange),
        y: axis("MACs a cycle", yRange),
      },
      plugins: {
        legend: { labels: { filter: (item) => !datasets[item.datasetIndex].roof } },
        tooltip: { filter: ({ raw }) => raw.operator, callbacks: { label: describe } },
      },
      onClick(_, [hit]) {
        const operator = hit && datasets[hit.datasetIndex].data[hit.index].operator;
        // Choosing replaces this chart, which must first finish with the event.
        if (operator) setTimeout(() => onChoose(operator));
      },
    },
  });
}
