// The dialogs that run a workflow again, and offer its parameters for a change.
import { Check } from '../components/controls.js';
import { Dialog } from '../components/dialog.js';
import { ParameterFields, argumentsOf, changedParameters } from '../components/parameters.js';
import { ErrorNotice } from '../components/states.js';
import { Code, get, templatePath } from '../lib/api.js';
import { useLoad } from '../lib/hooks.js';
import { html } from '../lib/html.js';
import { usePostOnce } from '../lib/once.js';
import { navigate, workflowLink } from '../lib/router.js';
import { endedBadly } from '../lib/status.js';
import { command } from './command.js';
import { readDocuments } from './run.js';

/**
 * @typedef {object} RerunSource What a dialog is about to run.
 * @property {object[]} parameters
 * @property {string} [revision] That of the stored template which they are from.
 */

function Rerun({ read, action, children, ...dialog }) {
  const { data, error } = useLoad(read, []);
  const { parameters = [], revision } = data ?? {};
  return (data || error) && html`
    <${Dialog} ...${dialog} action=${(values) => action(changedParameters(parameters, values), values, revision)}>
      ${children}<${ErrorNotice} error=${error} /><${ParameterFields} parameters=${parameters} />
    <//>`;
}

export function Retry({ workflow, onClose }) {
  const read = async (signal) => ({ parameters: argumentsOf((await readDocuments(workflow, signal)).spec) });
  return html`
    <${Rerun} read=${read} title="Retry ${workflow.name}" confirm="Retry" onClose=${onClose} action=${(parameters) => command(workflow, 'retry', { parameters })}>
      <p>The steps that did not succeed run again, in this same workflow.</p>
    <//>`;
}

/**
 * A resubmission takes its stored template as that is now, so the values that the old run had from it may no longer hold.
 * @returns {Promise<RerunSource>}
 */
async function readResubmission(workflow, signal) {
  const { manifest, spec } = await readDocuments(workflow, signal);
  const own = JSON.parse(manifest).spec;
  const ref = own.workflowTemplateRef;
  if (!ref) return { parameters: argumentsOf(spec) };
  const given = argumentsOf(own).filter((parameter) => (parameter.value ?? parameter.valueFrom ?? parameter.default) !== undefined);
  const address = templatePath({ namespace: ref.clusterScope ? '' : workflow.namespace, name: ref.name });
  const stored = await get(address, {}, signal).catch((error) => (error.code === Code.denied ? undefined : Promise.reject(error)));
  if (!stored) return { parameters: given };
  const others = argumentsOf(JSON.parse(stored.manifest).spec).filter(({ name }) => !given.some((parameter) => parameter.name === name));
  return { parameters: [...given, ...others], revision: stored.template.revision };
}

export function Resubmit({ workflow, onClose }) {
  const postOnce = usePostOnce();
  const resubmit = async (parameters, { memoized }, ifTemplateRevision) => {
    const reply = await command(workflow, 'resubmit', { parameters, memoized: Boolean(memoized), ifTemplateRevision }, postOnce);
    navigate(workflowLink(reply.workflow));
  };
  return html`
    <${Rerun} read=${(signal) => readResubmission(workflow, signal)} title="Resubmit ${workflow.name}" confirm="Resubmit" onClose=${onClose} action=${resubmit}>
      <p>A new workflow starts from the same manifest.</p>
      ${endedBadly(workflow) && html`<${Check} name="memoized">Take over the outputs of the steps that succeeded<//>`}
    <//>`;
}
