// The buttons that change a workflow.
import { useState } from 'preact/hooks';
import { Button } from '../components/controls.js';
import { Dialog } from '../components/dialog.js';
import { remove, workflowPath } from '../lib/api.js';
import { html } from '../lib/html.js';
import { listLink, navigate } from '../lib/router.js';
import { awaitsPerson, endedBadly, hasEnded } from '../lib/status.js';
import { command } from './command.js';
import { Resubmit, Retry } from './rerun.js';

const resumeAll = (workflow, waiting) => command(workflow, 'resume', { ifWaiting: { ids: waiting.map(({ id }) => id) } });

async function forget(workflow) {
  await remove(workflowPath(workflow), { uid: workflow.uid, ifRetries: String(workflow.retries ?? 0), purge: Boolean(workflow.archivedAt) });
  navigate(listLink('workflows', workflow.namespace), { replace: true });
}

const confirmation = (verb, text, danger, action = (workflow) => command(workflow, verb.toLowerCase())) => ({ workflow, waiting, onClose }) => html`
  <${Dialog} title="${verb} ${workflow.name}?" confirm=${verb} danger=${danger} action=${() => action(workflow, waiting)} onClose=${onClose}><p>${text}</p><//>`;

const dialogs = {
  Retry,
  Resubmit,
  Suspend: confirmation('Suspend', 'Running steps finish, and no others start until it is resumed.'),
  Resume: confirmation('Resume', 'It goes on. Every suspend step that is waiting ends, with its default values.', false, resumeAll),
  Stop: confirmation('Stop', 'Running steps are stopped, and then the exit handlers run.', true),
  Terminate: confirmation('Terminate', 'Running steps are stopped, and no exit handler runs.', true),
  Delete: confirmation('Delete', 'The workflow goes for good, with its pods and logs, unless it has ended and this server archives such workflows.', true, forget),
  'Delete for good': confirmation('Delete', 'The workflow leaves the archive for good, with its logs.', true, forget),
};

export function Actions({ run: { workflow, tree }, onApprove, onChange }) {
  const [open, setOpen] = useState();
  const running = !hasEnded(workflow);
  const waiting = running ? tree.nodes.filter(awaitsPerson) : [];
  // A dialog is about the workflow as it was when it opened, which may since have been retried or gone on.
  const show = (name) => setOpen({ name, workflow, waiting });
  const resume = () => (waiting.length === 1 && !workflow.suspended ? onApprove(waiting[0].id) : show('Resume'));
  const button = (name, icon, kind) => html`<${Button} key=${name} icon=${icon} kind=${kind} onClick=${() => show(name)}>${name}<//>`;
  const close = () => {
    setOpen(undefined);
    onChange();
  };
  return html`
    ${running && (workflow.suspended || waiting.length > 0) && html`<${Button} icon="play" kind="primary" onClick=${resume}>Resume<//>`}
    ${running && !workflow.suspended && button('Suspend', 'pause')}
    ${running && button('Stop', 'stop')}
    ${running && button('Terminate', 'terminate')}
    ${endedBadly(workflow) && button('Retry', 'retry', 'primary')}
    ${button('Resubmit', 'resubmit')}
    ${button(workflow.archivedAt ? 'Delete for good' : 'Delete', 'delete')}
    ${open && html`<${dialogs[open.name]} workflow=${open.workflow} waiting=${open.waiting} onClose=${close} />`}`;
}
