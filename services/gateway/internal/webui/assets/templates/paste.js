// Takes a pasted manifest of any kind that the UI shows.
import { useState } from 'preact/hooks';
import { Card, Heading } from '../components/content.js';
import { Button, Field } from '../components/controls.js';
import { ErrorNotice } from '../components/states.js';
import { Status } from '../components/status.js';
import { collection, post, templatesPath } from '../lib/api.js';
import { useAction, useTitle } from '../lib/hooks.js';
import { html } from '../lib/html.js';
import { usePostOnce } from '../lib/once.js';
import { cronLink, listLink, navigate, templateLink, workflowLink } from '../lib/router.js';
import { Editor } from './editor.js';
import { examples } from './examples.js';

const template = { verb: 'Save template', link: (reply) => templateLink(reply.template) };

const kinds = new Map([
  ['Workflow', { verb: 'Submit workflow', keyed: true, address: (namespace) => collection(namespace, 'workflows'), link: (reply) => workflowLink(reply.workflow) }],
  ['CronWorkflow', { verb: 'Create cron workflow', keyed: true, address: (namespace) => collection(namespace, 'cron-workflows'), link: (reply) => cronLink(reply.cron) }],
  ['WorkflowTemplate', { ...template, address: templatesPath }],
  ['ClusterWorkflowTemplate', { ...template, address: () => templatesPath('') }],
]);

// A guess that works on text with errors in it. The server refuses a wrong one.
const kindOf = (text) => kinds.get(text.match(/(?:^|"|\{\s*|,\s*)kind"?\s*:\s*["']?(\w*Workflow\w*)/m)?.[1]) ?? kinds.get('Workflow');

export function SubmitPage({ namespace: scope, query }) {
  const [text, setText] = useState(examples.get(query.example) ?? '');
  const [typed, setTyped] = useState();
  const [checked, setChecked] = useState();
  const namespace = typed ?? (scope || 'default');
  const postOnce = usePostOnce();
  const kind = kindOf(text);
  const { run, busy, error } = useAction(async (dryRun) => {
    setChecked(undefined);
    const send = kind.keyed && !dryRun ? postOnce : post;
    const reply = await send(kind.address(namespace.trim() || 'default'), { manifest: text, dryRun });
    if (dryRun) setChecked({ text, warnings: reply.warnings });
    else navigate(kind.link(reply));
  });
  const aside = html`
    <${Card} title="Run or store it">
      <div class="stack padded">
        <p class="muted">
          Paste a Workflow, a CronWorkflow or a template${text ? '' : html`, or <button class="link" onClick=${() => setText(examples.get('workflow'))}>start from an example</button>`}.
          ${' '}To run what is stored, <a href=${listLink('templates', scope)}>choose a template</a>.
        </p>
        <${Field} label="Namespace"><input value=${namespace} spellcheck=${false} onInput=${({ target }) => setTyped(target.value)} /><//>
        <div class="actions">
          <${Button} kind="primary" disabled=${!text.trim()} aria-busy=${busy} onClick=${() => run(false)}>${kind.verb}<//>
          <${Button} disabled=${!text.trim()} onClick=${() => run(true)}>Check<//>
        </div>
        ${checked?.text === text && html`<${Status} status="succeeded" label="The manifest is valid" />`}
        ${!error?.problems?.length && html`<${ErrorNotice} error=${error} />`}
      </div>
    <//>`;
  useTitle('Submit');
  return html`
    <div class="page">
      <${Heading} title="Submit a manifest" />
      <${Editor} text=${text} onEdit=${setText} problems=${error?.problems ?? checked?.warnings ?? []} aside=${aside} />
    </div>`;
}
