import {api, ask, badge, card, field, fill, h, memory, redraw, size, table, toneOf} from './parts.js';

export function hostPage(main, key) {
  const path = 'hosts/' + key, top = h('div.stack'), left = h('div.stack'), checks = h('div'), events = h('div'), log = h('div');
  fill(main, top, h('div.columns', {}, left, h('div.stack', {}, checks, events)), log);

  // The same plan as on the command line is shown, and is sent back as the confirmation.
  async function propose(title, change) {
    const plan = await api(path, change);
    ask(title, h('pre', {}, plan.lines.join('\n')), h(plan.dangerous ? 'button.danger' : 'button.primary', {}, title), () => api(path, {...change, confirmed: plan.lines}));
  }
  const action = (style, title, change) => h(style, {
    onclick: () => propose(title, change).catch(failure => ask(title, h('p.error', {}, failure.message), null, () => {})),
  }, title);
  const bind = view => h('button', {
    onclick() {
      const choice = (name, names, none) => h('select', {name}, h('option', {value: ''}, none), (names ?? []).map(text => h('option', {}, text)));
      ask('Bind ' + view.row.name, [
        field('Cluster', choice('cluster', view.clusters, 'None')), field('Profile', choice('profile', view.profiles, 'The cluster’s')),
        field('Host name', h('input', {name: 'hostname', placeholder: view.row.name})),
      ], h('button.primary', {}, 'Continue'), change => propose('Bind', change));
    },
  }, 'Bind…');

  return async () => {
    const view = await api(path), {row, why} = view, present = row.state !== 'expected';
    redraw(top, [row, why, view.bound, view.clusters, view.profiles], () => [
      h('div.row', {}, h('h1', {}, row.name), badge(toneOf(row), row.state), row.simulated && badge('absent', 'simulated'), h('span.grow'),
        present && [view.bound ? action('button', 'Unbind', {unbind: true}) : bind(view), !row.approved && action('button.primary', 'Approve', {approve: true})]),
      h(why.blocked ? 'section.card.blocked' : 'section.card', {}, h('h2', {}, why.summary),
        row.percent < 100 && h('p', {}, h('progress', {max: 100, value: row.percent, 'aria-label': 'Progress'}), row.stage),
        why.evidence?.map(text => h('p.soft', {}, text)), why.fixes && h('pre', {}, why.fixes.join('\n'))),
    ]);
    redraw(left, [view.inventory, view.target], () => present && hardware(view));
    redraw(checks, view.checks, all => all && checkList(all));
    redraw(events, [view.timeline, view.timelineError], ([entries, failure]) => failure ? card('Timeline', h('p.error', {}, failure)) : entries?.length > 0 && timeline(entries));
    redraw(log, view.hasLog, has => has && h('details.card', {
      async ontoggle({target}) {
        target.lastChild.textContent = await api(path + '/log').catch(failure => failure.message);
      },
    }, h('summary', {}, 'The host’s log'), h('pre', {tabindex: 0})));
  };
}

function hardware({row, inventory, target}) {
  const facts = {
    Model: row.model, Serial: row.serial, Processors: `${row.cpus} × ${inventory.cpu.modelName ?? inventory.cpu.architecture}`, Memory: memory(row.memoryBytes),
    Firmware: inventory.boot?.currentBootMode, BMC: inventory.bmcAddress, GPUs: inventory.gpus?.map(gpu => gpu.name ?? gpu.deviceID).join(', '),
    Agent: `${row.namespace}/${row.id}`, Image: row.infraEnv, Cluster: row.cluster,
  };
  return [
    card('Hardware', h('dl', {}, Object.entries(facts).map(([name, value]) => value && [h('dt', {}, name), h('dd', {}, value)]))),
    card('Disks', table(['Disk', 'Size', 'Model and serial', 'Holds'], (inventory.disks ?? []).map(disk => [
      [disk.name, ' ', disk.id === target && badge('warn', 'target')], size(disk.sizeBytes ?? 0), [disk.model ?? disk.driveType, h('div.soft', {}, disk.serial)],
      disk.partitions?.map(part => h('div', {}, [size(part.sizeBytes), part.content, part.label].join(' '))) ?? h('span.soft', {}, 'No partitions'),
    ]))),
    card('Network', table(['Card', 'MAC', 'Addresses', 'Link'], (inventory.interfaces ?? []).map(nic => [
      nic.name, nic.macAddress, [...nic.ipV4Addresses ?? [], ...nic.ipV6Addresses ?? []].map(address => h('div', {}, address)), badge(nic.hasCarrier ? 'good' : 'absent', nic.hasCarrier ? 'up' : 'down'),
    ]))),
  ];
}

function checkList(all) {
  const tones = {success: 'good', pending: 'warn', disabled: 'absent'}, {open, passed} = Object.groupBy(all, check => check.status === 'success' ? 'passed' : 'open');
  const list = some => table(null, some.map(check => [badge(tones[check.status] ?? 'bad', check.status), [check.id, h('div.soft', {}, check.message)]]));
  return card('Checks', open && list(open), passed && h('details', {}, h('summary', {}, `${passed.length} of ${all.length} pass`), list(passed)));
}

function timeline(entries) {
  const shown = entries.filter(entry => entry.name !== 'State' || !entry.message.startsWith('installing'));
  const lasted = (entry, i) => {
    const next = entry.name === 'Stage' && shown.slice(i + 1).find(later => later.name === 'Stage');
    const seconds = next && Math.round((new Date(next.event_time) - new Date(entry.event_time)) / 1000);
    return next && badge('busy', seconds < 120 ? seconds + ' s' : Math.round(seconds / 60) + ' min');
  };
  return card('Timeline', table(null, shown.map((entry, i) => [
    h('time.soft', {datetime: entry.event_time, title: entry.event_time}, new Date(entry.event_time).toTimeString().slice(0, 8)),
    h(entry.severity === 'warning' ? 'p.error' : 'p', {}, entry.message, ' ', lasted(entry, i)),
  ]).reverse()));
}
