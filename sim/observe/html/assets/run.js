const { report } = data;
const { settings } = report;
const isEthosU = report.core !== "tilesim";
const CAUSES = { compute: "blue", traffic: "orange", setup: "pink" };

/** Without the fused nodes that converters add after a ';', and the folders that most names share. */
function shortNames(names) {
  let paths = names.map((name) => name.split(";")[0].split("/"));
  while (true) {
    const users = new Map();
    for (const [folder, ...rest] of paths)
      users.set(folder, (users.get(folder) ?? 0) + (rest.length > 0));
    const shared = [...users.keys()].find(
      (folder) => users.get(folder) > Math.max(1, paths.length / 2),
    );
    if (shared === undefined) return paths.map((path) => path.join("/"));
    paths = paths.map((path) => (path[0] === shared && path.length > 1 ? path.slice(1) : path));
  }
}

const names = shortNames(report.operators.map((row) => row.name));
const operators = report.operators.map((row, index) => ({
  ...row,
  index,
  shortName: names[index],
}));

/** Operators that run together. In a program without groups, each stands alone. */
function groupOf(figures) {
  const members = operators.slice(figures.first_operator, figures.last_operator + 1);
  const [first, last] = [members[0], members.at(-1)];
  const numbers = first === last ? `${first.index}` : `${first.index}–${last.index}`;
  const ops = members.map((row) => row.op).join(" + ");
  return {
    ...figures,
    members,
    numbers,
    ops,
    title: first === last ? operatorTitle(first) : `${numbers} fused: ${ops}`,
    costliest: members.reduce((a, b) => (b.cycles > a.cycles ? b : a)),
    end: largest(members.map((row) => row.end)),
  };
}

const isPlanned = report.groups.length > 0;
const alone = ({ index, cycles }) => ({ first_operator: index, last_operator: index, cycles });
const groups = (isPlanned ? report.groups : operators.map(alone)).map(groupOf);
const instructions = new Map(
  data.instructions.map(([word, owner, line, unit, executions, busy, stalled, key, text]) => [
    key,
    { word, owner, line, unit, executions, busy, stalled, text },
  ]),
);
const points = rooflinePoints(operators);
let chosen = null;

function memoryFigures() {
  const { cache, dram } = report;
  const share = (part, all) => percent(part / Math.max(all, 1));
  return [
    cache && ["Cache hits", share(cache.hits, cache.hits + cache.misses), `${count(cache.misses)} misses`],
    dram && [
      "DRAM",
      `${short(dram.gb_per_s)} GB/s`,
      `${share(dram.row_hits, dram.read_bursts + dram.write_bursts)} row hits, ${count(dram.row_conflicts)} conflicts`,
    ],
  ].filter(Boolean);
}

function partTitle({ from, to }) {
  const end = (tensors, otherwise) => tensors.map((name) => name.split(";")[0]).join(", ") || otherwise;
  return `only the part from ${end(from, "the inputs")} to ${end(to, "the outputs")}`;
}

