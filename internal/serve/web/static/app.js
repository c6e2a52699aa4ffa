import {fleetPage} from './fleet.js';
import {hostPage} from './host.js';
import {imagesPage} from './images.js';
import {field, fill, h} from './parts.js';
import {platformPage} from './platform.js';

const main = document.querySelector('main'), trouble = document.querySelector('#trouble'), signOut = document.querySelector('#sign-out');
let visit = 0;

function signIn(message) {
  delete sessionStorage.token;
  signOut.hidden = true;
  const token = h('input', {type: 'password', name: 'token', required: '', autocomplete: 'off'});
  fill(main, h('form.card.narrow', {
    onsubmit(event) {
      event.preventDefault();
      sessionStorage.token = token.value.trim();
      route();
    },
  }, h('h1', {}, 'Sign in'),
  h('p.soft', {}, 'Open the link that “rackwake up” printed. On a cluster, paste your own bearer token; you then see and do what it allows.'),
  field('Token', token), message && h('p.error', {role: 'alert'}, message), h('button.primary', {}, 'Sign in')));
  token.focus();
}

// Each page draws its frame, and returns the function that brings it up to date.
async function route() {
  const mine = ++visit;
  if (location.hash.startsWith('#token=')) {
    sessionStorage.token = location.hash.slice('#token='.length);
    history.replaceState(null, '', '#/');
  }
  const [, name = '', ...rest] = location.hash.split('/');
  for (const link of document.querySelectorAll('nav a')) {
    link.ariaCurrent = link.hash === '#/' + (name === 'host' ? '' : name) ? 'page' : null;
  }
  trouble.hidden = true;
  if (!sessionStorage.token) return signIn();
  signOut.hidden = false;
  const refresh = ({host: hostPage, images: imagesPage, platform: platformPage}[name] ?? fleetPage)(main, rest.slice(0, 2).join('/'));
  main.focus();
  while (mine === visit) {
    try {
      if (!document.hidden) await refresh();
      trouble.hidden = true;
    } catch (failure) {
      if (mine !== visit) return;
      if (failure.status === 401) return signIn('That token is not valid. The link of “rackwake up” changes at each start.');
      trouble.textContent = failure.message + (failure.status ? '' : ' This page may be out of date.');
      trouble.hidden = false;
    }
    await new Promise(resume => setTimeout(resume, name === 'platform' ? 5000 : 1000));
  }
}

signOut.onclick = () => {
  delete sessionStorage.token;
  route();
};
addEventListener('hashchange', route);
route();
