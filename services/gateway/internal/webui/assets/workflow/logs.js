// Live logs. The server does the searching, so a match is found even among lines that are not shown.
import { useLayoutEffect, useMemo, useRef, useState } from 'preact/hooks';
import { Button, Search } from '../components/controls.js';
import { Empty, ErrorNotice, Loaded } from '../components/states.js';
import { workflowPath } from '../lib/api.js';
import { clock, count, plainText, plural } from '../lib/format.js';
import { useAction, useTask } from '../lib/hooks.js';
import { html } from '../lib/html.js';
import { save } from '../lib/save.js';
import { follow, messages, sleep } from '../lib/stream.js';

const maxLines = 2000;
const resumePause = 500;

const escaped = (text) => text.replace(/[\\^$.*+?()[\]{}|]/g, '\\$&');

function useLines(workflow, filter, search) {
  const [state, setState] = useState({});
  const finished = useRef();
  finished.current = Boolean(workflow.finishedAt);
  const query = { uid: workflow.uid, follow: true, ...filter, ...(search ? { 'filter.grep': `(?i)${escaped(search)}` } : { 'filter.tailLines': maxLines }) };
  useTask(async (signal) => {
    let [lines, serial, frame] = [[], 0, 0];
    const show = () => {
      cancelAnimationFrame(frame);
      frame = requestAnimationFrame(() => signal.aborted || setState({ data: lines }));
    };
    const onMessage = (message) => {
      lines = [...lines, ...message.lines.map((line) => ({ ...line, key: serial++ }))].slice(-maxLines);
      show();
    };
    const onBreak = (error) => setState({ data: lines, error });
    // A proxy may make a break look like the stream's end, so only a stream of a finished workflow is the last.
    for (let cursor; !signal.aborted; await sleep(resumePause, signal)) {
      const isLast = finished.current;
      cursor = await follow(`${workflowPath(workflow)}/logs`, { ...query, cursor }, { signal, onMessage, onBreak });
      if (isLast) return;
    }
  }, [JSON.stringify(query), workflow.retries], (error) => setState({ error }));
  return state;
}

function marked(text, search) {
  if (!search) return text;
  return text.split(new RegExp(`(${escaped(search)})`, 'i')).map((part, i) => (i % 2 ? html`<mark>${part}</mark>` : part));
}

// Stays at the end as lines come, unless the user has scrolled away from it.
function Lines({ lines, search, sourceOf }) {
  const element = useRef();
  const atEnd = useRef(true);
  // A line's element is made once, which lets the renderer skip it from then on.
  const made = useMemo(() => new WeakMap(), [search]);
  useLayoutEffect(() => {
    if (atEnd.current) element.current.scrollTop = element.current.scrollHeight;
  }, [lines]);
  const onScroll = ({ target }) => {
    atEnd.current = target.scrollHeight - target.scrollTop - target.clientHeight < 24;
  };
  for (const line of lines.filter((candidate) => !made.has(candidate))) {
    const source = sourceOf(line);
    made.set(line, html`
      <div key=${line.key}><time>${clock(line.time)}</time>${source && html`<i title=${source}>${source}</i>`}<span>${marked(plainText(line.text), search)}</span></div>`);
  }
  return html`<div class="log" role="log" aria-live="off" tabindex="0" ref=${element} onScroll=${onScroll}>${lines.map((line) => made.get(line))}</div>`;
}

async function download(workflow, filter, sourceOf) {
  const parts = [];
  for await (const { lines } of messages(`${workflowPath(workflow)}/logs`, { uid: workflow.uid, ...filter })) {
    parts.push(new Blob(lines.map((line) => `${sourceOf(line) && `${sourceOf(line)}: `}${line.text}\n`)));
  }
  save(new Blob(parts), `${filter['filter.podName'] ?? workflow.name}.log`);
}

// With no pod, the logs of the whole workflow. `sourceOf` gives the name to show beside a line, or ''.
export function Logs({ workflow, pod, container, search = '', onSearch, sourceOf, ended }) {
  const filter = { 'filter.podName': pod, 'filter.container': container };
  const state = useLines(workflow, filter, search);
  const saving = useAction(() => download(workflow, filter, sourceOf));
  const length = state.data?.length;
  const silence = ended ? 'Nothing was printed' : 'Nothing has been printed yet';
  return html`
    <div class="logs">
      <div class="toolbar">
        <${Search} label="Search the logs" value=${search} onSearch=${onSearch} />
        <span class="muted" role="status">${length === maxLines ? `The last ${count(length)} lines` : length > 0 && plural(length, 'line')}</span>
        <${Button} kind="quiet" icon="download" label="Download the whole log" onClick=${saving.run} aria-busy=${saving.busy} />
      </div>
      <${ErrorNotice} error=${saving.error} />
      <${Loaded} state=${state}>${(lines) => (lines.length > 0
        ? html`<${Lines} lines=${lines} search=${search} sourceOf=${sourceOf} />`
        : html`<${Empty} icon=${search ? 'search' : 'file'} title=${search ? 'No line matches' : silence} />`)}
      <//>
    </div>`;
}
