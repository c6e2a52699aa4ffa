// The pieces that every page is made of. Text only ever becomes a text node.

export function h(spec, attributes, ...children) {
  const [tag, ...classes] = spec.split('.');
  const element = document.createElement(tag);
  if (classes.length) element.className = classes.join(' ');
  for (const [name, value] of Object.entries(attributes ?? {})) {
    if (name.startsWith('on')) element.addEventListener(name.slice(2), value);
    else if (value !== false && value != null) element.setAttribute(name, value);
  }
  return fill(element, children);
}

export function fill(element, ...children) {
  element.replaceChildren(...children.flat(Infinity).filter(child => child || child === 0));
  return element;
}

// redraw replaces an element's content only when its data changed, and keeps the focus.
export function redraw(element, data, draw) {
  const text = JSON.stringify(data);
  if (element.drawn === text) return;
  element.drawn = text;
  const focused = element.contains(document.activeElement) && document.activeElement.textContent;
  fill(element, draw(data));
  if (focused) [...element.querySelectorAll('a, button, summary')].find(e => e.textContent === focused)?.focus();
}

export async function api(path, body) {
  const response = await fetch('api/' + path, {
    method: body ? 'POST' : 'GET', body: body && JSON.stringify(body),
    headers: {Authorization: 'Bearer ' + sessionStorage.token}, signal: AbortSignal.timeout(60_000),
  }).catch(() => {
    throw new Error('The hub does not answer.');
  });
  // A proxy's own errors are not JSON.
  const answer = await response.json().catch(() => {
    throw Object.assign(new Error(`The hub does not answer (HTTP ${response.status}).`), response.status === 401 && {status: 401});
  });
  if (!response.ok) throw Object.assign(new Error(answer.message), {status: response.status});
  return answer;
}

export const badge = (tone, text) => h('span.badge.' + tone, {}, text);
export const card = (title, ...children) => h('section.card', {}, h('h2', {}, title), children);
export const field = (label, control) => h('label', {}, label, control);
export const hostLink = row => `#/host/${encodeURIComponent(row.namespace)}/${encodeURIComponent(row.id)}`;
export const size = bytes => bytes >= 1e12 ? (bytes / 1e12).toFixed(1) + ' TB' : bytes >= 1e9 ? Math.round(bytes / 1e9) + ' GB' : Math.round(bytes / 1e6) + ' MB';
export const memory = bytes => bytes && +(bytes / 2 ** 30).toFixed(1) + ' GiB';

export function table(headers, rows) {
  return h('table', {},
    headers && h('thead', {}, h('tr', {}, headers.map(text => h('th', {scope: 'col'}, text)))),
    h('tbody', {}, rows.map(cells => h('tr', {}, cells.map(cell => h('td', {}, cell))))));
}

export function toneOf({state, stuck}) {
  if (state === 'error' || state.startsWith('disconnected')) return 'bad';
  if (stuck) return 'warn';
  if (state === 'installed' || state === 'added-to-existing-cluster') return 'good';
  if (/^(installing|reclaiming)/.test(state)) return 'busy';
  return state === 'expected' ? 'absent' : 'idle';
}

// ask shows a form in a dialog. An error from submit stays in it.
export function ask(title, content, button, submit) {
  const error = h('p.error', {role: 'alert'});
  const dialog = h('dialog', {'aria-label': title, onclose: () => dialog.remove()}, h('form', {
    async onsubmit(event) {
      event.preventDefault();
      try {
        await submit(Object.fromEntries(new FormData(event.target)));
        dialog.close();
      } catch (failure) {
        error.textContent = failure.message;
      }
    },
  }, h('h2', {}, title), content, error, h('div.row', {}, h('button', {type: 'button', onclick: () => dialog.close()}, 'Cancel'), button)));
  document.body.append(dialog);
  dialog.showModal();
}