function showSummary() {
  const core = isEthosU
    ? [report.core, `${data.roofs.array} MACs a cycle`]
    : [
        settings["ethosu.npu"] !== "none" && "tilesim's own core",
        settings.cores > 1 && `${settings.cores} cores`,
        `${data.roofs.rows} × ${data.roofs.cols} array`,
        `${settings["vector.lanes"]} lanes`,
        `${bytes(data.scratchpad_bytes)} scratchpad`,
      ];
  showHeading([
    ...core,
    report.cache && `${bytes(settings["cache.size"])} cache`,
    report.dram ? settings["memory.device"] : !report.cache && `memory at ${short(data.roofs.memory)} B a cycle`,
    report.runs > 1 && `the first of ${whole(report.runs)} runs`,
    data.steps > 1 && `only the first of ${whole(data.steps)} steps`,
    report.part && partTitle(report.part),
  ]);
  const share = (cause) => report[`${cause}_cycles`] / report.cycles;
  const main = Object.keys(CAUSES).reduce((a, b) => (share(b) > share(a) ? b : a));
  const busiest = UNITS.find((unit) => unit.key === report.limiting_unit);
  const beats = Object.values(report.beats ?? {}).reduce((n, port) => n + port.read + port.written, 0);
  showFigures([
    [
      "Cycles",
      (report.cycles < 1e8 ? whole : count)(report.cycles),
      `${percent(share(main))} ${main}`,
    ],
    ["Latency", duration(report.latency_ms), `at ${longFormat.format(settings.clock_mhz)} MHz`],
    ...(report.tokens_per_second
      ? [[data.steps > 1 ? "Tokens a second, in this step" : "Tokens a second", longFormat.format(report.tokens_per_second.toPrecision(4)), `${count(report.weight_bytes)} bytes of weights`]]
      : []),
    [
      "Utilisation",
      percent(report.utilisation),
      report.macs > 0 ? `${count(report.macs)} MACs` : `of the ${isEthosU ? "output" : "vector"} lanes`,
    ],
    [
      "Limited by",
      busiest.title,
      `busy in ${percent(report.units[busiest.key].busy_cycles / report.cycles)} of cycles`,
    ],
    [
      "Memory traffic",
      bytes(report.bytes_read + report.bytes_written),
      isEthosU ? `in ${count(beats)} bus beats` : `peak on chip ${bytes(report.peak_scratchpad_bytes)}`,
    ],
    ...memoryFigures(),
    ["Estimated energy", energy(report.energy_uj), "for ranking designs"],
    ["Estimated area", area(report.area_mm2), "for ranking designs"],
    ...qualityFigures(report),
  ]);
  const setting = ([key, value]) =>
    element("div", {}, element("dt", {}, key), element("dd", {}, `${value}`));
  byId("settings").append(...Object.entries(settings).map(setting));
}

function showLegendsAndNotes() {
  const legend = (id, entries) =>
    byId(id).append(
      ...Object.entries(entries).map(([title, name]) => element("span", {}, swatch(name), title)),
    );
  legend("operators-legend", { ...CAUSES, "lower bound": "text" });
  legend("source-legend", CAUSES);
  legend("groups-legend", { "bytes moved": "orange", "least possible": "text" });
  legend("timeline-legend", { stalled: "line" });
  const [bins] = data.cores.flatMap((core) => core.bins ?? []).sort((a, b) => a.from - b.from);
  const grain = largest(data.cores.map((core) => core.occupancy.grain));
  byId("timeline-note").textContent = [
    bins &&
      `This run has ${whole(report.instructions)} instructions${isEthosU ? ", in many stretches of work" : ""}, ` +
        "so single ones are left out after cycle " +
        `${whole(bins.from)}: from there the tracks show averages over ${whole(bins.cycles)} cycles. ` +
        "--trace writes them all.",
    grain > 1 && `The scratchpad is sampled every ${whole(grain)} cycles.`,
  ]
    .filter(Boolean)
    .join(" ");
  const absent = operators.length - points.length;
  byId("roofline-note").textContent =
    absent > 0
      ? `Left out, for having no MACs or no traffic: ${whole(absent)} of ${whole(operators.length)} operators.`
      : "";
}

/** The pieces of a bar, whose whole width stands for `longest` cycles. */
function causeParts(row, longest) {
  return Object.entries(CAUSES).map(([cause, name]) => {
    const part = painted(name);
    part.style.width = `${(100 * row[`${cause}_cycles`]) / longest}%`;
    return part;
  });
}

