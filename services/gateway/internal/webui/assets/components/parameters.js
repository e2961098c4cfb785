// Form fields that are made from the parameters that a manifest declares.
import { html } from '../lib/html.js';
import { Field } from './controls.js';

const fieldName = ({ name }) => `parameter:${name}`;
// A run looks `valueFrom` up before it takes the `default`.
const initial = (parameter) => parameter.value ?? (parameter.valueFrom ? undefined : parameter.default);
// A browser turns each of a field's line breaks into \n.
const asShown = (parameter) => initial(parameter)?.replace(/\r\n?/g, '\n') ?? '';

function Input({ parameter }) {
  const value = initial(parameter);
  const required = value === undefined && !parameter.valueFrom;
  const common = { name: fieldName(parameter), required };
  if (parameter.enum?.length) {
    return html`
      <select ...${common}>
        ${!parameter.enum.includes(value) && html`<option value=${asShown(parameter)}>${value || 'Choose…'}</option>`}
        ${parameter.enum.map((choice) => html`<option value=${choice} selected=${choice === value}>${choice}</option>`)}
      </select>`;
  }
  const text = { ...common, defaultValue: value, spellcheck: false, placeholder: parameter.valueFrom && value === undefined ? 'Looked up when it runs' : '' };
  return asShown(parameter).includes('\n') ? html`<textarea rows="4" ...${text} />` : html`<input autocomplete="off" ...${text} />`;
}

// A field keeps what was entered only while it stands for the same declaration. A select that was given other options would keep its position.
const fieldKey = (parameter) => JSON.stringify([parameter.name, initial(parameter), parameter.enum]);

export const ParameterFields = ({ parameters }) => parameters.map((parameter) => html`
  <${Field} key=${fieldKey(parameter)} label=${parameter.name} hint=${parameter.description}><${Input} parameter=${parameter} /><//>`);

/**
 * A workflow's own parameters. A run does not fall back on the `default` of one of these, so a form has to send it.
 * @param {{arguments?: {parameters?: object[]}}} [spec]
 */
export const argumentsOf = (spec) => (spec?.arguments?.parameters ?? []).map((parameter) => ({ ...parameter, alwaysSent: parameter.value === undefined && !parameter.valueFrom }));

// What was entered, less what the user left as it was, so that the manifest still decides that.
export function changedParameters(parameters, values) {
  return parameters.flatMap((parameter) => {
    const [name, value] = [parameter.name, values[fieldName(parameter)]];
    if (value !== asShown(parameter)) return { name, value };
    return parameter.alwaysSent ? { name, value: initial(parameter) ?? '' } : [];
  });
}
