import { useMemo, useRef } from 'preact/hooks';
import { Button } from '../components/controls.js';
import { Empty } from '../components/states.js';
import { CountBar, Counts, StatusIcon } from '../components/status.js';
import { count, elapsed, plural, sentence } from '../lib/format.js';
import { useNow } from '../lib/hooks.js';
import { classes, html } from '../lib/html.js';
import { withQuery } from '../lib/router.js';
import { countByStatus, hasEnded, statusOf, statuses } from '../lib/status.js';
import { draw } from './graph-layout.js';
import { graphItems, placesOf } from './graph-model.js';
import { isRetry, isSuspend } from './tree.js';
import { Viewport } from './viewport.js';

const waits = {
  PARALLELISM: 'waits its turn', BACKOFF: 'backing off', LAUNCH: 'launching', CAPACITY: 'waits for room', POD_STARTING: 'starting',
  POD_BLOCKED: 'cannot start', STOPPING: 'stopping', SUSPENDED: 'suspended', LOCK: 'waits for a lock', LOOKUP: 'looking up',
};

// A few words on how a step is doing.
function Caption({ node, tree }) {
  const now = useNow(!hasEnded(node));
  const status = statusOf(node);
  if (status === 'skipped' || status === 'omitted') return status;
  const latest = tree.latest(node);
  const tries = isRetry(node) ? tree.members(node).length : 0;
  const wait = (hasEnded(latest) ? node : latest).wait;
  const exitCode = Number(latest.outputs?.exitCode ?? 0);
  const state = isSuspend(node) && wait && !wait.until ? 'needs approval' : waits[wait?.reason.slice('WAIT_REASON_'.length)];
  return [state ?? elapsed(node, now), exitCode > 0 && `exit ${exitCode}`, tries > 1 && `try ${tries}`, latest.memoization?.hit && 'cached'].filter(Boolean).join(' · ');
}

// A loop of steps has no node, so it takes the status of the item that most needs attention.
function statusOfItem(item, tree) {
  if (!item.node) return item.members ? countByStatus(item.members)[0][0] : '';
  const latest = tree.latest(item.node);
  return statusOf(hasEnded(latest) ? item.node : latest);
}

function Box({ box: { item, x, y, width, height }, tree, chosen }) {
  const style = { left: `${x}px`, top: `${y}px`, width: `${width}px`, height: `${height}px` };
  if (item.kind === 'joint') return html`<div class="joint" style=${style} />`;
  const status = statusOfItem(item, tree);
  const link = { href: withQuery({ node: item.id }), title: item.label, draggable: false, 'aria-current': chosen ? 'true' : undefined };
  const title = html`<${StatusIcon} status=${status} /><b>${item.label}</b>`;
  if (item.kind === 'frame') return html`<div class=${classes('frame', chosen && 'chosen')} style=${style}><a ...${link}>${title}</a></div>`;
  if (item.kind === 'step') return html`<a class="box ${status}" style=${style} ...${link}>${title}<small><${Caption} node=${item.node} tree=${tree} /></small></a>`;
  const counts = countByStatus(item.members);
  return html`
    <a class="box fold ${status}" style=${style} ...${link}>
      ${title}<small title=${plural(item.members.length, 'node')}>×${count(item.members.length)}</small>
      <${CountBar} counts=${counts} /><${Counts} counts=${counts} />
    </a>`;
}

const Edges = ({ drawing, tree }) => html`
  <svg class="edges" width=${drawing.width} height=${drawing.height} aria-hidden="true">
    <marker id="arrow" viewBox="0 0 6 8" refX="6" refY="4" markerWidth="6" markerHeight="8" markerUnits="userSpaceOnUse"><path d="M0 .5 6 4 0 7.5z" /></marker>
    ${drawing.edges.map(({ target, outline }) => html`
      <path d=${outline} marker-end=${target.joint ? undefined : 'url(#arrow)'}
        class=${classes((target.hook || ['skipped', 'omitted'].includes(statusOfItem(target, tree))) && 'dashed')} />`)}
  </svg>`;

// The box that holds the chosen node.
function chosenBox(boxes, tree, id) {
  const byId = new Map(boxes.map((box) => [box.item.id, box]));
  return byId.get(id) ?? placesOf(tree, tree.byId.get(id)).map((place) => byId.get(place)).find(Boolean);
}

// The first step that has failed, is held up or is at work.
function urgentBox(boxes, tree) {
  const steps = boxes.filter(({ item }) => item.kind === 'step' || item.kind === 'fold');
  const first = (status) => steps.find(({ item }) => statusOfItem(item, tree) === status);
  return statuses.slice(0, statuses.indexOf('succeeded')).map(first).find(Boolean);
}

export function Graph({ run: { workflow, tree }, query }) {
  const last = useRef();
  const focus = tree.byId.get(query.focus);
  const drawing = useMemo(() => draw(graphItems(tree, focus), last.current), [tree, focus]);
  last.current = drawing;
  if (drawing.boxes.length === 0) {
    return html`
      <${Empty} icon="graph" title=${hasEnded(workflow) ? 'No step ran' : 'No step has started yet'}>
        <p>${sentence(workflow.wait?.message ?? workflow.message)}</p>
      <//>`;
  }
  const chosen = chosenBox(drawing.boxes, tree, query.node);
  return html`
    <${Viewport} key=${query.focus} content=${drawing} attention=${chosen ?? urgentBox(drawing.boxes, tree) ?? drawing.boxes[0]} chosen=${chosen?.item.id}>
      <${Edges} drawing=${drawing} tree=${tree} />
      ${drawing.boxes.map((box) => html`<${Box} key=${box.item.id} box=${box} tree=${tree} chosen=${box === chosen} />`)}
    <//>
    ${focus && html`<div class="focus"><${Button} icon="back" href=${withQuery({ focus: '' })}>Whole workflow<//><b>${focus.displayName}</b></div>`}`;
}
