// The rows of the timeline. Each draws itself for a view (cycles `from` to `to` over `width`
// pixels), and says what lies at a cycle.

// From the top down, in the order in which data flows.
const ROLES = {
  sequencer: { colour: "pink", height: 18 },
  parameters: { colour: "pink", height: 18 },
  load: { colour: "orange", height: 26 },
  compute: { colour: "blue", height: 26 },
  store: { colour: "orange", height: 26 },
};
const UNITS = Object.entries(ROLES).flatMap(([role, style]) =>
  data.units
    .map(({ title, ...unit }, index) => ({
      ...unit,
      ...style,
      index,
      title: title[0].toUpperCase() + title.slice(1),
    }))
    .filter((unit) => unit.role === role),
);
const KINDS = [
  { title: "constants", colour: "grey" },
  { title: "loaded", colour: "sky" },
  { title: "computed", colour: "green" },
];
const DIMMED = 0.3;

/** The index of the first of the sorted items that ends after `cycle`. */
function firstEndingAfter(items, cycle) {
  let [low, high] = [0, items.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if (items[middle].end > cycle) high = middle;
    else low = middle + 1;
  }
  return low;
}

function itemAt(items, cycle) {
  const item = items[firstEndingAfter(items, cycle)];
  return item?.begin <= cycle ? item : undefined;
}

/** Calls `visit(item, left, right)` for those in view, with their edges in pixels. */
function forVisible(items, { from, to, width }, visit) {
  const x = (cycle) => clamp(((cycle - from) / (to - from)) * width, 0, width);
  for (let i = firstEndingAfter(items, from); i < items.length && items[i].begin < to; ++i) {
    visit(items[i], x(items[i].begin), x(items[i].end));
  }
}

/**
 * Draws `layers` ({colour, alpha}) on top of each other, each as high as its mean over a pixel's
 * cycles, so that slices too short to see still count. `share(item, layer)` is from 0 to 1.
 */
function drawStack(context, view, height, items, layers, share) {
  const density = devicePixelRatio;
  const columns = Math.ceil(view.width * density);
  const sums = layers.map(() => new Float32Array(columns + 1));
  forVisible(items, { ...view, width: view.width * density }, (item, left, right) => {
    for (let layer = 0; layer < layers.length; ++layer) {
      const part = share(item, layer);
      for (let x = Math.floor(left); part > 0 && x < right; ++x) {
        sums[layer][x] += part * (Math.min(right, x + 1) - Math.max(left, x));
      }
    }
  });
  const tops = new Float32Array(columns).fill(height);
  layers.forEach((layer, index) => {
    context.fillStyle = colour(layer.colour);
    context.globalAlpha = layer.alpha ?? 1;
    for (let x = 0; x < columns; ++x) {
      const rise = sums[index][x] * height;
      if (rise > 0) context.fillRect(x / density, (tops[x] -= rise), 1 / density, rise);
    }
  });
  context.globalAlpha = 1;
}

/** Writes the first of `texts` that fits between the edges. */
function label(context, texts, left, right, height, fill) {
  const text =
    right - left > 12 && texts.find((t) => context.measureText(t).width + 6 < right - left);
  if (!text) return;
  context.fillStyle = fill;
  context.fillText(text, left + 4, height / 2);
}

const stretch = ({ begin, end }) => `${whole(end - begin)} cycles, from ${whole(begin)}`;
const operatorTitle = (operator) => `${operator.index} ${operator.op}: ${operator.shortName}`;

/** Groups overlap, so each is shown from the end of the one before until its own. */
function inTurn(groups) {
  let begin = 0;
  const items = [];
  for (const group of [...groups].sort((a, b) => a.end - b.end)) {
    if (group.end > begin) items.push({ begin, end: (begin = group.end), group });
  }
  return items;
}

function operatorTrack(groups) {
  const items = inTurn(groups);
  return {
    title: "Operators",
    height: 22,
    draw(context, view, chosen) {
      forVisible(items, view, ({ group }, left, right) => {
        const isChosen = group.members.includes(chosen);
        context.fillStyle = colour(isChosen ? "text" : "faint");
        context.fillRect(left, 0, right - left - Math.min(1, (right - left) / 3), this.height);
        const texts = [group.title, `${group.numbers} ${group.ops}`, group.numbers];
        label(context, texts, left, right, this.height, colour(isChosen ? "card" : "text"));
      });
    },
    at(cycle) {
      const group = itemAt(items, cycle)?.group;
      return (
        group && { operator: group.costliest, lines: [group.title, `${whole(group.cycles)} cycles`] }
      );
    },
  };
}

