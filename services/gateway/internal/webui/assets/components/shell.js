// The bar above every view.
import { useState } from 'preact/hooks';
import { apiEvents } from '../lib/api.js';
import { useAction, useListener } from '../lib/hooks.js';
import { html } from '../lib/html.js';
import { listLink, navigate, withQuery } from '../lib/router.js';
import { Button } from './controls.js';
import { Logo } from './icon.js';
import { ErrorNotice } from './states.js';

const sections = [['workflows', 'Workflows'], ['crons', 'Cron workflows'], ['templates', 'Templates']];

document.documentElement.dataset.theme = localStorage.getItem('theme') ?? '';

const prefersDark = matchMedia('(prefers-color-scheme: dark)');

function ThemeButton() {
  const [, redraw] = useState();
  useListener(prefersDark, 'change', redraw);
  const system = prefersDark.matches ? 'dark' : 'light';
  const other = (document.documentElement.dataset.theme || system) === 'dark' ? 'light' : 'dark';
  const change = () => {
    // Choosing what the system has goes back to following it.
    document.documentElement.dataset.theme = other === system ? '' : other;
    localStorage.setItem('theme', document.documentElement.dataset.theme);
    redraw({});
  };
  return html`<${Button} kind="quiet" icon=${other} label="Switch to ${other}" onClick=${change} />`;
}

// No API lists namespaces, so this takes any name, and suggests those that were granted or seen.
function NamespacePicker({ scope, granted, onPick }) {
  const [seen, setSeen] = useState(new Set(granted));
  const [draft, setDraft] = useState();
  useListener(apiEvents, 'namespaces', ({ detail }) => detail.some((name) => !seen.has(name)) && setSeen(new Set([...seen, ...detail])));
  const pick = (input) => {
    onPick(input.value.trim());
    input.blur();
  };
  // The box is emptied while it has the focus, since a browser suggests only what matches its text.
  return html`
    <label class="namespace">
      <span>Namespace</span>
      <input list="namespaces" autocomplete="off" spellcheck=${false} value=${draft ?? scope} placeholder=${scope || 'All'}
        onFocus=${() => setDraft('')} onBlur=${() => setDraft(undefined)}
        onInput=${({ target, inputType }) => (inputType && inputType !== 'insertReplacementText' ? setDraft(target.value) : pick(target))}
        onKeyDown=${({ key, target }) => key === 'Enter' && pick(target)} />
      <datalist id="namespaces">
        ${granted.length === 0 && html`<option value="*">All namespaces</option>`}
        ${[...seen].filter(Boolean).sort().map((name) => html`<option value=${name} />`)}
      </datalist>
    </label>`;
}

function focusSearch(event) {
  if (event.key !== '/' || event.ctrlKey || event.metaKey || event.target.closest('input, textarea, select, dialog')) return;
  const search = document.querySelector('.panel input[type=search]') ?? document.querySelector('input[type=search]');
  if (search) {
    event.preventDefault();
    search.focus();
  }
}

export function Shell({ route, scope, session, children }) {
  const { user, namespaces, version } = session.info;
  const section = (route.parts[0] ?? 'workflows').replace('cluster-', '');
  const signOut = useAction(session.signOut);
  const pick = (namespace) => navigate(route.parts.length > 1 ? listLink(section, namespace) : withQuery({ namespace: namespace || '*', page: '' }));
  useListener(document, 'keydown', focusSearch);
  return html`
    <a class="skip" href="#view">Skip to the content</a>
    <header class="bar">
      <a class="brand" href=${listLink('workflows', session.home)} title="Landfall ${version}"><${Logo} />Landfall</a>
      <nav aria-label="Sections">
        ${sections.map(([key, text]) => html`<a href=${listLink(key, scope)} aria-current=${key === section ? 'page' : undefined}>${text}</a>`)}
      </nav>
      <${NamespacePicker} scope=${scope} granted=${namespaces} onPick=${pick} />
      <${Button} icon="plus" href=${listLink('submit', scope)}>Submit<//>
      <${ThemeButton} />
      ${user && html`
        <span class="user" title=${user.subject}>${user.preferredUsername || user.email || user.subject}</span>
        <${Button} kind="quiet" icon="leave" label="Sign out" onClick=${signOut.run} />`}
    </header>
    <${ErrorNotice} error=${signOut.error} />
    <main id="view" tabindex="-1">${children}</main>`;
}
