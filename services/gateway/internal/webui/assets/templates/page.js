import { Card, Heading, Manifest, When } from '../components/content.js';
import { Button } from '../components/controls.js';
import { Loaded } from '../components/states.js';
import { get, getAll, templatePath } from '../lib/api.js';
import { useLoad, useTitle } from '../lib/hooks.js';
import { html } from '../lib/html.js';
import { listLink, withQuery } from '../lib/router.js';
import { TemplateForm } from './form.js';

async function read(address, revision, signal) {
  const [newest, chosen, revisions] = await Promise.all([
    get(address, {}, signal),
    revision && get(address, { revision }, signal),
    getAll(`${address}/revisions`, 'revisions', { pageSize: 1000 }, signal),
  ]);
  // Only `newest` has the resourceVersion that keeps an edited copy from overwriting a later change.
  return { newest, chosen: chosen && chosen.template.revision !== newest.template.revision ? chosen : newest, revisions };
}

const Revisions = ({ revisions, current }) => html`
  <nav class="revisions" aria-label="Revisions">
    ${revisions.map(({ revision, savedAt }, i) => html`
      <a class="row" href=${withQuery({ revision })} aria-current=${revision === current ? 'true' : undefined}>
        <span class="name">Revision ${revision} ${i === 0 && html`<span class="tag">Newest</span>`}</span><span class="muted"><${When} at=${savedAt} /></span>
      </a>`)}
  </nav>`;

export function TemplatePage({ namespace, name, scope, query }) {
  const state = useLoad((signal) => read(templatePath({ namespace, name }), query.revision, signal), [query.revision]);
  const runs = listLink('workflows', namespace || scope, { labels: `workflows.argoproj.io/${namespace ? '' : 'cluster-'}workflow-template=${name}` });
  useTitle(name);
  return html`
    <${Loaded} state=${state}>${({ newest, chosen, revisions }) => html`
      <div class="page">
        <${Heading} trail=${[[namespace || 'Cluster-wide', listLink('templates', namespace || scope)]]} title=${name}>
          <${Button} icon="history" href=${runs}>Its workflows<//>
        <//>
        <div class="columns form-first">
          <div class="stack">
            <${Card} title="Run" aside=${html`<span class="muted">Revision ${newest.template.revision}</span>`}>
              <${TemplateForm} key=${newest.template.revision} template=${newest.template} spec=${JSON.parse(newest.manifest).spec} scope=${scope} onReload=${state.reload} />
            <//>
            <${Card} title="Revisions"><${Revisions} revisions=${revisions} current=${chosen.template.revision} /><//>
          </div>
          <${Card} title="Manifest" aside=${html`<span class="muted">Revision ${chosen.template.revision}</span>`}><${Manifest} json=${chosen.manifest} /><//>
        </div>
      </div>`}
    <//>`;
}
