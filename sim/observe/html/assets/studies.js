// What --labels, other numerics, --what-if and --accuracy add to a run's page.

function qualityFigures({ quality, runs }) {
  if (!quality) return [];
  const { top1_percent: top1, top5_percent: top5, changed_outputs: outputs, snr_db: ratio } = quality;
  const span = runs > 1 ? `, in all ${whole(runs)} runs` : "";
  const noise = outputs > 0 && Number.isFinite(ratio) ? `, SNR ${ratio.toFixed(1)} dB` : "";
  return [
    top1 !== undefined && ["Top-1 accuracy", `${top1.toFixed(2)}%`, `top-5 ${top5.toFixed(2)}%${span}`],
    ["Changed predictions", whole(quality.changed_predictions), `against the default numerics${span}`],
    ["Changed elements", whole(outputs), `of the outputs${noise}`],
  ].filter(Boolean);
}

function showWhatIf({ what_if: changes, cycles }) {
  if (!changes) return;
  byId("what-if").hidden = false;
  const saved = (row) => (row.status === "ok" ? row.cycles_saved : undefined);
  const added = (row) => (row.status === "ok" && row.area_added_mm2 > 0 ? row.area_added_mm2 : undefined);
  new SortableTable(byId("resources"), [
    { title: "Setting", value: (row) => row.setting },
    { title: "From", value: (row) => row.from, style: "number" },
    { title: "To", value: (row) => row.to, style: "number" },
    numberColumn("Cycles saved", saved),
    numberColumn("Share", saved, (value) => percent(value / cycles)),
    numberColumn("mm² added", added, (value) => value.toFixed(4)),
    numberColumn("Saved per mm²", (row) => (saved(row) > 0 && added(row) ? saved(row) / added(row) : undefined)),
    { title: "Status", value: (row) => row.status },
  ]).setRows(changes);
}

function showAccuracy(operators, choose) {
  const rows = operators.filter((row) => row.accuracy);
  if (rows.length === 0) return;
  byId("accuracy").hidden = false;
  const figure = (key) => (row) => row.accuracy[key] ?? undefined;
  new SortableTable(
    byId("errors"),
    [
      { title: "#", value: (row) => row.index, style: "number" },
      { title: "Name", value: (row) => row.shortName, hint: (row) => row.name, style: "name" },
      { title: "Operator", value: (row) => row.op, style: "small" },
      numberColumn("Elements", figure("elements")),
      numberColumn("Saturated", figure("saturated")),
      numberColumn("Max error", figure("max_error_steps"), (value) => value.toFixed(3)),
      numberColumn("SNR dB", figure("snr_db"), (value) => value.toFixed(1)),
    ],
    choose,
  ).setRows(rows);
}
