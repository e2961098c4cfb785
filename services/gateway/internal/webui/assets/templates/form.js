// Submits a stored template, through a form that is made from its parameters.
import { useState } from 'preact/hooks';
import { Button, Field, submitting } from '../components/controls.js';
import { ParameterFields, argumentsOf, changedParameters } from '../components/parameters.js';
import { ErrorNotice } from '../components/states.js';
import { Code, collection } from '../lib/api.js';
import { useAction } from '../lib/hooks.js';
import { html } from '../lib/html.js';
import { usePostOnce } from '../lib/once.js';
import { navigate, workflowLink } from '../lib/router.js';

// The workflow's own parameters, and then the entrypoint's inputs that those do not fill.
function parametersOf(spec, entrypoint) {
  const own = argumentsOf(spec);
  const inputs = spec.templates?.find(({ name }) => name === entrypoint)?.inputs?.parameters ?? [];
  return [...own, ...inputs.filter((input) => input.value === undefined && !own.some(({ name }) => name === input.name))];
}

export function TemplateForm({ template, spec, scope, onReload }) {
  const [entrypoint, setEntrypoint] = useState(spec.entrypoint ?? spec.templates?.[0]?.name);
  const postOnce = usePostOnce();
  const parameters = parametersOf(spec, entrypoint);
  const { run, busy, error } = useAction(async (values) => {
    const manifest = JSON.stringify({
      apiVersion: 'argoproj.io/v1alpha1',
      kind: 'Workflow',
      metadata: { generateName: `${template.name}-` },
      spec: { workflowTemplateRef: { name: template.name, clusterScope: !template.namespace } },
    });
    const options = { parameters: changedParameters(parameters, values), entrypoint: entrypoint === spec.entrypoint ? '' : entrypoint };
    const address = collection(template.namespace || values.namespace.trim(), 'workflows');
    const { workflow } = await postOnce(address, { manifest, options, ifTemplateRevision: template.revision });
    navigate(workflowLink(workflow));
  });
  return html`
    <form class="stack padded" onSubmit=${submitting(run)}>
      ${!template.namespace && html`<${Field} label="Namespace"><input name="namespace" required defaultValue=${scope || 'default'} /><//>`}
      <${ParameterFields} parameters=${parameters} />
      ${parameters.length === 0 && html`<p class="muted">It takes no parameters.</p>`}
      ${spec.templates?.length > 1 && html`
        <${Field} label="Entrypoint">
          <select value=${entrypoint} onChange=${({ target }) => setEntrypoint(target.value)}>${spec.templates.map(({ name }) => html`<option>${name}</option>`)}</select>
        <//>`}
      <${ErrorNotice} error=${error} />
      <div class="actions">
        <${Button} kind="primary" icon="play" type="submit" aria-busy=${busy}>Submit workflow<//>
        ${error?.code === Code.aborted && html`<${Button} icon="retry" onClick=${onReload}>Show the newest revision<//>`}
      </div>
    </form>`;
}
