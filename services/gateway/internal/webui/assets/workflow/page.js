import { useState } from 'preact/hooks';
import { Facts, Heading, When } from '../components/content.js';
import { Tabs } from '../components/controls.js';
import { Loaded } from '../components/states.js';
import { Progress, Status } from '../components/status.js';
import { duration, elapsed } from '../lib/format.js';
import { useNow, useTitle } from '../lib/hooks.js';
import { html } from '../lib/html.js';
import { cronLink, listLink, withQuery } from '../lib/router.js';
import { hasEnded, statusOf } from '../lib/status.js';
import { Actions } from './actions.js';
import { Approve } from './approve.js';
import { Details, WorkflowLogs, WorkflowManifest } from './details.js';
import { Graph } from './graph.js';
import { Panel } from './panel.js';
import { useRun } from './run.js';
import { Timeline } from './timeline.js';
import { Why } from './why.js';

const views = [['', 'Graph', Graph], ['timeline', 'Timeline', Timeline], ['logs', 'Logs', WorkflowLogs], ['details', 'Details', Details], ['manifest', 'Manifest', WorkflowManifest]];

function Overview({ workflow }) {
  const now = useNow(!hasEnded(workflow));
  const label = (name) => workflow.labels[`workflows.argoproj.io/${name}`];
  const cron = label('cron-workflow');
  return html`
    <${Facts} inline facts=${[
      ['Cron', cron && html`<a href=${cronLink({ namespace: workflow.namespace, name: cron })}>${cron}</a>`],
      ['By', label('creator-preferred-username') ?? label('creator')],
      ['Created', html`<${When} at=${workflow.createdAt} />`],
      ['Archived', workflow.archivedAt && html`<${When} at=${workflow.archivedAt} />`],
      ['Duration', elapsed(workflow, now)],
      ['Estimate', !hasEnded(workflow) && workflow.estimatedDuration && duration(parseFloat(workflow.estimatedDuration) * 1000)],
      ['Retries', workflow.retries],
      ['Steps', workflow.progress?.total > 0 && html`<${Progress} progress=${workflow.progress} status=${statusOf(workflow)} />`],
    ]} />`;
}

function Page({ run, query, onChange }) {
  const { workflow, tree } = run;
  const [approving, setApproving] = useState();
  // The dialog is about the step as it was when it opened. After a retry, another has its ID.
  const approve = (id) => setApproving({ run, node: tree.byId.get(id) });
  const [view, , View] = views.find(([key]) => key === query.view) ?? views[0];
  const trail = [[workflow.namespace, listLink('workflows', workflow.namespace)]];
  return html`
    <div class="workflow">
      <${Heading} trail=${trail} title=${workflow.name} badge=${html`<${Status} status=${statusOf(workflow)} pill />`}>
        <${Actions} run=${run} onApprove=${approve} onChange=${onChange} />
      <//>
      <${Why} workflow=${workflow} onApprove=${approve} />
      <div class="card workbench">
        <div class="stage">
          <header>
            <${Tabs} label="Views" tabs=${views} current=${view} link=${(key) => withQuery({ view: key })} />
            <${Overview} workflow=${workflow} />
          </header>
          <div class="view"><${View} run=${run} query=${query} /></div>
        </div>
        ${query.node && html`<${Panel} run=${run} query=${query} onApprove=${approve} />`}
      </div>
      ${approving?.node && html`<${Approve} ...${approving} onClose=${() => setApproving(undefined)} />`}
    </div>`;
}

export function WorkflowPage({ namespace, name, query }) {
  const state = useRun(namespace, name, query.uid);
  useTitle(name);
  return html`<${Loaded} state=${state}>${(run) => html`<${Page} run=${run} query=${query} onChange=${state.pollNow} />`}<//>`;
}
