import { Heading, When } from '../components/content.js';
import { Button, Search } from '../components/controls.js';
import { Listing } from '../components/listing.js';
import { Empty, Loaded } from '../components/states.js';
import { Counts } from '../components/status.js';
import { announceNamespaces, collection, getAll } from '../lib/api.js';
import { useLoad, useTitle } from '../lib/hooks.js';
import { html } from '../lib/html.js';
import { cronLink, listLink, setQuery } from '../lib/router.js';
import { CronStatus, Schedules, specOf } from './cron.js';

const Row = ({ cron }) => html`
  <tr>
    <td><${CronStatus} cron=${cron} /></td>
    <td><a class="row-link" href=${cronLink(cron)}>${cron.name}</a></td>
    <td class="muted">${cron.namespace}</td>
    <td><${Schedules} cron=${cron} /><span class="muted">${specOf(cron).timezone}</span></td>
    <td class="muted"><${When} at=${cron.status?.lastScheduledAt} /></td>
    <td>${!specOf(cron).suspend && html`<${When} at=${cron.nextSlot} />`}</td>
    <td><${Counts} counts=${['succeeded', 'failed', 'missed'].map((status) => [status, cron.status?.[status]]).filter(([, number]) => number > 0)} /></td>
  </tr>`;

export function CronList({ namespace, query }) {
  const state = useLoad(async (signal) => announceNamespaces(await getAll(collection(namespace, 'cron-workflows'), 'crons', {}, signal)), [namespace], 5000);
  const create = html`<${Button} icon="plus" href=${listLink('submit', namespace, { example: 'cron' })}>New cron workflow<//>`;
  useTitle('Cron workflows');
  return html`
    <div class="page">
      <${Heading} title="Cron workflows">${create}<//>
      <div class="toolbar"><${Search} label="Filter by name" value=${query.name} onSearch=${(name) => setQuery({ name })} /></div>
      <div class="card">
        <${Loaded} state=${state}>${(crons) => (crons.length === 0
          ? html`<${Empty} icon="clock" title="No cron workflows"><p>One starts a workflow on a schedule, and records what became of each slot.</p>${create}<//>`
          : html`
            <${Listing} kind="crons" items=${crons} name=${query.name} columns=${['Status', 'Name', 'Namespace', 'Schedule', 'Last run', 'Next slot', 'Runs']}>
              ${(cron) => html`<${Row} key=${cron.uid} cron=${cron} />`}
            <//>`)}
        <//>
      </div>
    </div>`;
}
