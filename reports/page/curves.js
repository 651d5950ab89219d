// A chart for each collective: a curve for each algorithm and variant, or bars if nothing else is swept.

const measures = {
  time: {of: point => point.time_s, format: formatTime, isLog: true},
  'bus bandwidth': {of: point => point.bus_bandwidth, format: formatRate},
  'time against the best': {of: point => point.vs_best, format: formatRatio, isLog: true},
  'time against the first variant': {of: point => point.vs_first, format: formatRatio, isLog: true},
};
const dashes = [[], [8, 4], [2, 3], [10, 3, 2, 3], [16, 5], [2, 3, 2, 9]];
const markers = Object.keys(markerPaths);
const maxCurves = palette.length;
let charts = [];

/** Keeps the algorithms that come closest to winning, if there are too many to read. */
function contenders(shown, perAlgorithm) {
  const score = own => own.reduce((sum, point) => sum + 1 / (point.vs_best ?? (point.is_best ? 1 : Infinity)) ** 8, 0);
  return [...groupBy(shown, point => point.at.algorithm)]
    .sort(([, a], [, b]) => score(b) - score(a))
    .slice(0, Math.max(1, Math.floor(maxCurves / perAlgorithm)))
    .map(([algorithm]) => algorithm);
}

function valueAxis(name, values) {
  const {format, isLog} = measures[name];
  const [least, most] = [Math.min(...values), Math.max(...values)];
  const title = {display: true, text: name};
  if (!isLog || least <= 0 || most < 10 * least) {
    return {title, beginAtZero: true, ticks: {callback: format}};
  }
  const steps = most < 300 * least ? [1, 2, 5] : [1];
  const isRound = ({value}) => steps.includes(Number(value.toExponential(3).split('e')[0]));
  return {title, type: 'logarithmic', ticks: {callback: format},
          afterBuildTicks: axis => { axis.ticks = axis.ticks.filter(isRound); }};
}

/** Sizes and ranks lie on a log scale, with a tick at each one that was run. */
function sweptAxis(key, shown) {
  const title = {display: true, text: key};
  const isLog = (key === 'size' || key === 'ranks') && shown.every(point => point[key] > 0);
  if (!isLog) return {title, type: 'category', labels: valuesOf(key, shown)};
  const labels = new Map(shown.map(point => [point[key], point.at[key]]));
  const values = [...labels.keys()].sort((a, b) => a - b);
  return {title, type: 'logarithmic', min: values[0], max: values.at(-1),
          ticks: {callback: value => labels.get(value), maxRotation: 0, autoSkipPadding: 14},
          afterBuildTicks: axis => { axis.ticks = values.map(value => ({value})); }};
}

function tooltip(measure) {
  return {callbacks: {
    title: () => '',
    label: ({raw: {point}}) => {
      const {spread} = point;
      const range = spread ? ` (${formatTime(spread.min_s)} to ${formatTime(spread.max_s)})` : '';
      return `${describe(point)}: ${measure.format(measure.of(point))}${range}`;
    }}};
}

function curves(shown, view) {
  const measure = measures[view.measure];
  const x = sweptAxis(view.axis, shown);
  const seriesKeys = study.keys.filter(key => key !== view.axis && valuesOf(key, shown).length > 1);
  const variants = seriesKeys.includes('variant') ? valuesOf('variant', shown) : [''];
  const visible = contenders(shown, variants.length);
  const isByVariant = valuesOf('algorithm', shown).length === 1 && variants.length > 1;
  const order = x.labels ? point => x.labels.indexOf(point.at[view.axis]) : point => point[view.axis];
  const label = point => describe(point, seriesKeys) || point.at.algorithm;
  const colours = assignColours(visible);
  const datasets = [...groupBy(shown.filter(point => visible.includes(point.at.algorithm)), label)]
    .map(([name, own]) => {
      const variant = Math.max(variants.indexOf(own[0].at.variant), 0);
      const {algorithm} = own[0].at;
      const colour = isByVariant ? palette[variant % palette.length] : colours.get(algorithm);
      const marker = isByVariant ? variant : visible.indexOf(algorithm);
      const data = own.sort((a, b) => order(a) - order(b)).map(point => (
        {x: x.labels ? point.at[view.axis] : point[view.axis], y: measure.of(point), point}));
      // Hollow markers of different shapes show curves that coincide.
      return {label: name, data, borderColor: colour, backgroundColor: 'transparent', borderWidth: 2, clip: 8,
              borderDash: dashes[variant % dashes.length], pointStyle: markers[marker % markers.length],
              pointRadius: 4, pointBorderWidth: 2};
    });
  const values = datasets.flatMap(({data}) => data.map(({y}) => y));
  return {omitted: valuesOf('algorithm', shown).length - visible.length, config: {type: 'line', data: {datasets},
    options: {scales: {x, y: valueAxis(view.measure, values)},
              plugins: {legend: {display: false}, tooltip: tooltip(measure)}}}};
}