function operatorTable() {
  const longest = largest(operators.map((row) => Math.max(row.cycles, row.lower_bound.cycles)));
  const bar = (_, row) => {
    const bound = element("i", { className: "bound" });
    bound.style.left = `${(100 * row.lower_bound.cycles) / longest}%`;
    return element("div", { className: "bar" }, ...causeParts(row, longest), bound);
  };
  const table = new SortableTable(
    byId("operators"),
    [
      { title: "#", value: (row) => row.index, style: "number" },
      { title: "Name", value: (row) => row.shortName, hint: (row) => row.name, style: "name" },
      { title: "Operator", value: (row) => row.op, style: "small" },
      numberColumn("Cycles", (row) => row.cycles),
      { ...numberColumn("By cause", (row) => row.cycles, bar), hint: causesOf, style: "wide" },
      numberColumn("Bound", (row) => row.lower_bound.cycles),
      numberColumn("Util.", (row) => row.utilisation || undefined, percent),
      { title: "Limit", value: (row) => (row.limited_by === "none" ? undefined : row.limited_by) },
    ],
    choose,
  );
  table.setRows(operators);
  return table;
}

function showGroups() {
  if (!isPlanned) return;
  byId("plan").hidden = false;
  const most = Math.max(1, largest(groups.map((row) => Math.max(row.bytes_moved, row.least_bytes))));
  const length = (amount) => `${(100 * amount) / most}%`;
  const bar = (moved, row) => {
    const [part, least] = [painted("orange"), element("i", { className: "bound" })];
    part.style.width = length(moved);
    least.style.left = length(row.least_bytes);
    return element("div", { className: "bar" }, part, least);
  };
  new SortableTable(
    byId("groups"),
    [
      { title: "#", value: (row) => row.first_operator, show: (_, row) => row.numbers, style: "number" },
      { title: "Operators", value: (row) => row.ops, hint: (row) => row.title, style: "name" },
      numberColumn("Cycles", (row) => row.cycles),
      numberColumn("Moved", (row) => row.bytes_moved),
      { ...numberColumn("Against the least", (row) => row.bytes_moved, bar), style: "wide" },
      numberColumn("Least", (row) => row.least_bytes),
      numberColumn("Scratchpad", (row) => row.scratchpad_bytes, bytes),
      numberColumn("Memory", (row) => row.memory_bytes, bytes),
    ],
    (row) => choose(row.costliest),
  ).setRows(groups.filter((row) => row.cycles + row.bytes_moved > 0));
}

function showSource() {
  if (data.source.length === 0) return;
  byId("source").hidden = false;
  const rows = data.source.map(([text, executions, compute, traffic, setup, stalled, cause, conflicts], index) => ({
    ...{ line: index + 1, text, executions, stalled, cause, conflicts },
    ...{ compute_cycles: compute, traffic_cycles: traffic, setup_cycles: setup },
    cycles: compute + traffic + setup || undefined,
  }));
  const most = Math.max(1, largest(rows.map((row) => row.cycles ?? 0)));
  const bar = (_, row) => element("div", { className: "bar" }, ...causeParts(row, most));
  new SortableTable(byId("source-lines"), [
    { title: "Line", value: (row) => row.line, style: "number" },
    numberColumn("Times", (row) => row.executions),
    numberColumn("Cycles", (row) => row.cycles),
    { ...numberColumn("By cause", (row) => row.cycles, bar), hint: (row) => (row.cycles ? causesOf(row) : ""), style: "wide" },
    numberColumn("Conflicts", (row) => row.conflicts || undefined),
    numberColumn("Stalled", (row) => row.stalled || undefined),
    { title: "Waits for", value: (row) => row.cause || undefined },
    { title: "Source", value: (row) => row.text, style: "code source" },
  ]).setRows(rows);
}

function showCpuOperators() {
  const rows = report.cpu_operators ?? [];
  if (rows.length === 0) return;
  byId("cpu").hidden = false;
  new SortableTable(byId("cpu-operators"), [
    { title: "Name", value: (row) => row.name, hint: (row) => row.name, style: "name" },
    { title: "Operator", value: (row) => row.op, style: "small" },
    numberColumn("Cycles", (row) => row.cycles),
  ]).setRows(rows);
}

