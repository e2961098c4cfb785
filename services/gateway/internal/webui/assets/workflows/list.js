import { useRef } from 'preact/hooks';
import { Heading, Table, When } from '../components/content.js';
import { Button, Search } from '../components/controls.js';
import { Empty, Loaded } from '../components/states.js';
import { Progress, Status, StatusIcon } from '../components/status.js';
import { elapsed, sentence } from '../lib/format.js';
import { useNow, useTitle } from '../lib/hooks.js';
import { html } from '../lib/html.js';
import { listLink, setQuery, withQuery, workflowLink } from '../lib/router.js';
import { statusOf } from '../lib/status.js';
import { useLivePage } from './live-page.js';

const phases = ['Pending', 'Running', 'Succeeded', 'Failed', 'Error'];

const filterBy = (changes) => setQuery({ ...changes, page: '' });

function PhaseFilter({ chosen }) {
  const toggle = (phase) => filterBy({ phase: phases.filter((other) => chosen.includes(other) !== (other === phase)).join(',') });
  return html`
    <div class="chips" role="group" aria-label="Phases">
      ${phases.map((phase) => html`
        <button type="button" aria-pressed=${String(chosen.includes(phase))} onClick=${() => toggle(phase)}>
          <span aria-hidden="true"><${StatusIcon} status=${phase.toLowerCase()} /></span>${phase}
        </button>`)}
    </div>`;
}

// What holds a workflow up, or why it ended badly.
const note = ({ message, wait }) => message || (wait && wait.reason !== 'WAIT_REASON_CHILDREN' ? wait.message : '');

function Rows({ workflows }) {
  const now = useNow();
  return workflows.map((workflow) => html`
    <tr key=${workflow.uid}>
      <td><${Status} status=${statusOf(workflow)} /></td>
      <td><a class="row-link" href=${workflowLink(workflow)} title=${workflow.name}>${workflow.name}</a>${workflow.archivedAt && html` <span class="tag">Archived</span>`}</td>
      <td class="muted">${workflow.namespace}</td>
      <td><${Progress} progress=${workflow.progress} status=${statusOf(workflow)} /></td>
      <td class="muted"><${When} at=${workflow.createdAt} /></td>
      <td class="muted">${elapsed(workflow, now)}</td>
      <td class="muted" title=${note(workflow)}>${sentence(note(workflow))}</td>
    </tr>`);
}

// The API's pages lead only forwards, so this remembers the way back.
function Pager({ page: { pageToken: current = '', nextPageToken: next } = {} }) {
  const before = useRef(new Map()).current;
  if (next) before.set(next, current);
  return (current || next) && html`
    <nav class="pager" aria-label="Pages">
      ${current && html`<${Button} href=${withQuery({ page: '' })}>Newest<//>`}
      ${current && before.has(current) && html`<${Button} icon="back" href=${withQuery({ page: before.get(current) })}>Newer<//>`}
      ${next && html`<${Button} icon="next" href=${withQuery({ page: next })}>Older<//>`}
    </nav>`;
}

function Nothing({ namespace, filtered }) {
  if (filtered) {
    return html`<${Empty} icon="search" title="No workflow matches"><${Button} href=${listLink('workflows', namespace)}>Clear the filters<//><//>`;
  }
  return html`
    <${Empty} icon="graph" title=${namespace ? `No workflows in ${namespace}` : 'No workflows yet'}>
      <p>They appear here as they are submitted, from this page or with <code>landfall submit FILE</code>.</p>
      <${Button} kind="primary" icon="plus" href=${listLink('submit', namespace)}>Submit a workflow<//>
    <//>`;
}

export function WorkflowList({ namespace, query }) {
  const chosen = phases.filter((phase) => query.phase?.split(',').includes(phase));
  const labelSelector = [query.labels?.trim(), chosen.length > 0 && `workflows.argoproj.io/phase in (${chosen})`].filter(Boolean).join(',');
  const state = useLivePage(namespace, { labelSelector, nameContains: query.name?.trim(), includeArchived: Boolean(query.archived), pageToken: query.page });
  useTitle('Workflows');
  return html`
    <div class="page">
      <${Heading} title="Workflows" />
      <div class="toolbar">
        <${Search} label="Filter by name" value=${query.name} onSearch=${(name) => filterBy({ name })} />
        <${Search} label="Labels, such as team=data" icon="label" value=${query.labels} onSearch=${(labels) => filterBy({ labels })} />
        <${PhaseFilter} chosen=${chosen} />
        <div class="chips">
          <button type="button" aria-pressed=${String(Boolean(query.archived))} onClick=${() => filterBy({ archived: query.archived ? '' : 'true' })}>With archived</button>
        </div>
      </div>
      <div class="card">
        <${Loaded} state=${state}>${({ workflows }) => (workflows.length === 0
          ? html`<${Nothing} namespace=${namespace} filtered=${labelSelector || query.name || query.page} />`
          : html`
            <${Table} kind="workflows" columns=${['Status', 'Name', 'Namespace', 'Progress', 'Created', 'Duration', 'Message']}>
              <${Rows} workflows=${workflows} />
            <//>`)}
        <//>
      </div>
      <${Pager} page=${state.data} />
    </div>`;
}