/** Shows each curve's dash and marker, which Chart.js's own legend cannot. A click hides the curve. */
function createCurveLegend(chart) {
  return legend(chart.data.datasets.map((dataset, index) => {
    const sample = createSvg('svg', {width: 48, height: 12},
      createSeriesSvg(dataset, [{x: 0, y: 6}, {x: 44, y: 6}], [{x: 22, y: 6}]));
    const entry = element('span', {className: 'series', onclick: () => {
      chart.setDatasetVisibility(index, !entry.classList.toggle('hidden-series'));
      chart.update();
    }}, sample, dataset.label);
    return entry;
  }));
}

function bars(shown, view) {
  const measure = measures[view.measure];
  const ranked = [...shown].sort((a, b) => a.time_s - b.time_s);
  const data = ranked.map(point => (
    {x: measure.of(point), y: `${describe(point)}: ${measure.format(measure.of(point))}`, point}));
  const colours = assignColours(valuesOf('algorithm', ranked));
  const backgroundColor = ranked.map(point => colours.get(point.at.algorithm));
  return {height: 70 + 26 * data.length, config: {type: 'bar', data: {datasets: [{data, backgroundColor}]},
    options: {indexAxis: 'y', scales: {x: valueAxis(view.measure, data.map(({x}) => x))},
              plugins: {legend: {display: false}, tooltip: tooltip(measure)}}}};
}

function drawPanel(container, title, shown, view) {
  const hasAxis = view.axis && valuesOf(view.axis, shown).length > 1;
  const {config, omitted, height} = hasAxis ? curves(shown, view) : bars(shown, view);
  const canvas = element('canvas', {role: 'img', ariaLabel: title});
  const figure = createFigure(title, element('div', {className: 'chart', style: height ? `height: ${height}px` : ''}, canvas));
  container.append(figure);
  Object.assign(config.options, {animation: false, maintainAspectRatio: false});
  charts.push(new Chart(canvas, config));
  if (hasAxis) figure.append(createCurveLegend(charts.at(-1)));
  if (omitted > 0) {
    figure.append(element('p', {className: 'quiet screen-only'},
                          `Only the algorithms that come closest to winning are drawn; the tables have ${omitted} more.`));
  }
}

function drawCurves(selected, view) {
  for (const chart of charts) chart.destroy();
  charts = [];
  const name = view.measure[0].toUpperCase() + view.measure.slice(1);
  const title = view.axis ? `${name} by ${view.axis}` : name;
  const explain = reason => fill('curves', element('h2', {}, title), quiet(reason));
  const shown = selected.filter(point => isTimed(point) && (measures[view.measure].of(point) ?? null) !== null);
  if (shown.length === 0) return explain('No point of this slice has such a figure; choose another above.');
  if (typeof Chart === 'undefined') return explain('Chart.js (libjs-chart.js) was missing when this page was written.');
  Chart.defaults.font.size = 13;
  Chart.defaults.color = '#39424e';
  const panels = groupBy(shown, point => point.at.collective);
  const container = element('div', {className: panels.size > 1 && view.axis ? 'panels' : ''});
  fill('curves', container);
  for (const [collective, own] of panels) drawPanel(container, collective ? `${collective}: ${title}` : title, own, view);
}
