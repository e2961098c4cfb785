import { Heading, When } from '../components/content.js';
import { Button, Search } from '../components/controls.js';
import { Listing } from '../components/listing.js';
import { Empty, Loaded } from '../components/states.js';
import { Code, announceNamespaces, getAll, templatesPath, withSearch } from '../lib/api.js';
import { useLoad, useTitle } from '../lib/hooks.js';
import { html } from '../lib/html.js';
import { listLink, setQuery, templateLink } from '../lib/router.js';

async function read(namespace, signal) {
  const list = (scope, query) => getAll(templatesPath(scope), 'templates', { pageSize: 1000, ...query }, signal);
  const [own, shared] = await Promise.all([
    list(namespace, { allNamespaces: !namespace }),
    // A role in one namespace does not cover the cluster's templates.
    list('').catch((error) => (error.code === Code.denied ? [] : Promise.reject(error))),
  ]);
  return [...announceNamespaces(own), ...shared];
}

const Row = ({ template, scope }) => html`
  <tr>
    <td><a class="row-link" href=${withSearch(templateLink(template), { namespace: !template.namespace && scope })}>${template.name}</a></td>
    <td class="muted">${template.namespace || html`<span class="tag">Cluster-wide</span>`}</td>
    <td class="muted">${template.revision}</td>
    <td class="muted"><${When} at=${template.savedAt} /></td>
    <td>${Object.entries(template.labels).map(([key, value]) => html`<span class="tag">${key}=${value}</span> `)}</td>
  </tr>`;

export function TemplateList({ namespace, query }) {
  const state = useLoad((signal) => read(namespace, signal), [namespace]);
  const create = html`<${Button} icon="plus" href=${listLink('submit', namespace, { example: 'template' })}>New template<//>`;
  useTitle('Templates');
  return html`
    <div class="page">
      <${Heading} title="Templates">${create}<//>
      <div class="toolbar"><${Search} label="Filter by name" value=${query.name} onSearch=${(name) => setQuery({ name })} /></div>
      <div class="card">
        <${Loaded} state=${state}>${(templates) => (templates.length === 0
          ? html`<${Empty} icon="file" title="No templates"><p>A stored template can be run from a form that is made from its parameters.</p>${create}<//>`
          : html`
            <${Listing} kind="templates" items=${templates} name=${query.name} columns=${['Name', 'Namespace', 'Revision', 'Saved', 'Labels']}>
              ${(template) => html`<${Row} key=${templateLink(template)} template=${template} scope=${namespace} />`}
            <//>`)}
        <//>
      </div>
    </div>`;
}
