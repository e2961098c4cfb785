// Keeps one page of workflows current. The watch says only when to read the page again, so the
// server alone decides what is on it.
import { useState } from 'preact/hooks';
import { Code, announceNamespaces, collection, get } from '../lib/api.js';
import { useTask } from '../lib/hooks.js';
import { follow, sleep, whenVisible } from '../lib/stream.js';

const pageSize = 50;
const minPause = 500;
const pollPause = 3000;

async function keepCurrent(namespace, filter, show, signal) {
  let changed;
  let watching = false;
  const watch = (cursor) => follow(collection(namespace, 'workflow-changes'), { labelSelector: filter.labelSelector, cursor }, {
    signal,
    onMessage: ({ changes }) => changes.length > 0 && changed(),
    onBreak: () => changed(),
  }).catch((error) => error).then((error) => {
    // Someone who may list but not watch is left with polling.
    watching = error?.code === Code.denied ? 'never' : false;
    changed();
  });
  while (!signal.aborted) {
    const change = new Promise((resolve) => { changed = resolve; });
    try {
      const page = await get(collection(namespace, 'workflows'), { ...filter, pageSize }, signal);
      announceNamespaces(page.workflows);
      show(() => ({ data: { ...page, pageToken: filter.pageToken } }));
      if (!watching) {
        watching = true;
        watch(page.cursor);
      }
      await (watching === 'never' ? sleep(pollPause, signal) : Promise.all([change, sleep(minPause, signal)]));
    } catch (error) {
      if (!error.passing) throw error;
      show(({ data }) => ({ data, error }));
      await sleep(pollPause, signal);
    }
    await whenVisible();
  }
}

export function useLivePage(namespace, filter) {
  const [state, setState] = useState({});
  const [round, setRound] = useState(0);
  useTask((signal) => keepCurrent(namespace, filter, setState, signal), [namespace, JSON.stringify(filter), round], (error) => setState({ error }));
  return { ...state, reload: () => setRound(round + 1) };
}
