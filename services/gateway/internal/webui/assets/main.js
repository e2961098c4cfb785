// Starts the UI: finds who is signed in, and shows the view that the address names.
import { render } from 'preact';
import { useErrorBoundary } from 'preact/hooks';
import { Shell } from './components/shell.js';
import { SignIn } from './components/sign-in.js';
import { Empty, Failure } from './components/states.js';
import { CronPage } from './crons/page.js';
import { CronList } from './crons/list.js';
import { html } from './lib/html.js';
import { useRoute } from './lib/router.js';
import { useSession } from './lib/session.js';
import { SubmitPage } from './templates/paste.js';
import { TemplateList } from './templates/list.js';
import { TemplatePage } from './templates/page.js';
import { WorkflowPage } from './workflow/page.js';
import { WorkflowList } from './workflows/list.js';

function view({ parts, query }, scope) {
  const [section = 'workflows', namespace, name] = parts;
  const list = { namespace: scope, query };
  const object = { key: parts.join('/'), namespace, name, query };
  switch (`${section}/${Math.max(parts.length, 1)}`) {
    case 'workflows/1': return html`<${WorkflowList} ...${list} />`;
    case 'workflows/3': return html`<${WorkflowPage} ...${object} key=${object.key + query.uid} />`;
    case 'crons/1': return html`<${CronList} ...${list} />`;
    case 'crons/3': return html`<${CronPage} ...${object} />`;
    case 'templates/1': return html`<${TemplateList} ...${list} />`;
    case 'templates/3': return html`<${TemplatePage} ...${object} />`;
    case 'cluster-templates/2': return html`<${TemplatePage} ...${object} namespace="" name=${parts[1]} scope=${scope} />`;
    case 'submit/1': return html`<${SubmitPage} ...${list} />`;
    default: return html`<${Empty} icon="search" title="There is no such page"><a href="/ui/workflows">Go to the workflows</a><//>`;
  }
}

// Keeps an error in one view from taking the navigation with it.
function ErrorBoundary({ children }) {
  const [error, reset] = useErrorBoundary(console.error);
  return error ? html`<${Failure} error=${error} retry=${reset} />` : children;
}

// The namespace that lists show, or '' for all.
function scopeOf({ parts, query }, home) {
  const named = parts.length === 3 ? parts[1] : query.namespace ?? home;
  return named === '*' ? '' : named;
}

function App() {
  const route = useRoute();
  const session = useSession();
  if (session.error) return html`<${Failure} error=${session.error} retry=${session.refresh} />`;
  if (!session.info) return null;
  if (session.mustSignIn) return html`<${SignIn} session=${session} />`;
  const scope = scopeOf(route, session.home);
  return html`
    <${Shell} route=${route} scope=${scope} session=${session}>
      <${ErrorBoundary} key=${route.parts.join('/')}>${view(route, scope)}<//>
    <//>`;
}

render(html`<${App} />`, document.getElementById('app'));