function causesOf(operator) {
  return Object.keys(CAUSES)
    .map((cause) => `${whole(operator[`${cause}_cycles`])} ${cause}`)
    .join(", ");
}

function instructionTable() {
  const hasLines = [...instructions.values()].some((row) => row.line > 0);
  return new SortableTable(byId("instructions"), [
    { title: "Word", value: (row) => row.word, style: "number" },
    ...(hasLines
      ? [{ title: "Line", value: (row) => row.line || undefined, style: "number" }]
      : []),
    { title: "Unit", value: (row) => row.unit },
    numberColumn("Times", (row) => row.executions),
    numberColumn("Busy", (row) => row.busy || undefined),
    numberColumn("Stalled", (row) => row.stalled || undefined),
    { title: "Instruction", value: (row) => row.text, style: "code" },
  ]);
}

function showDetail(operator, key) {
  byId("detail-title").textContent = operatorTitle(operator);
  byId("detail-title").title = operator.name;
  const lost = data.units.flatMap(({ key: unit }) =>
    Object.entries(operator.units[unit].overhead_cycles ?? {})
      .filter(([, cycles]) => cycles > 0)
      .map(([name, cycles]) => `${unit} ${name.replaceAll("_", " ")} ${whole(cycles)}`),
  );
  byId("detail-figures").textContent = [
    `${whole(operator.cycles)} cycles, ${percent(operator.cycles / report.cycles)} of the run: ${causesOf(operator)}`,
    `lower bound ${whole(operator.lower_bound.cycles)}`,
    `limit: ${operator.limited_by}`,
    operator.macs > 0 && `${count(operator.macs)} MACs`,
    `${bytes(operator.bytes_read)} read, ${bytes(operator.bytes_written)} written`,
    lost.length > 0 && `overheads: ${lost.join(", ")}`,
  ]
    .filter(Boolean)
    .join(" · ");

  const own = [...instructions.values()].filter((row) => row.owner === operator.index);
  listing.setRows(own);
  listing.choose(instructions.get(key));
  const left = operator.instructions - own.reduce((sum, row) => sum + row.executions, 0);
  byId("detail-note").textContent =
    left > 0
      ? `The program is long, so only the costliest are listed: ${whole(left)} of this operator's ` +
        `${whole(operator.instructions)} executed instructions are left out. --log writes them all.`
      : "";
}

/** With `key`, that instruction is marked too. Null chooses nothing. */
function choose(operator, key) {
  chosen = operator;
  byId("detail").hidden = !operator;
  if (operator) showDetail(operator, key);
  table.choose(operator);
  timeline.choose(operator);
  drawRoofline(points, chosen, choose);
}

showSummary();
showLegendsAndNotes();
showCpuOperators();
showGroups();
showSource();
showWhatIf(report);
showAccuracy(operators, choose);
const table = operatorTable();
const listing = instructionTable();
const timeline = new Timeline(
  byId("timeline"),
  [
    operatorTrack(groups),
    ...data.cores.flatMap((_, core) => [
      ...UNITS.map((unit) => unitTrack(core, unit, { report, operators, instructions })),
      ...(isEthosU ? [] : [scratchpadTrack(core)]),
    ]),
    ...(isPlanned
      ? [
          plannedTrack("Reserved", groups, "scratchpad_bytes", "green"),
          plannedTrack("Memory", groups, "memory_bytes", "orange"),
        ]
      : []),
  ],
  report.cycles,
  choose,
);
withTheme(() => drawRoofline(points, chosen, choose));

byId("detail-close").onclick = () => choose(null);
addEventListener("keydown", (event) => event.key === "Escape" && choose(null));
byId("detail-zoom").onclick = () => {
  const margin = chosen.span_cycles / 20;
  timeline.show(chosen.end - chosen.span_cycles - margin, chosen.end + margin);
  byId("timeline").closest("section").scrollIntoView({ block: "start" });
};
