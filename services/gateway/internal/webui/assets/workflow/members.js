// The nodes inside a loop or a frame, however many.
import { useMemo } from 'preact/hooks';
import { Search } from '../components/controls.js';
import { Rows } from '../components/rows.js';
import { StatusIcon } from '../components/status.js';
import { count, elapsed } from '../lib/format.js';
import { useNow } from '../lib/hooks.js';
import { html } from '../lib/html.js';
import { setQuery, withQuery } from '../lib/router.js';
import { countByStatus, statusOf } from '../lib/status.js';

export function Members({ nodes, query: { only, item = '' } }) {
  const now = useNow();
  const counts = useMemo(() => countByStatus(nodes), [nodes]);
  const status = counts.some(([candidate]) => candidate === only) ? only : '';
  const shown = useMemo(
    () => nodes.filter((node) => (!status || statusOf(node) === status) && node.displayName.toLowerCase().includes(item.toLowerCase())),
    [nodes, status, item],
  );
  return html`
    <div class="members">
      <div class="toolbar">
        <${Search} label="Filter by name" value=${item} onSearch=${(text) => setQuery({ item: text })} />
        <div class="chips" role="group" aria-label="Phases">
          ${counts.map(([candidate, number]) => html`
            <button type="button" title=${candidate} aria-pressed=${String(candidate === status)} onClick=${() => setQuery({ only: candidate === status ? '' : candidate })}>
              <${StatusIcon} status=${candidate} />${count(number)}
            </button>`)}
        </div>
      </div>
      <${Rows} key=${status + item} items=${shown}>${(node) => html`
        <a class="row" key=${node.id} href=${withQuery({ node: node.id, tab: '', only: '', item: '' })}>
          <${StatusIcon} status=${statusOf(node)} /><span class="name">${node.displayName}</span><span class="muted">${elapsed(node, now)}</span>
        </a>`}
      <//>
    </div>`;
}
