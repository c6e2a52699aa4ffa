import {api, badge, fill, h, hostLink, memory, redraw, size, table, toneOf} from './parts.js';

const pageSize = 100, byName = new Intl.Collator('en', {numeric: true}).compare;
const filter = {text: '', state: '', cluster: ''};

export function fleetPage(main) {
  const rows = new Map();
  let all = [], matching = [], page = 0, since = '', members = '', grid;
  const set = (name, value) => {
    filter[name] = value;
    page = 0;
    draw();
  };
  const under = event => matching[Math.floor(event.offsetY / grid.step) * grid.columns + Math.min(Math.floor(event.offsetX / grid.step), grid.columns - 1)];
  const tiles = h('canvas', {
    role: 'img', 'aria-label': 'One tile for each host, coloured by its state. The table below has the same hosts.',
    onmousemove: event => tiles.title = under(event) ? `${under(event).name}: ${under(event).state}` : '',
    onclick: event => under(event) && (location.hash = hostLink(under(event))),
  });
  const counts = h('div.counts'), list = h('div.nowrap'), empty = h('div');
  const clusters = h('select', {'aria-label': 'Cluster', onchange: () => set('cluster', clusters.value)});
  const search = h('input', {type: 'search', value: filter.text, 'aria-label': 'Search', placeholder: 'Name, serial number, address or MAC', oninput: () => set('text', search.value)});
  const content = h('div.stack', {hidden: ''}, counts, h('section.card', {}, tiles), h('div.row', {}, search, clusters), h('section.card', {}, list));
  fill(main, h('h1', {}, 'Fleet'), empty, content);

  function draw() {
    const words = filter.text.toLowerCase().split(/\s+/);
    matching = all.filter(row => (!filter.state || row.state === filter.state) && (!filter.cluster || row.cluster === filter.cluster) && words.every(word => row.text.includes(word)));
    const states = Object.entries(Object.groupBy(all, row => row.state)).map(([state, group]) => [state, group.length, toneOf({state, stuck: group.every(row => row.stuck)})]).sort();
    redraw(counts, [[['', all.length, 'absent'], ...states], filter.state], ([cards]) => cards.map(([state, count, tone]) =>
      h('button.count.' + tone, {'aria-pressed': String(filter.state === state), onclick: () => set('state', state)}, h('b', {}, count.toLocaleString()), state || 'all hosts')));
    redraw(clusters, [...new Set([filter.cluster, ...all.map(row => row.cluster)].filter(Boolean))].sort(), names =>
      ['', ...names].map(name => h('option', {value: name, selected: name === filter.cluster && ''}, name || 'Any cluster')));
    page = Math.min(page, Math.max(Math.ceil(matching.length / pageSize) - 1, 0));
    redraw(list, [matching.slice(page * pageSize, (page + 1) * pageSize), matching.length], ([shown, total]) => [hostTable(shown), pager(shown.length, total)]);
    grid = paint(tiles, matching);
  }

  function pager(shown, total) {
    const turn = by => () => {
      page += by;
      draw();
    };
    return h('p.row', {}, h('span.soft.grow', {}, total ? `${page * pageSize + 1} to ${page * pageSize + shown} of ${total.toLocaleString()}` : 'No host matches.'),
      page > 0 && h('button', {onclick: turn(-1)}, 'Previous'), (page + 1) * pageSize < total && h('button', {onclick: turn(1)}, 'Next'));
  }

  return async () => {
    const view = await api(`hosts?since=${since}&members=${members}`);
    ({revision: since, members} = view);
    if (view.whole) rows.clear();
    for (const row of view.rows) {
      row.text = [row.name, row.id, row.namespace, row.serial, row.address, row.model, row.infraEnv, row.macs].join(' ').toLowerCase();
      rows.set(row.namespace + '/' + row.id, row);
    }
    content.hidden = !(empty.hidden = rows.size > 0);
    if (!rows.size) return redraw(empty, (await api('images')).length, nextStep);
    if (view.whole || view.rows.length) all = [...rows.values()].sort((a, b) => byName(a.name, b.name));
    else if (grid?.width === tiles.clientWidth) return;
    draw();
  };
}

function nextStep(images) {
  return h('section.card.narrow', {}, h('h2', {}, 'No host has appeared yet'),
    h('p', {}, images ? 'Boot a machine from a discovery image. It appears here by itself, and nothing is written to its disks until you say so.' : 'First make a discovery image for your machines to boot.'),
    h('p.row', {}, h('a.button.primary', {href: '#/images'}, images ? 'Get the image' : 'Make an image')),
    images > 0 && [h('p.soft', {}, 'With no machine at hand:'), h('pre', {}, 'rackwake simulate --infraenv NAMESPACE/NAME --hosts 3')]);
}

function hostTable(rows) {
  return table(['Name', 'State', 'Serial', 'CPU', 'Memory', 'Install disk', 'Address', 'Cluster', 'Progress'], rows.map(row => [
    [h('a', {href: hostLink(row)}, row.name), row.simulated && h('span.soft', {}, ' · simulated')], badge(toneOf(row), row.state), row.serial, row.cpus, memory(row.memoryBytes),
    row.disk && `${row.disk} ${size(row.diskBytes)}`, row.address, row.cluster,
    [row.percent < 100 && h('progress', {max: 100, value: row.percent, 'aria-label': 'Progress'}), row.stage],
  ]));
}

// paint draws tiles as large as fit in a band, and returns the grid.
function paint(canvas, rows) {
  const width = canvas.clientWidth, scale = devicePixelRatio;
  const step = Math.min(Math.max(Math.floor(Math.sqrt(width * 240 / (rows.length || 1))), 4), 26), columns = Math.max(Math.floor(width / step), 1);
  canvas.width = width * scale;
  canvas.height = Math.max(Math.ceil(rows.length / columns), 1) * step * scale;
  const pen = canvas.getContext('2d'), gap = Math.ceil(step / 8);
  pen.scale(scale, scale);
  for (const [tone, places] of Object.entries(Object.groupBy(rows.keys(), i => toneOf(rows[i])))) {
    canvas.style.color = `var(--${tone})`;
    pen.fillStyle = getComputedStyle(canvas).color;
    pen.beginPath();
    for (const i of places) pen.roundRect(i % columns * step, Math.floor(i / columns) * step, step - gap, step - gap, step / 6);
    pen.fill();
  }
  return {step, columns, width};
}
