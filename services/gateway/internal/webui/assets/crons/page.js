import { useState } from 'preact/hooks';
import { Card, Facts, Heading, Manifest, When } from '../components/content.js';
import { Tabs } from '../components/controls.js';
import { Loaded, Notice } from '../components/states.js';
import { cronPath, get } from '../lib/api.js';
import { count, dateTime, duration, plural, sentence } from '../lib/format.js';
import { useLoad, useTitle } from '../lib/hooks.js';
import { html } from '../lib/html.js';
import { listLink, withQuery } from '../lib/router.js';
import { Actions } from './actions.js';
import { CronStatus, Schedules, specOf } from './cron.js';
import { Ledger } from './ledger.js';

async function read(address, pageToken, signal) {
  const { cron } = await get(address, {}, signal);
  const ledger = await get(`${address}/slots`, { pageToken, pageSize: 50 }, signal);
  const { times } = cron.nextSlot ? await get(`${address}/next`, { count: 6 }, signal) : { times: [] };
  return { cron, ledger, times };
}

function About({ cron }) {
  const spec = specOf(cron);
  const runs = listLink('workflows', cron.namespace, { labels: `workflows.argoproj.io/cron-workflow=${cron.name}`, archived: 'true' });
  return html`
    <${Card} title="Schedule">
      <${Facts} facts=${[
        ['When', html`<${Schedules} cron=${cron} />`],
        ['Time zone', spec.timezone ?? "The server's"],
        ['Concurrency', spec.concurrencyPolicy ?? 'Allow'],
        ['Deadline', spec.startingDeadlineSeconds && duration(spec.startingDeadlineSeconds * 1000)],
        ['Only if', spec.when && html`<code>${spec.when}</code>`],
        ['Stops if', spec.stopStrategy?.expression && html`<code>${spec.stopStrategy.expression}</code>`],
        ['Runs', html`<a href=${runs}>${count(cron.status?.succeeded ?? 0)} succeeded, ${count(cron.status?.failed ?? 0)} failed</a>`],
      ]} />
    <//>`;
}

/** @param {{cron: {status?: {missed: string, lastMissed?: {instant: string, reason: string}}}}} props */
function Missed({ cron }) {
  const { missed, lastMissed } = cron.status ?? {};
  return missed > 0 && html`
    <${Notice} tone="suspended">
      Missed ${plural(missed, 'slot')}${lastMissed && `, the last at ${dateTime(lastMissed.instant)}: ${lastMissed.reason}`}. Backfill runs missed slots.
    <//>`;
}

const Coming = ({ cron, times }) => html`
  <${Card} title="Coming slots" aside=${specOf(cron).suspend && html`<span class="muted">Skipped while suspended</span>`}>
    <ol class="coming">
      ${times.map((time) => html`<li key=${time} title=${time}>${dateTime(time)}<span class="muted"><${When} at=${time} /></span></li>`)}
      ${times.length === 0 && html`<li class="muted">None is to come.</li>`}
    </ol>
  <//>`;

export function CronPage({ namespace, name, query }) {
  const state = useLoad((signal) => read(cronPath({ namespace, name }), query.page, signal), [query.page], 2000);
  const [result, setResult] = useState('');
  const view = query.view === 'manifest' ? query.view : '';
  const onDone = (text) => {
    setResult(text);
    state.reload();
  };
  useTitle(name);
  return html`
    <${Loaded} state=${state}>${({ cron, ledger, times }) => html`
      <div class="page">
        <${Heading} trail=${[[namespace, listLink('crons', namespace)]]} title=${name} badge=${html`<${CronStatus} cron=${cron} pill />`}>
          <span class="muted" role="status">${result}</span><${Actions} cron=${cron} onDone=${onDone} />
        <//>
        ${[cron.status?.specError, cron.status?.submissionError].filter(Boolean).map((text) => html`<${Notice}>${sentence(text)}<//>`)}
        <${Missed} cron=${cron} />
        <${Tabs} label="Views" tabs=${[['', 'Slots'], ['manifest', 'Manifest']]} current=${view} link=${(key) => withQuery({ view: key })} />
        <div class="columns">
          ${view ? html`<div class="card"><${Manifest} json=${cron.manifest} /></div>` : html`<${Ledger} namespace=${namespace} ledger=${ledger} isFirstPage=${!query.page} />`}
          <div class="stack"><${About} cron=${cron} /><${Coming} cron=${cron} times=${times} /></div>
        </div>
      </div>`}
    <//>`;
}
