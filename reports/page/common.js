'use strict';
// The study's data, and the helpers that every part of the page uses.
// A user's text only ever reaches the page as a text node.

const study = JSON.parse(document.getElementById('data').textContent);
const points = study.rows.map(({facets, row, ...comparison}) => (
  {...row, ...comparison, at: Object.fromEntries(study.keys.map((key, i) => [key, facets[i]]))}));

const palette = ['#0072b2', '#d55e00', '#009e73', '#cc79a7', '#e6ab02', '#30343a',
                 '#56c4f0', '#7b3fb8', '#8c564b', '#8fbf1f', '#e0115f', '#9aa0a6'];
const distinct = values => [...new Set(values)];
const isTimed = point => point.time_s !== null;
const isWinner = point => isTimed(point) && point.is_best;

function groupBy(items, keyOf) {
  const groups = new Map();
  for (const item of items) {
    const key = keyOf(item);
    if (!groups.has(key)) groups.set(key, []);
    groups.get(key).push(item);
  }
  return groups;
}

/** A key's values among some points: sizes and ranks rising, others in the scenario's order. */
function valuesOf(key, among = points) {
  const isNumber = key === 'size' || key === 'ranks';
  const ordered = isNumber ? [...among].sort((a, b) => a[key] - b[key]) : among;
  return distinct(ordered.map(point => point.at[key]));
}

// Those that win most come first, and so get the colours that are easiest to tell apart.
const wins = groupBy(points.filter(isWinner), point => point.at.algorithm);
const algorithms = valuesOf('algorithm')
  .sort((a, b) => (wins.get(b)?.length ?? 0) - (wins.get(a)?.length ?? 0));

/** Different colours for some algorithms. Each keeps its colour between charts where that is possible. */
function assignColours(names) {
  const free = palette.filter((_, index) => !names.includes(algorithms[index]));
  return new Map(names.map((name, index) =>
    [name, palette[algorithms.indexOf(name)] ?? free.shift() ?? palette[index % palette.length]]));
}

function element(tag, properties, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  for (const child of children.flat()) if (child !== null) node.append(child);
  return node;
}

const quiet = text => element('p', {className: 'quiet'}, text);
const swatch = (colour, text = '') =>
  element('span', {className: 'swatch', style: `background: ${colour}`}, text);
const legend = entries =>
  element('div', {className: 'legend'}, entries.map(entry => element('span', {}, entry)));

function table(className, headings, rows) {
  const cell = tag => content =>
    content instanceof HTMLTableCellElement ? content : element(tag, {}, content);
  return element('div', {className: 'scroll'}, element('table', {className},
    element('tr', {}, headings.map(cell('th'))), rows.map(row => element('tr', {}, row.map(cell('td'))))));
}

/** Shows the first few items, and makes the rest only when they are asked for. */
function folded(items, shown, draw, label = `Show the other ${items.length - shown}`) {
  const first = shown > 0 ? [draw(items.slice(0, shown))] : [];
  if (items.length <= shown) return first;
  const rest = element('details', {}, element('summary', {}, label));
  rest.addEventListener('toggle', () => rest.append(draw(items.slice(shown))), {once: true});
  return [...first, rest];
}

function fill(id, ...children) {
  document.getElementById(id).replaceChildren(...children.flat().filter(child => child !== null));
}

function formatTime(seconds) {
  if (seconds === 0) return '0';
  const [scale, unit] = [[1, 's'], [1e-3, 'ms'], [1e-6, 'µs']]
    .find(([least]) => seconds >= least * 0.99999) ?? [1e-9, 'ns'];
  return `${Number((seconds / scale).toPrecision(4))} ${unit}`;
}

function formatRate(rate) {
  const [scale, unit] = [[1e9, 'GB/s'], [1e6, 'MB/s']].find(([least]) => rate >= least) ?? [1e3, 'kB/s'];
  return rate === 0 ? '0' : `${Number((rate / scale).toPrecision(3))} ${unit}`;
}

const formatRatio = ratio => !Number.isFinite(ratio) ? 'n/a' : `${ratio >= 100 ? Math.round(ratio) : ratio.toPrecision(3)}×`;
const formatShare = share => `${Math.round(100 * share)}%`;

function describe(point, keys = study.keys) {
  const word = key => key === 'ranks' ? `${point.ranks} ranks`
    : ['variant', 'collective', 'size', 'algorithm'].includes(key) ? point.at[key]
    : `${key} ${point.at[key]}`;
  return keys.filter(key => point.at[key] !== '').map(word).join(', ');
}
