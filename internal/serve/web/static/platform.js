import {api, badge, card, fill, h, redraw, table} from './parts.js';

const health = word => badge({healthy: 'good', warning: 'warn', error: 'bad'}[word] ?? 'absent', word || 'unknown');

function diff(text) {
  const tone = line => /^(diff |@@|\+\+\+ |--- )/.test(line) ? '.idle' : {'+': '.good', '-': '.bad'}[line[0]] ?? '';
  return text ? h('pre', {tabindex: 0}, text.split('\n').map(line => h('span' + tone(line), {}, line))) : h('p.soft', {}, 'It does not differ from the deployed version, or none is deployed.');
}

export function platformPage(main) {
  const stacks = h('div.stack'), versions = h('div');
  fill(main, h('h1', {}, 'Platform'), stacks, versions);
  return async () => {
    const view = await api('platform');
    redraw(stacks, view.stacks, all => all?.map(stack => card([stack.name, ' ', health(stack.health)],
      stack.message && h('p.error', {}, stack.message),
      stack.operands && table(['Operand', 'Health', 'Detail'], stack.operands.map(operand => [operand.kind, health(operand.health), operand.message])),
    )) ?? card('Virtualization', h('p.soft', {}, 'There is no HyperConverged that you can see. One such object runs the KubeVirt stack on a cluster.')));
    redraw(versions, view.versions, all => all && card('OpenStack configuration', all.toSorted((a, b) => b.created.localeCompare(a.created)).map((version, i) =>
      h('details', {open: i === 0 && ''}, h('summary', {}, `${new Date(version.created).toLocaleString()} · ${version.generator} · ${version.name}`), diff(version.diff)))));
  };
}
