// The answer, and the controls that choose which slice of the study the charts show.

const overlaysVariants = study.keys.includes('variant') &&
  [...groupBy(points, point => point.collective).values()]
    .every(own => valuesOf('variant').length * valuesOf('algorithm', own).length <= maxCurves);
const axes = ['size', 'ranks', ...[...study.keys].reverse()]
  .filter(key => study.keys.includes(key) && !['algorithm', 'variant', 'collective'].includes(key));
const view = {axis: axes[0], measure: 'time', chosen: {}};

function formatGain(speedup) {
  if (Math.abs(speedup - 1) < 0.005) return 'no change';
  return speedup > 1 ? `${formatRatio(speedup)} faster` : `${formatRatio(1 / speedup)} slower`;
}

function drawGains() {
  const createCard = ({variant, baseline, settings, mean, min, max}) => element('div', {className: 'gain'},
    element('div', {}, `${variant} against ${baseline}`),
    element('strong', {className: Math.abs(mean - 1) < 0.005 ? '' : mean > 1 ? 'faster' : 'slower'}, formatGain(mean)),
    formatGain(min) === formatGain(max) ? null
      : quiet(`Geometric mean of ${settings} settings, from ${formatGain(min)} to ${formatGain(max)}`));
  if (study.gains.length === 0) return;
  fill('gains', folded(study.gains, 8, some => element('div', {className: 'gains'}, some.map(createCard))));
}

/** A large study has a sentence for each slice. Those of the slice in view come first. */
function drawAnswer(isInView) {
  const failures = points.filter(point => point.verdict === 'failed').length;
  const list = sentences => element('ul', {}, sentences.map(text => element('li', {}, text)));
  const few = (sentences, shown) => folded(sentences, sentences.length > 5 ? Math.min(shown, 4) : 5, list);
  const near = study.winners.filter(({row}) => isInView(points[row]));
  const winners = study.winners.length > 5 ? distinct([...near, ...study.winners]) : study.winners;
  fill('answer',
       failures === 0 ? null : element('a', {className: 'failed', href: '#verdicts'}, `${failures} of the points failed.`),
       study.variants.length === 0 ? null : few(study.variants, 4),
       winners.length === 0 ? null : few(winners.map(({text}) => text), near.length));
}

/** A chooser for each key that is neither on the axis nor told apart by panel, colour or dash. */
function narrow() {
  let selected = points;
  const choosers = [];
  for (const key of study.keys) {
    if (key === view.axis || key === 'algorithm' || key === 'collective' || (key === 'variant' && overlaysVariants)) continue;
    // A variant that lacks the key stays in view beside those that sweep it.
    const values = valuesOf(key, selected).filter(Boolean);
    if (values.length === 0) continue;
    if (!values.includes(view.chosen[key])) view.chosen[key] = key === 'ranks' || key === 'size' ? values.at(-1) : values[0];
    choosers.push({key, node: chooser(key, values, view.chosen[key], value => { view.chosen[key] = value; draw(); })});
    selected = selected.filter(point => [view.chosen[key], ''].includes(point.at[key]));
  }
  return {selected, choosers};
}

function draw() {
  const {selected, choosers} = narrow();
  const setting = (label, name, values) => values.length < 2 ? null
    : chooser(label, values, view[name], value => { view[name] = value; draw(); });
  const known = Object.keys(measures).filter(name => points.some(point => measures[name].of(point) > 0));
  fill('controls', setting('Show', 'measure', known), setting('by', 'axis', distinct(axes)), choosers.map(({node}) => node));

  const agreesOn = keys => point => keys.every(key => [view.chosen[key], ''].includes(point.at[key]));
  const held = choosers.map(({key}) => key);
  drawAnswer(agreesOn(held.filter(key => key !== (study.keys.includes('size') ? 'size' : 'ranks'))));
  drawCurves(selected.filter(point => !view.axis || point.at[view.axis] !== ''), view);

  // The map has room for one more key than the curves have.
  const spare = axes.find(key => key !== view.axis);
  drawMap(points.filter(agreesOn(held.filter(key => key !== spare))), view,
          study.keys.filter(key => key === spare || key === 'collective' || (key === 'variant' && overlaysVariants)));
  drawSplit(selected, view);
  drawWorkloads(selected);
}

fill('summary', [study.constant, study.tally].filter(Boolean).join('. '));
drawGains();
draw();
drawVerdicts();
drawRows();
