// A text box for YAML, with line numbers, that marks the lines with problems.
import { useRef } from 'preact/hooks';
import { Icon } from '../components/icon.js';
import { sentence } from '../lib/format.js';
import { useFocus } from '../lib/hooks.js';
import { html } from '../lib/html.js';

const statusClassOf = ({ warning }) => (warning ? 'suspended' : 'failed');
const lineHeight = 20;

function selectLine(area, line) {
  const lines = area.value.split('\n');
  const start = lines.slice(0, line - 1).reduce((sum, text) => sum + text.length + 1, 0);
  area.focus();
  area.setSelectionRange(start, start + (lines[line - 1]?.length ?? 0));
  area.scrollTop = (line - 5) * lineHeight;
}

const Problem = ({ problem, onClick }) => html`
  <li class=${statusClassOf(problem)}>
    <button type="button" onClick=${onClick}>
      <${Icon} name="warning" />
      <b>${problem.warning ? 'Warning' : 'Error'}${problem.line > 0 && ` at line ${problem.line}`}</b>
      ${problem.field && html`<code>${problem.field}</code>`}
      <span>${sentence(problem.message)}</span>
      ${problem.fix && html`<span class="muted">${sentence(problem.fix)}</span>`}
    </button>
  </li>`;

export function Editor({ text, onEdit, problems, aside }) {
  const [area, margin] = [useFocus(), useRef()];
  const numbers = Array.from({ length: text.split('\n').length }, (_, i) => i + 1).join('\n');
  const onScroll = ({ target }) => {
    margin.current.style.translate = `0 ${-target.scrollTop}px`;
  };
  return html`
    <div class="columns editing">
      <div class="card editor">
        <div class="margin" ref=${margin} aria-hidden="true">
          ${problems.filter(({ line }) => line > 0).map((problem) => html`<i class=${statusClassOf(problem)} style=${{ top: `${(problem.line - 1) * lineHeight}px` }} />`)}
          <pre>${numbers}</pre>
        </div>
        <textarea ref=${area} aria-label="Manifest" wrap="off" spellcheck=${false} autocapitalize="off" value=${text}
          placeholder="Paste YAML or JSON here" onInput=${({ target }) => onEdit(target.value)} onScroll=${onScroll} />
      </div>
      <div class="stack" aria-live="polite">
        ${aside}
        ${problems.length > 0 && html`
          <ul class="card problems">
            ${problems.map((problem) => html`<${Problem} problem=${problem} onClick=${() => problem.line > 0 && selectLine(area.current, problem.line)} />`)}
          </ul>`}
      </div>
    </div>`;
}
