// The inputs or the outputs of a node or a workflow.
import { Facts } from '../components/content.js';
import { Button } from '../components/controls.js';
import { Icon } from '../components/icon.js';
import { Notice } from '../components/states.js';
import { Code, path, request } from '../lib/api.js';
import { sentence } from '../lib/format.js';
import { useAction } from '../lib/hooks.js';
import { html } from '../lib/html.js';
import { save } from '../lib/save.js';

const drivers = { landfall: 'Landfall', s3: 'S3', gcs: 'GCS', azure: 'Azure', http: 'HTTP', git: 'git', artifactory: 'Artifactory', raw: 'the manifest' };

// A browser reports a refused download without its cause, so this asks first.
async function download(address, name, isDirect) {
  const response = await request(address);
  if (isDirect) {
    await response.body.cancel();
    save(address);
  } else {
    // To ask again would run another workflow.
    save(await response.blob(), response.headers.get('Content-Disposition').match(/filename="?([^";]+)/)?.[1] ?? name);
  }
}

function Artifact({ artifact: { name, definition }, address }) {
  const declared = JSON.parse(definition);
  const driver = Object.keys(drivers).find((key) => declared[key]);
  const isDirect = driver === 'landfall' || driver === 'raw';
  const { run, busy, error } = useAction(() => download(address, name, isDirect));
  const where = declared.deleted ? 'deleted' : driver ? `in ${drivers[driver]}` : 'not produced';
  return html`
    <div class="artifact">
      <${Icon} name="file" /><b>${name}</b><span class="muted">${where}</span>
      ${address && driver && !declared.deleted && html`<${Button} kind="small" icon="download" onClick=${run} aria-busy=${busy}>${busy ? 'Fetching…' : 'Download'}<//>`}
    </div>
    ${error && html`
      <${Notice}>
        ${error.code === Code.denied && !isDirect && `A short workflow fetches this from ${drivers[driver]}, so you need permission to submit workflows here. `}
        ${sentence(error.message)}
      <//>`}`;
}

// Where an artifact is fetched. Only Argo's route reaches every driver.
export function artifactPath({ namespace, name, uid, archivedAt }, node, side, artifact) {
  const workflow = archivedAt ? path`archived-workflows/${uid}` : path`workflows/${name}`;
  return path`/artifact-files/${namespace}/` + workflow + path`/${node.id}/${side}/${artifact}`;
}

const Value = ({ text }) => (text === '' ? html`<span class="muted">empty</span>` : html`<pre class="value">${text}</pre>`);

export function Values({ title, values, addressOf }) {
  const { parameters = [], artifacts = [], result } = values ?? {};
  const texts = result === undefined ? parameters : [...parameters, { name: 'result', value: result }];
  return texts.length + artifacts.length > 0 && html`
    <section>
      <h3>${title}</h3>
      <${Facts} facts=${texts.map(({ name, value }) => [name, html`<${Value} text=${value} />`])} />
      ${artifacts.map((artifact) => html`<${Artifact} key=${artifact.name} artifact=${artifact} address=${addressOf(artifact)} />`)}
    </section>`;
}
