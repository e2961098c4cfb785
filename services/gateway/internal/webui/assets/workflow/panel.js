// The panel beside the graph or the timeline, about the chosen node or loop.
import { useMemo } from 'preact/hooks';
import { Button, Tabs } from '../components/controls.js';
import { Empty } from '../components/states.js';
import { Status } from '../components/status.js';
import { count, plural } from '../lib/format.js';
import { useListener } from '../lib/hooks.js';
import { html } from '../lib/html.js';
import { navigate, setQuery, withQuery } from '../lib/router.js';
import { hasEnded, statusOf } from '../lib/status.js';
import { contentsOf, findLoop, placesOf } from './graph-model.js';
import { Logs } from './logs.js';
import { Members } from './members.js';
import { NodeSummary } from './node-summary.js';
import { hasPod, isContainer, isRetry, isStepGroup, isTaskGroup } from './tree.js';

const closed = () => withQuery({ node: '', tab: '', find: '', only: '', item: '' });

function NodeLogs({ node, run: { workflow, tree }, query }) {
  const container = isContainer(node) ? node.displayName : undefined;
  const pod = (container ? tree.parent(node) : node).attempts.at(-1)?.podName;
  if (!pod) return html`<${Empty} icon="file" title=${hasEnded(node) ? 'It had no pod' : 'It has no pod yet'} />`;
  return html`
    <${Logs} key=${pod + container} workflow=${workflow} pod=${pod} container=${container} ended=${hasEnded(node)}
      search=${query.find} onSearch=${(find) => setQuery({ find })} sourceOf=${(line) => (container || line.container === 'main' ? '' : line.container)} />`;
}

function NodeTabs({ node, run, query, onApprove }) {
  const latest = run.tree.latest(node);
  const members = useMemo(() => contentsOf(run.tree, isRetry(node) && !hasPod(latest) ? node : latest), [run.tree, node]);
  const inside = members.length > 0 && ['inside', `${isTaskGroup(node) ? 'Items' : hasPod(latest) ? 'Containers' : isRetry(node) ? 'Tries' : 'Steps'} (${count(members.length)})`];
  const tabs = [isTaskGroup(node) && inside, ['summary', 'Summary'], (hasPod(latest) || isContainer(node)) && ['logs', 'Logs'], !isTaskGroup(node) && inside].filter(Boolean);
  const [tab] = tabs.find(([key]) => key === query.tab) ?? tabs[0];
  return html`
    <${Tabs} label="Node" tabs=${tabs} current=${tab} link=${(key) => withQuery({ tab: key })} />
    ${tab === 'summary' && html`<${NodeSummary} node=${node} run=${run} onApprove=${onApprove} />`}
    ${tab === 'logs' && html`<${NodeLogs} node=${latest} run=${run} query=${query} />`}
    ${tab === 'inside' && html`<${Members} nodes=${members} query=${query} />`}`;
}

// The nearest loop or node around a node, other than the root.
function enclosing(tree, node) {
  const isWorthALink = (other) => !other || (other !== tree.root && !isStepGroup(other));
  return placesOf(tree, node).slice(1).find((id) => isWorthALink(tree.byId.get(id)));
}

export function Panel({ run, query, onApprove }) {
  const node = run.tree.byId.get(query.node);
  const loop = useMemo(() => (node ? undefined : findLoop(run.tree, query.node)), [run.tree, query.node]);
  const up = node && enclosing(run.tree, node);
  useListener(document, 'keydown', ({ key, target }) => key === 'Escape' && !target.closest('dialog, input') && navigate(closed()));
  return html`
    <aside class="panel" aria-label="The chosen step">
      <header>
        ${up && html`<${Button} kind="quiet" icon="back" label="Go to what it is part of" href=${withQuery({ node: up, tab: '' })} />`}
        <h2 title=${node?.name}>${node?.displayName ?? loop?.label}</h2>
        ${node && html`<${Status} status=${statusOf(node)} pill />`}
        ${loop?.members && html`<span class="tag">${plural(loop.members.length, 'item')}</span>`}
        <${Button} kind="quiet" icon="close" label="Close" href=${closed()} />
      </header>
      ${node && html`<${NodeTabs} key=${node.id} node=${node} run=${run} query=${query} onApprove=${onApprove} />`}
      ${loop?.members && html`<${Members} nodes=${loop.members} query=${query} />`}
      ${!node && !loop?.members && html`<${Empty} icon="search" title="There is no such step"><p>It has not started yet, or a retry has removed it.</p><//>`}
    </aside>`;
}
