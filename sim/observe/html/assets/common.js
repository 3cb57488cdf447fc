// What both pages use. Names from a model only ever become text nodes.
/* exported percent, count, bytes, swatch */

const byId = (id) => document.getElementById(id);
const data = JSON.parse(byId("data").textContent);

function element(tag, properties = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

const wholeFormat = new Intl.NumberFormat("en", { maximumFractionDigits: 0 });
const shortFormat = new Intl.NumberFormat("en", { maximumSignificantDigits: 3 });
const longFormat = new Intl.NumberFormat("en", { maximumSignificantDigits: 4 });
const whole = (value) => wholeFormat.format(value);
const short = (value) => shortFormat.format(value);
const percent = (share) => `${(100 * share).toFixed(1)}%`;

/** In the largest of `units`, each `step` times the one before, that leaves at least 1. */
function scaled(value, units, step = 1000) {
  let unit = 0;
  for (; value >= step && unit + 1 < units.length; ++unit) value /= step;
  return `${short(value)} ${units[unit]}`.trim();
}
const count = (value) => scaled(value, ["", "k", "M", "G", "T"]);
const bytes = (value) => scaled(value, ["B", "KiB", "MiB", "GiB"], 1024);
const duration = (ms) => scaled(ms * 1e6, ["ns", "µs", "ms", "s"]);
const energy = (uj) => scaled(uj * 1e3, ["nJ", "µJ", "mJ", "J"]);
const area = (mm2) => `${short(mm2)} mm²`;

const largest = (values) => values.reduce((a, b) => Math.max(a, b), -Infinity);
const smallest = (values) => values.reduce((a, b) => Math.min(a, b), Infinity);
const clamp = (value, low, high) => Math.min(Math.max(value, low), high);

function showHeading(machine) {
  document.title = `${data.subject} · tilesim`;
  byId("subject").textContent = data.subject;
  byId("machine").textContent = [data.machine, ...machine].filter(Boolean).join(" · ");
}

/** Each figure is [title, value, remark]. */
function showFigures(figures) {
  const card = ([title, ...lines]) =>
    element("div", {}, element("dt", {}, title), ...lines.map((line) => element("dd", {}, line)));
  byId("figures").replaceChildren(...figures.map(card));
}

/** A block in one of the style sheet's colours. */
function painted(colourName, className = "") {
  const made = element("i", { className });
  made.style.background = `var(--${colourName})`;
  return made;
}
const swatch = (colourName) => painted(colourName, `swatch ${colourName}`);

// Canvases take their colours from the style sheet, and are drawn again when the theme changes.

const rootStyle = getComputedStyle(document.documentElement);
const colour = (name) => {
  const value = rootStyle.getPropertyValue(`--${name}`).trim();
  return value.length === 4 ? value.replace(/\w/g, "$&$&") : value; // so that alpha can follow
};
const fontFamily = getComputedStyle(document.body).fontFamily;
const painters = [];

/** Calls `paint` now, and whenever the colours change. */
function withTheme(paint) {
  painters.push(paint);
  paint();
}

function setTheme(dark) {
  document.documentElement.classList.toggle("dark", dark);
  Chart.defaults.color = colour("muted");
  Chart.defaults.borderColor = colour("line");
  for (const paint of painters) paint();
}

const systemTheme = matchMedia("(prefers-color-scheme: dark)");
systemTheme.addEventListener("change", () => setTheme(systemTheme.matches));
byId("theme").onclick = () => setTheme(!document.documentElement.classList.contains("dark"));
setTheme(systemTheme.matches);

Chart.defaults.animation = false;
Chart.defaults.maintainAspectRatio = false;
Chart.defaults.font.family = fontFamily;
Chart.defaults.plugins.tooltip.displayColors = false;
Object.assign(Chart.defaults.plugins.legend.labels, {
  usePointStyle: true,
  boxWidth: 8,
  boxHeight: 8,
});

/** Replaces whatever the canvas showed. */
function plot(canvas, config) {
  Chart.getChart(canvas)?.destroy();
  return new Chart(canvas, config);
}

/** Round numbers from `min` to `max`: as many of 1, 2, 5 and so on as a logarithmic axis can hold. */
function logTicks(min, max) {
  const decades = Math.log10(max / min);
  const leads = decades > 3.5 ? [1] : decades > 1.2 ? [1, 2, 5] : [1, 1.5, 2, 3, 4, 5, 7];
  const ticks = [];
  for (let power = Math.floor(Math.log10(min)); power <= Math.log10(max); ++power) {
    ticks.push(...leads.map((lead) => lead * 10 ** power));
  }
  return ticks.filter((value) => value >= min && value <= max).map((value) => ({ value }));
}

/** An axis is logarithmic if it is given a range. */
function axis(title, range) {
  const common = {
    title: { display: true, text: title },
    ticks: { callback: (value) => longFormat.format(value), maxRotation: 0 },
  };
  if (!range) return { ...common, type: "linear" };
  const [min, max] = range;
  const afterBuildTicks = (scale) => {
    const ticks = logTicks(min, max);
    if (ticks.length > 1) scale.ticks = ticks;
  };
  return { ...common, type: "logarithmic", min, max, afterBuildTicks };
}
