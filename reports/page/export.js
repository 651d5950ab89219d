// Saves a figure as SVG or PNG. The SVG is built from the figure's layout on the screen, so its text
// stays editable, and the PNG is that SVG rasterised.

function createSvg(tag, attributes, ...children) {
  const node = document.createElementNS('http://www.w3.org/2000/svg', tag);
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  for (const child of children.flat()) node.append(child);
  return node;
}

const createText = (text, x, y, attributes = {}) =>
  createSvg('text', {x, y, 'dominant-baseline': 'central', 'text-anchor': 'middle', ...attributes}, text);

/** Chart.js's point styles, as paths of radius 4 around the origin. */
const markerPaths = {
  circle: 'M-4 0a4 4 0 1 0 8 0a4 4 0 1 0 -8 0', rect: 'M-3-3h6v6h-6z', triangle: 'M0-4L3.5 2h-7z',
  rectRot: 'M0-4L4 0L0 4L-4 0z', crossRot: 'M-3-3L3 3M3-3L-3 3', cross: 'M-4 0h8M0-4v8',
};

function createSeriesSvg({borderColor, borderDash, pointStyle}, vertices, markers = vertices) {
  return createSvg('g', {stroke: borderColor, fill: 'none', 'stroke-width': 2},
    createSvg('polyline', {points: vertices.map(({x, y}) => `${x},${y}`).join(' '), 'stroke-dasharray': borderDash.join(' ')}),
    markers.map(({x, y}) => createSvg('path', {d: markerPaths[pointStyle], transform: `translate(${x} ${y})`})));
}

function createAxesSvg({chartArea: {left, right, top, bottom}, scales: {x, y}}) {
  const gridLine = (x1, y1, x2, y2) => createSvg('line', {x1, y1, x2, y2, stroke: '#e2e5e9'});
  const listTicks = axis => axis.ticks.map(({label, value}) => [`${label}`, axis.getPixelForValue(value)]);
  return [
    ...listTicks(x).flatMap(([label, at]) => [gridLine(at, top, at, bottom), createText(label, at, bottom + 18)]),
    ...listTicks(y).flatMap(([label, at]) =>
      [gridLine(left, at, right, at), createText(label, left - 10, at, {'text-anchor': 'end'})]),
    createText(x.options.title.text, (left + right) / 2, x.bottom - 12),
    createText(y.options.title.text, 0, 0, {transform: `translate(${y.left + 12} ${(top + bottom) / 2}) rotate(-90)`})];
}

function createChartSvg(chart) {
  const series = chart.getSortedVisibleDatasetMetas().toReversed().flatMap(({index, data, type}) => type === 'line'
    ? createSeriesSvg(chart.data.datasets[index], data)
    : data.map(({x, y, base, height, options}) => createSvg('rect',
        {x: base, y: y - height / 2, width: Math.max(x - base, 0), height, fill: options.backgroundColor})));
  return [...createAxesSvg(chart), ...series];
}

/** The backgrounds, texts and charts of an element and its descendants, relative to `origin`. */
function convertToSvg(node, origin) {
  const locate = target => {
    const {x, y, width, height} = target.getBoundingClientRect();
    return {x: x - origin.x, y: y - origin.y, width, height};
  };
  if (node instanceof Text) {
    const range = new Range();
    range.selectNode(node);
    const {x, y, height} = locate(range);
    const {color, fontSize, fontWeight} = getComputedStyle(node.parentElement);
    const lines = range.getClientRects().length > 1 && node.parentElement.matches('th') ? node.data.split(' ') : [node.data];
    return lines.map((line, index) => createText(line, x, y + height * (index + 0.5) / lines.length,
      {'text-anchor': 'start', fill: color, 'font-size': fontSize, 'font-weight': fontWeight}));
  }
  if (node.matches('.screen-only, .hidden-series, summary') || !node.checkVisibility()) return [];
  const box = locate(node);
  const translate = children => [createSvg('g', {transform: `translate(${box.x} ${box.y})`}, children)];
  if (node instanceof HTMLCanvasElement) return translate(createChartSvg(Chart.getChart(node)));
  if (node instanceof HTMLSelectElement) {
    return [createText(node.value, box.x + 2, box.y + box.height / 2, {'text-anchor': 'start', 'font-size': 15})];
  }
  if (node instanceof SVGElement) return translate([...node.cloneNode(true).children]);
  const fill = getComputedStyle(node).backgroundColor;
  return [...fill === 'rgba(0, 0, 0, 0)' ? [] : [createSvg('rect', {...box, fill})],
          ...[...node.childNodes].flatMap(child => convertToSvg(child, origin))];
}

function exportSvg(figure) {
  const margin = 12;
  const scrollers = [...figure.querySelectorAll('.scroll')];
  for (const scroller of scrollers) scroller.scrollLeft = 0;
  const box = figure.getBoundingClientRect();
  const width = Math.ceil(Math.max(box.width, ...scrollers.map(({scrollWidth}) => scrollWidth))) + 2 * margin;
  const {bottom} = [...figure.children].findLast(child => !child.matches('.screen-only')).getBoundingClientRect();
  const height = Math.ceil(bottom - box.top) + 2 * margin;
  const root = createSvg('svg',
    {width, height, viewBox: `0 0 ${width} ${height}`, 'font-family': 'system-ui, sans-serif', 'font-size': 13, fill: '#39424e'},
    createSvg('rect', {width, height, fill: '#fff'}), convertToSvg(figure, {x: box.x - margin, y: box.y - margin}));
  // XML cannot hold control characters, which a user's names may have.
  const text = new XMLSerializer().serializeToString(root).replace(/[\0-\x1f]/g, ' ');
  return `data:image/svg+xml;charset=utf-8,${encodeURIComponent(text.toWellFormed())}`;
}

async function exportPng(figure) {
  const scale = 2;
  const image = new Image();
  await new Promise((onload, onerror) => Object.assign(image, {onload, onerror, src: exportSvg(figure)}));
  const canvas = element('canvas', {width: scale * image.width, height: scale * image.height});
  canvas.getContext('2d').drawImage(image, 0, 0, canvas.width, canvas.height);
  return canvas.toDataURL('image/png');
}

/** A chart with its title, and buttons that save both. */
function createFigure(title, ...children) {
  const name = title.toLowerCase().replace(/[^\p{L}\p{N}]+/gu, '-');
  const createButton = (format, exportImage) => element('button', {type: 'button', onclick: async () =>
    element('a', {href: await exportImage(figure), download: `${name}.${format.toLowerCase()}`}).click()}, `Save ${format}`);
  const figure = element('figure', {},
    element('figcaption', {}, element('h2', {}, title),
            element('span', {className: 'screen-only'}, createButton('SVG', exportSvg), createButton('PNG', exportPng))),
    ...children);
  return figure;
}
