// Ends a suspend step, with the values that it asks for.
import { Facts } from '../components/content.js';
import { Field } from '../components/controls.js';
import { Dialog } from '../components/dialog.js';
import { ParameterFields, changedParameters } from '../components/parameters.js';
import { Notice } from '../components/states.js';
import { useLoad } from '../lib/hooks.js';
import { html } from '../lib/html.js';
import { command } from './command.js';
import { readTemplateOf } from './run.js';

const named = (list, name) => list?.find((item) => item.name === name);

// The outputs that are to be supplied. As in Argo, an input of the same name lends its choices and its value.
function supplied(template, node) {
  return (template?.outputs?.parameters ?? []).filter(({ valueFrom }) => valueFrom?.supplied).map((output) => {
    const input = named(template.inputs?.parameters, output.name);
    const given = named(node.outputs?.parameters, output.name)?.value;
    const declared = given === undefined ? output.valueFrom.default ?? output.default : undefined;
    return {
      name: output.name,
      enum: output.enum ?? input?.enum,
      description: output.description ?? input?.description,
      value: given ?? declared ?? named(node.inputs?.parameters, output.name)?.value,
      // Someone else may supply another value meanwhile. A default with tags is left for the server to work out.
      alwaysSent: !declared?.includes('{{'),
    };
  });
}

export function Approve({ run, node, onClose }) {
  const { data: parameters, error } = useLoad(async (signal) => supplied(await readTemplateOf(node, run, signal), node), [node.id]);
  if (!parameters && !error) return null;
  const asked = parameters ?? [];
  const set = (change) => command(run.workflow, 'set', { nodeSelector: `id=${node.id}`, ...change });
  const approve = (values) => set({ phase: 'PHASE_SUCCEEDED', message: values.message, outputParameters: changedParameters(asked, values) });
  const reject = (values) => set({ phase: 'PHASE_FAILED', message: values.message || 'it was rejected' });
  const context = (node.inputs?.parameters ?? []).filter(({ name }) => !named(asked, name));
  return html`
    <${Dialog} title="Resume the step “${node.displayName}”" confirm="Approve and resume" action=${approve} extra=${{ label: 'Reject', action: reject }} onClose=${onClose}>
      ${context.length > 0 && html`<${Facts} facts=${context.map(({ name, value }) => [name, value])} />`}
      ${error && html`<${Notice} tone="suspended">The values that this step asks for cannot be read: ${error.message}<//>`}
      <${ParameterFields} parameters=${asked} />
      <${Field} label="Comment" hint="Optional. It is kept as the step's message."><input name="message" autocomplete="off" /><//>
    <//>`;
}
