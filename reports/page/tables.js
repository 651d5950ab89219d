// The parts of the page that are tables: winners, time splits, verdicts and all rows.

const timeParts = {latency: '#e6ab02', transfer: '#0072b2', contention: '#d55e00',
                   host: '#009e73', waiting: '#a9b1ba'};

/** Of algorithms that tie, the one that wins most elsewhere. */
const winnerOf = rivals => rivals.filter(isWinner)
  .sort((a, b) => algorithms.indexOf(a.at.algorithm) - algorithms.indexOf(b.at.algorithm))[0];

function drawMap(selected, view, lineKeys) {
  if (!view.axis || !selected.some(point => point.vs_best !== null)) return fill('map');
  const columns = valuesOf(view.axis, selected);
  const numbers = new Map();
  const colours = assignColours(valuesOf('algorithm', selected.filter(isWinner)));
  const tint = algorithm => `${colours.get(algorithm)}70`;
  const cell = rivals => {
    const winner = winnerOf(rivals ?? []);
    if (!winner) return '';
    const {algorithm} = winner.at;
    if (!numbers.has(algorithm)) numbers.set(algorithm, numbers.size + 1);
    const [next] = rivals.filter(point => point !== winner && isTimed(point)).sort((a, b) => a.time_s - b.time_s);
    const title = `${describe(winner)}: ${formatTime(winner.time_s)}` +
                  (next ? `; next is ${next.at.algorithm} at ${formatRatio(next.vs_best)}` : '');
    return element('td', {title, style: `background: ${tint(algorithm)}`},
                   columns.length <= 6 ? algorithm : `${numbers.get(algorithm)}`);
  };
  const lines = [...groupBy(selected, point => describe(point, lineKeys))].map(([name, line]) => {
    const cells = groupBy(line, point => point.at[view.axis]);
    return [element('th', {}, name), ...columns.map(column => cell(cells.get(column)))];
  });
  const headings = columns.map(column =>
    element('th', {style: columns.length > 12 ? 'white-space: normal; width: 24px' : ''}, column));
  fill('map', createFigure('Fastest algorithm',
       columns.length <= 6 ? null : legend([...numbers].map(([name, number]) => [swatch(tint(name), `${number}`), name])),
       table('map', [view.axis, ...headings], lines)), quiet('Point at a cell for its time and the runner-up.'));
}

function splitRow(point, keys) {
  const {split, lower_bound_s, busiest_links} = point.explanation;
  const pieces = Object.entries(timeParts).map(([part, colour]) => {
    const time = split[`${part}_s`];
    return element('span', {title: `${part}: ${formatTime(time)}, ${formatShare(time / point.time_s)}`,
                            style: `width: ${100 * time / point.time_s}%; background: ${colour}`});
  });
  const links = busiest_links.map(({link, utilisation}) => `${link} ${formatShare(utilisation)}`);
  return [describe(point, keys), formatTime(point.time_s), element('div', {className: 'bar'}, pieces),
          lower_bound_s > 0 ? formatRatio(point.time_s / lower_bound_s) : '',
          element('span', {title: links.join('\n')}, links[0] ?? '')];
}

function drawSplit(selected, view) {
  const explained = selected.filter(point => point.explanation && point.time_s > 0);
  if (explained.length === 0) return fill('split');
  const keys = study.keys.filter(key => key === 'algorithm' || (key !== view.axis && valuesOf(key, explained).length > 1));
  const body = element('div', {});
  const show = value => body.replaceChildren(...folded(
    explained.filter(point => !view.axis || point.at[view.axis] === value)
      .sort((a, b) => a.collective.localeCompare(b.collective) || a.time_s - b.time_s), 12,
    some => table('tight', ['', 'time', 'share of the critical path', 'vs lower bound', 'busiest link, time in use'],
                  some.map(point => splitRow(point, keys)))));
  const values = view.axis ? valuesOf(view.axis, explained) : [];
  fill('split', createFigure('Where the time goes',
       view.axis ? element('p', {}, chooser(`At ${view.axis}`, values, values.at(-1), show)) : null,
       legend(Object.entries(timeParts).map(([part, colour]) => [swatch(colour), part])), body));
  show(values.at(-1));
}

