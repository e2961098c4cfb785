// The buttons that change a cron workflow. Each tells onDone what came of it.
import { useState } from 'preact/hooks';
import { Button, Check, Field } from '../components/controls.js';
import { Dialog } from '../components/dialog.js';
import { ParameterFields, argumentsOf, changedParameters } from '../components/parameters.js';
import { cronPath, post } from '../lib/api.js';
import { count, plural } from '../lib/format.js';
import { html } from '../lib/html.js';
import { usePostOnce } from '../lib/once.js';
import { specOf } from './cron.js';

const command = (cron, verb, body, send = post) => send(`${cronPath(cron)}/${verb}`, body);

function RunNow({ cron, onDone, onClose }) {
  const postOnce = usePostOnce();
  const parameters = argumentsOf(specOf(cron).workflowSpec);
  const trigger = async (values) => {
    const options = { parameters: changedParameters(parameters, values) };
    const { slot } = await command(cron, 'trigger', { options, obeyPolicy: Boolean(values.obey), uid: cron.uid, ifGeneration: cron.generation }, postOnce);
    onDone(slot.runName ? `Started ${slot.runName}.` : `No run was started: ${slot.reason}.`);
  };
  return html`
    <${Dialog} title="Run ${cron.name} now" confirm="Run now" action=${trigger} onClose=${onClose}>
      <p>This adds a slot at this moment.</p>
      <${ParameterFields} parameters=${parameters} />
      <${Check} name="obey">Apply the concurrency policy to this run<//>
    <//>`;
}

function Backfill({ cron, onDone, onClose }) {
  const instant = (text) => (text ? new Date(text).toISOString() : undefined);
  const backfill = async ({ start, end, parallel }) => {
    const { queued, passedOver } = await command(cron, 'backfill', { start: instant(start), end: instant(end), parallel: Boolean(parallel), parameter: 'cronScheduleTime' });
    onDone(`Queued ${plural(queued, 'slot')}${passedOver > 0 ? `, and passed over ${count(passedOver)} that had a run` : ''}.`);
  };
  return html`
    <${Dialog} title="Backfill ${cron.name}" confirm="Backfill" action=${backfill} onClose=${onClose}>
      <p>This runs each slot of a period that has had no run. Times are in ${Intl.DateTimeFormat().resolvedOptions().timeZone}.</p>
      <${Field} label="After"><input type="datetime-local" name="start" required /><//>
      <${Field} label="Up to and including" hint="Now, if left empty"><input type="datetime-local" name="end" /><//>
      <${Check} name="parallel">Start them all at once, not one after another<//>
    <//>`;
}

const confirmation = (verb, text) => ({ cron, onDone, onClose }) => html`
  <${Dialog} title="${verb} ${cron.name}?" confirm=${verb} action=${() => command(cron, verb.toLowerCase()).then(() => onDone(''))} onClose=${onClose}><p>${text}</p><//>`;

const dialogs = {
  'Run now': RunNow,
  Backfill,
  Suspend: confirmation('Suspend', 'Its slots are skipped until it is resumed. Runs that are open go on.'),
  Resume: confirmation('Resume', 'Its slots start runs again.'),
};

export function Actions({ cron, onDone }) {
  const [open, setOpen] = useState();
  // A dialog is about the cron workflow as it was when it opened, which may since have been edited.
  const button = (name, icon, kind) => html`<${Button} icon=${icon} kind=${kind} onClick=${() => setOpen({ name, cron })}>${name}<//>`;
  return html`
    ${specOf(cron).suspend ? button('Resume', 'play', 'primary') : button('Suspend', 'pause')}
    ${button('Run now', 'play')}
    ${button('Backfill', 'history')}
    ${open && html`<${dialogs[open.name]} cron=${open.cron} onDone=${onDone} onClose=${() => setOpen(undefined)} />`}`;
}
