import {api, ask, badge, field, fill, h, redraw} from './parts.js';

function create() {
  ask('New discovery image', [
    field('Name', h('input', {name: 'name', required: '', maxlength: 63})),
    field('Namespace', h('input', {name: 'namespace', required: '', value: 'default'})),
    field('Architecture', h('select', {name: 'architecture'}, ['x86_64', 'aarch64'].map(name => h('option', {}, name)))),
    field('SSH public keys, for discovery and the installed system (optional)', h('textarea', {name: 'sshKey', rows: 3})),
  ], h('button.primary', {}, 'Create'), form => api('images', form));
}

// A page that is neither on localhost nor behind TLS has no clipboard.
const copy = (label, text) => h('button', {
  async onclick({target}) {
    try {
      await navigator.clipboard.writeText(text);
      target.textContent = 'Copied';
      setTimeout(() => target.textContent = label, 1500);
    } catch {
      ask(label, h('pre', {}, text), null, () => {});
    }
  },
}, label);

export function imagesPage(main) {
  const list = h('div.stack');
  fill(main, h('div.row', {}, h('h1.grow', {}, 'Images'), h('button.primary', {onclick: create}, 'New image')),
    h('p.soft', {}, 'A machine that boots one of these registers with this hub, so keep their URLs secret.'), list);
  return async () => redraw(list, await api('images'), images => images.length ? images.map(image => h('section.card.row', {},
    h('div.grow', {}, h('h2', {}, `${image.namespace}/${image.name} `, badge(image.url ? 'good' : 'warn', image.url ? 'ready' : 'not ready'), ' ', badge('absent', image.architecture)), h('p.soft', {}, image.message)),
    /^https?:/.test(image.url) && [h('a.button', {href: image.url, rel: 'noreferrer'}, 'Download ISO'), copy('Copy URL', image.url)],
    image.scriptURL && copy('Copy iPXE URL', image.scriptURL),
  )) : h('p.card', {}, 'There is no image yet. “New image” makes one in a moment.'));
}
