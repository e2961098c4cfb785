// The answer of `landfall why`.
import { When } from '../components/content.js';
import { Button } from '../components/controls.js';
import { ErrorNotice } from '../components/states.js';
import { StatusIcon } from '../components/status.js';
import { count, elapsed, plainText, plural, sentence, words } from '../lib/format.js';
import { html } from '../lib/html.js';
import { withQuery } from '../lib/router.js';
import { awaitsPerson, endedBadly, hasEnded, statusOf } from '../lib/status.js';
import { useExplanation } from './run.js';
import { stepName } from './tree.js';

const lastLines = 3;

export const Wait = ({ wait }) => html`
  ${sentence(wait.message)}${'. '}
  <span class="muted">
    ${wait.since && html`Began <${When} at=${wait.since} />. `}
    ${wait.next && html`Next${wait.until && html`, <${When} at=${wait.until} />`}: ${wait.next}.`}
  </span>`;

function Finding({ found: { node, lastLines: lines }, workflow, onApprove, first }) {
  return html`
    <li>
      <${StatusIcon} status=${statusOf(node)} />
      <div>
        <a href=${withQuery({ node: node.id, tab: endedBadly(node) && node.attempts.length > 0 ? 'logs' : '' })}>${stepName(node, workflow)}</a>
        ${node.wait ? html`<${Wait} wait=${node.wait} />` : sentence(node.message)}
        ${endedBadly(node) && node.cause !== 'CAUSE_EXIT_CODE' && html` <span class="tag">${words(node.cause)}</span>`}
        ${first && lines.length > 0 && html`<pre>${lines.slice(-lastLines).map(({ text }) => plainText(text)).join('\n')}</pre>`}
      </div>
      ${awaitsPerson(node) && html`<${Button} kind="small" onClick=${() => onApprove(node.id)}>Review…<//>`}
    </li>`;
}

function Findings({ title, findings, ...rest }) {
  const more = findings?.total - findings?.first.length;
  return findings?.total > 0 && html`
    <h3>${title}</h3>
    <ul>
      ${findings.first.map((found, i) => html`<${Finding} key=${found.node.id} found=${found} first=${i === 0} ...${rest} />`)}
      ${more > 0 && html`<li class="muted">and ${count(more)} more</li>`}
    </ul>`;
}

/**
 * @param {{namespace: string, name: string, stopping: boolean}} user
 * @param {string} namespace that of the workflow which waits
 */
function lockUser({ namespace: own, name, stopping }, namespace) {
  const named = name ? `${name}${own === namespace ? '' : ` in ${own}`}` : 'a workflow that you may not see';
  return stopping ? `${named}, until its commands have stopped` : named;
}

function Locks({ locks, workflow: { namespace } }) {
  return locks?.length > 0 && html`
    <h3>Locks</h3>
    <ul>
      ${locks.map(({ description, limit, holderCount, holders, keptFor }) => html`
        <li key=${description}>${[
          `${sentence(description)} (${count(holderCount)} of ${count(limit)} taken)`,
          ...holders.map((user) => `Held by ${lockUser(user, namespace)}`),
          ...keptFor.map((user) => `Kept free for ${lockUser(user, namespace)}`),
        ].join('. ')}.</li>`)}
    </ul>`;
}

function headline(workflow, { waiting, failures } = {}) {
  const { wait, message, shutdown } = workflow;
  const [root] = failures?.first ?? [];
  // The workflow's own message would name that step by its ID.
  if (root && workflow.cause === 'CAUSE_CHILD_FAILED') return `${words(workflow.phase)} at ${stepName(root.node, workflow)}`;
  if (endedBadly(workflow)) return sentence(message);
  if (hasEnded(workflow)) return `Succeeded in ${elapsed(workflow)}${message && `: ${message}`}`;
  if (wait && (wait.reason !== 'WAIT_REASON_CHILDREN' || wait.until)) return html`<${Wait} wait=${wait} />`;
  if (shutdown !== 'SHUTDOWN_UNSPECIFIED') return shutdown === 'SHUTDOWN_STOP' ? 'Stopping' : 'Terminating';
  if (workflow.suspended) return 'Suspended: no further step starts until it is resumed';
  if (!waiting?.total) return words(workflow.phase);
  return `Waiting for ${plural(waiting.total, 'step')}${failures?.total ? `; ${count(failures.total)} failed so far` : ''}`;
}

export function Why({ workflow, onApprove }) {
  const explanation = useExplanation(workflow);
  // One that is from before the workflow ended, or was retried, would mislead.
  const current = explanation?.workflow?.phase === workflow.phase ? explanation : undefined;
  const shared = { workflow, onApprove };
  const stuck = current?.waiting?.first.map(({ node }) => statusOf(node)).find((status) => status === 'blocked' || status === 'suspended');
  return html`
    <details class="why ${stuck ?? statusOf(workflow)}" open=${workflow.phase !== 'PHASE_SUCCEEDED' || workflow.warnings.length > 0}>
      <summary><span class="why-label">Why</span><span>${headline(workflow, current)}</span></summary>
      <div class="findings">
        <${Findings} title="Waiting" findings=${current?.waiting} ...${shared} />
        <${Locks} locks=${current?.awaitedLocks} workflow=${workflow} />
        <${Findings} title=${hasEnded(workflow) ? 'Root cause' : 'Failed so far'} findings=${current?.failures} ...${shared} />
        <${Findings} title="Not retried" findings=${current?.notRetried} ...${shared} />
        <${Findings} title="Not run" findings=${current?.notRun} ...${shared} />
        ${workflow.warnings.length > 0 && html`<h3>Warnings</h3><ul>${workflow.warnings.map((text) => html`<li>${text}</li>`)}</ul>`}
        <${ErrorNotice} error=${explanation?.error} />
      </div>
    </details>`;
}