/** What the compiler has set aside in one memory for each group, under the key `key`. */
function plannedTrack(title, groups, key, name) {
  const items = inTurn(groups);
  const peak = largest(groups.map((group) => group[key]));
  const share = ({ group }) => group[key] / Math.max(peak, 1);
  return {
    title,
    height: 34,
    scale: bytes(peak),
    draw(context, view) {
      drawStack(context, view, this.height, items, [{ colour: name, alpha: 0.6 }], share);
    },
    at(cycle) {
      const group = itemAt(items, cycle)?.group;
      return group && { lines: [`${bytes(group[key])}, of ${bytes(peak)} at the peak`, group.title] };
    },
  };
}

/** A unit's slices, followed by averages for whatever part of the run has none. */
function unitItems(core, index, operators, cycles) {
  const items = [];
  const numbers = core.slices[index];
  const complete = core.bins?.from ?? Infinity;
  for (let i = 0, end = 0; i < numbers.length; i += 5) {
    const [gap, length, key, owner, cause] = numbers.slice(i, i + 5);
    const begin = end + gap;
    end = begin + length;
    if (begin >= complete) break;
    const stall = data.stall_names[cause - 1];
    const shares = { busy: stall ? 0 : 1, stalled: stall ? 1 : 0 };
    items.push({
      begin,
      end: Math.min(end, complete),
      key,
      operator: operators[owner],
      stall,
      ...shares,
    });
  }
  const bins = core.bins?.tracks[index] ?? [];
  for (let i = 0; i < bins.length; i += 2) {
    const begin = (i / 2) * core.bins.cycles;
    const end = Math.min(begin + core.bins.cycles, cycles);
    const share = (thousandths) =>
      Math.min(1, ((thousandths / 1000) * core.bins.cycles) / (end - begin));
    if (end <= complete) continue;
    items.push({
      begin: Math.max(begin, complete),
      end,
      busy: share(bins[i]),
      stalled: share(bins[i + 1]),
    });
  }
  return items;
}

/** With several cores, a track's title begins with its core's number. */
const onCore = (number, title) => (data.cores.length > 1 ? `${number} · ${title}` : title);

function unitTrack(number, unit, { report, operators, instructions }) {
  const { units } = report.cores?.[number] ?? report;
  const items = unitItems(data.cores[number], unit.index, operators, report.cycles);
  const nameOf = (item) => item.stall ?? instructions.get(item.key)?.text.split(" ")[0] ?? "busy";
  const layers = [
    { colour: unit.colour },
    { colour: unit.colour, alpha: DIMMED },
    { colour: "line" },
  ];
  return {
    ...unit,
    title: onCore(number, unit.title),
    remark: `${Math.round((100 * units[unit.key].busy_cycles) / report.cycles)}%`,
    draw(context, view, chosen) {
      const isDim = (item) => chosen && item.operator && item.operator !== chosen;
      const share = (item, layer) =>
        layer === 2 ? item.stalled : layer === (isDim(item) ? 1 : 0) ? item.busy : 0;
      drawStack(context, view, this.height, items, layers, share);
      forVisible(items, view, (item, left, right) => {
        if (!item.operator || right - left < 5) return;
        context.fillStyle = colour("card");
        context.fillRect(right - 0.5, 0, 1, this.height);
        const onColour = unit.colour === "blue" ? colour("card") : "#111";
        const fill = item.stall ? colour("muted") : isDim(item) ? colour("text") : onColour;
        label(context, [nameOf(item)], left, right, this.height, fill);
      });
    },
    at(cycle) {
      const item = itemAt(items, cycle);
      if (!item) return undefined;
      const { operator, key } = item;
      if (!operator)
        return {
          lines: [`${percent(item.busy)} busy, ${percent(item.stalled)} stalled`, stretch(item)],
        };
      const text = instructions.get(key)?.text ?? "This instruction is not listed.";
      return {
        operator,
        key,
        lines: [`${nameOf(item)}: ${stretch(item)}`, operatorTitle(operator), text],
      };
    },
  };
}

function scratchpadTrack(number) {
  const items = data.cores[number].occupancy.samples.map(([begin, ...amounts], i, all) => ({
    begin,
    end: all[i + 1]?.[0] ?? begin,
    amounts,
    total: amounts.reduce((a, b) => a + b),
  }));
  const size = data.scratchpad_bytes;
  const peak = Math.max(0, largest(items.map((item) => item.total)));
  // The top is the whole scratchpad, halved as often as fits where little is used.
  let top = size;
  while (top > 2 * Math.max(peak, 16)) top /= 2;
  return {
    title: onCore(number, "Scratchpad"),
    height: 76,
    scale: bytes(top),
    legend: KINDS,
    draw(context, view) {
      drawStack(context, view, this.height, items, KINDS, (item, kind) => item.amounts[kind] / top);
    },
    at(cycle) {
      const item = itemAt(items, cycle);
      if (!item) return undefined;
      const parts = KINDS.map((kind, i) => `${bytes(item.amounts[i])} ${kind.title}`);
      return { lines: [`${bytes(item.total)} in use, of ${bytes(size)}`, parts.join(", ")] };
    },
  };
}
