// Keeps the view in the address: the path names an object, and the query all that is chosen within it.
import { useState } from 'preact/hooks';
import { path, withSearch } from './api.js';
import { useListener } from './hooks.js';

const root = '/ui/';

// Only its UID tells an archived workflow from others of its name.
export const workflowLink = ({ namespace, name, uid, archivedAt }) => withSearch(path`/ui/workflows/${namespace}/${name}`, { uid: archivedAt && uid });
export const cronLink = ({ namespace, name }) => path`/ui/crons/${namespace}/${name}`;
export const templateLink = ({ namespace, name }) => (namespace ? path`/ui/templates/${namespace}/${name}` : path`/ui/cluster-templates/${name}`);
export const listLink = (section, namespace, query) => withSearch(root + section, { namespace: namespace || '*', ...query });

const currentQuery = () => Object.fromEntries(new URLSearchParams(location.search));

// A link to this view with some of its choices changed. An empty value removes one.
export const withQuery = (changes) => withSearch(location.pathname, { ...currentQuery(), ...changes });

export function navigate(address, { replace = false } = {}) {
  history[replace ? 'replaceState' : 'pushState'](null, '', address);
  dispatchEvent(new PopStateEvent('popstate'));
}

export const setQuery = (changes) => navigate(withQuery(changes), { replace: true });

function decoded(part) {
  try {
    return decodeURIComponent(part);
  } catch {
    return part;
  }
}

const currentRoute = () => ({ parts: location.pathname.slice(root.length).split('/').filter(Boolean).map(decoded), query: currentQuery() });

function followLink(event) {
  const link = event.target.closest('a[href]');
  const plain = !event.defaultPrevented && !event.metaKey && !event.ctrlKey && !event.shiftKey && !event.altKey;
  if (plain && link?.getAttribute('href').startsWith(root)) {
    event.preventDefault();
    navigate(link.href, { replace: link.href === location.href });
  }
}

export function useRoute() {
  const [route, setRoute] = useState(currentRoute);
  useListener(window, 'popstate', () => setRoute(currentRoute()));
  useListener(document, 'click', followLink);
  return route;
}
