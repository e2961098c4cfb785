// What is known of one node.
import { Facts } from '../components/content.js';
import { Button } from '../components/controls.js';
import { Progress, StatusIcon } from '../components/status.js';
import { dateTime, duration, elapsed, sentence, words } from '../lib/format.js';
import { useNow } from '../lib/hooks.js';
import { html } from '../lib/html.js';
import { templateLink, withQuery } from '../lib/router.js';
import { awaitsPerson, hasEnded, statusOf } from '../lib/status.js';
import { stages } from './timeline.js';
import { hasPod, isFrame, isRetry } from './tree.js';
import { Values, artifactPath } from './values.js';
import { Wait } from './why.js';

export function RevisionLink({ source: { name, clusterScope, revision }, namespace }) {
  return html`<a href="${templateLink({ namespace: clusterScope ? '' : namespace, name })}?revision=${revision}">${name}, revision ${revision}</a>`;
}

// A try has several attempts if a pod that never started its command was replaced.
function Attempt({ node, attempt, number, now }) {
  const isLast = attempt === node.attempts.at(-1);
  const cause = words(isLast ? node.cause : attempt.cause);
  const message = isLast ? node.message : attempt.message;
  return html`
    <li>
      <${StatusIcon} status=${isLast ? statusOf(node) : 'error'} />
      <div>
        <a href=${withQuery({ node: node.id, tab: 'logs' })}>Attempt ${number}</a>
        ${cause && html`<span class="tag">${cause}</span>`}
        ${!isLast && html`<span class="tag">Replaced</span>`}
        ${message && html`<p>${sentence(message)}</p>`}
        <p class="muted">${attempt.sharedPodName || attempt.podName}${attempt.hostNodeName && ` on ${attempt.hostNodeName}`}</p>
      </div>
      <span class="muted">${elapsed({ startedAt: attempt.launchedAt, finishedAt: attempt.finishedAt ?? node.finishedAt }, now)}</span>
    </li>`;
}

function Attempts({ tries, now }) {
  const attempts = tries.flatMap((node) => node.attempts.map((attempt) => ({ node, attempt })));
  return attempts.length > 0 && html`
    <section>
      <h3>Attempts</h3>
      <ol class="attempts">${attempts.map((entry, i) => html`<${Attempt} key=${entry.attempt.id} ...${entry} number=${i + 1} now=${now} />`)}</ol>
    </section>`;
}

function facts(node, latest, workflow, now) {
  const split = hasPod(latest) && stages(latest, now).map(({ stage, from, to }) => `${stage} ${duration(to - from)}`).join(' · ');
  const { memoization: memo, templateSource: source } = latest;
  return [
    ['Type', `${words(latest.type)}${node.daemoned ? ', a daemon that is ready' : ''}`],
    ['Template', (node.templateName || source) && html`${node.templateName || 'Inline'}${source && html` in <${RevisionLink} source=${source} namespace=${workflow.namespace} />`}`],
    ['Started', node.startedAt && dateTime(node.startedAt)],
    ['Duration', html`${elapsed(node, now)}${split && html`<div class="muted">${latest === node ? '' : 'last try: '}${split}</div>`}`],
    ['Progress', !hasEnded(latest) && latest.progress && html`<${Progress} progress=${latest.progress} status="running" />`],
    ['Exit code', latest.outputs?.exitCode],
    ['Cache', memo && `${memo.hit ? 'Hit' : 'Miss'} for ${memo.key} in ${memo.cache}`],
    ['Not carried over', node.rerunReason && sentence(node.rerunReason)],
    ['ID', node.id],
  ];
}

export function NodeSummary({ node, run: { workflow, tree }, onApprove }) {
  const now = useNow(!hasEnded(node));
  const latest = tree.latest(node);
  const wait = (hasEnded(latest) ? node : latest).wait;
  const values = (title, side) => html`
    <${Values} title=${title} values=${latest[side]} addressOf=${({ name }) => artifactPath(workflow, latest, side, name)} />`;
  return html`
    <div class="sections">
      ${(wait || node.message) && html`
        <div class="callout ${statusOf(node)}">
          <p>${wait ? html`<${Wait} wait=${wait} />` : sentence(node.message)}</p>
          ${awaitsPerson(latest) && html`<${Button} kind="primary" icon="play" onClick=${() => onApprove(latest.id)}>Review…<//>`}
        </div>`}
      <${Facts} facts=${facts(node, latest, workflow, now)} />
      ${isFrame(latest) && node !== tree.root && html`<div><${Button} icon="graph" href=${withQuery({ view: '', focus: node.id })}>Show its graph<//></div>`}
      ${values('Inputs', 'inputs')}
      ${values('Outputs', 'outputs')}
      <${Attempts} tries=${isRetry(node) ? tree.members(node) : [node]} now=${now} />
    </div>`;
}