function drawWorkloads(selected) {
  const timed = selected.filter(point => point.breakdown && point.time_s > 0);
  if (timed.length === 0) return fill('workloads');
  const longest = timed.reduce((time, point) => Math.max(time, point.time_s), 0);
  const parts = [['computation', 'compute_s', timeParts.host], ['exposed communication', 'exposed_communication_s', timeParts.contention]];
  const keys = study.keys.filter(key => valuesOf(key, timed).length > 1);
  const createRow = point => {
    const {breakdown} = point;
    const [costliest] = breakdown.critical_path.filter(({call}) => call !== 'compute');
    const pieces = parts.map(([name, key, colour]) => element('span',
      {title: `${name}: ${formatTime(breakdown[key])}`, style: `width: ${100 * breakdown[key] / longest}%; background: ${colour}`}));
    return [describe(point, keys), formatTime(point.time_s), element('div', {className: 'bar'}, pieces),
            formatTime(breakdown.ideal_network_s), costliest ? `${costliest.call}: ${formatTime(costliest.time_s)}` : ''];
  };
  fill('workloads', createFigure('Computation and communication',
    legend(parts.map(([name, , colour]) => [swatch(colour), name])),
    folded(timed, 12, some => table('tight', ['', 'time', '', 'on an ideal network', 'costliest call'], some.map(createRow)))));
}

function chooser(label, values, chosen, onChange) {
  const options = values.map(value => element('option', {value, selected: value === chosen}, value || '(not set)'));
  const select = element('select', {onchange: () => onChange(select.value)}, options);
  return element('label', {}, `${label} `, select);
}

function drawVerdicts() {
  const remarks = points.flatMap(point => [
    ...point.verdict === 'passed' ? [] : [[point.verdict.replace('_', ' '), point.reason ?? '']],
    ...point.declined.map(({component, reason}) => [`${component} declined`, `${reason}; served by ${point.served_by}`]),
  ].map(([what, why]) => ({what, why, point})));
  const groups = [...groupBy(remarks, ({what, why}) => `${what} ${why}`).values()]
    .sort((a, b) => (b[0].what === 'failed') - (a[0].what === 'failed'));
  const rows = groups.map(([{what, why, point}, ...others]) => [
    element('span', {className: what === 'failed' ? 'failed' : ''}, what), why,
    describe(point) + (others.length > 0 ? ` and ${others.length} more` : '')]);
  const checks = groupBy(points.filter(point => point.verdict === 'passed'), point => point.checks);
  fill('verdicts', element('h2', {}, 'Verdicts and fallbacks'),
       quiet([study.tally, ...[...checks].map(([name, own]) => `${own.length} checked by ${name}.`)].join(' ')),
       rows.length === 0 ? null : folded(rows, 10, some => table('', ['what', 'why', 'where'], some)));
}

function drawRows() {
  const optional = (value, format) => (value ?? null) === null ? '' : format(value);
  const columns = [
    ...study.keys.map(key => [key, point => point.at[key]]),
    ['time', point => optional(point.time_s, formatTime)],
    ['min to max', ({spread}) => optional(spread, () => `${formatTime(spread.min_s)} to ${formatTime(spread.max_s)}`)],
    ['vs best', point => point.vs_best === 1 ? 'best' : optional(point.vs_best, formatRatio)],
    ['vs first variant', point => optional(point.vs_first, formatRatio)],
    ['bus bandwidth', point => optional(point.bus_bandwidth, formatRate)],
    ['messages', point => isTimed(point) ? `${point.messages}` : ''],
    ['served by', point => point.served_by === point.algorithm ? '' : point.served_by],
    ['verdict', point => point.verdict],
  ].filter(([, text]) => points.some(text));
  const draw = some => table('tight', columns.map(([name]) => name),
                             some.map(point => columns.map(([, text]) => text(point))));
  fill('rows', element('h2', {}, 'All points'),
       folded(points, points.length <= 24 ? 24 : 0, draw, `Show all ${points.length}`));
}
