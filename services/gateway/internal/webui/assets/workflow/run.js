// Keeps one workflow, its nodes and its explanation current.
import { useRef, useState } from 'preact/hooks';
import { Code, get, templatePath, workflowPath } from '../lib/api.js';
import { useTask } from '../lib/hooks.js';
import { follow, sleep, whenVisible } from '../lib/stream.js';
import { Tree } from './tree.js';

// How often a workflow that has ended is looked at, in case someone else retries or deletes it.
const endedPause = 5000;
const pollPause = 2000;
const minPause = 100;

/**
 * Puts a node's large values in place. The server sends each once in a page, and all nodes share it.
 * @param {{inputs?: object, outputs?: object}} node
 * @param {Map<string, string>} texts The large values by their keys.
 */
function fillValues({ inputs, outputs }, texts) {
  for (const values of [inputs, outputs].filter(Boolean)) {
    if (values.resultKey) values.result = texts.get(values.resultKey);
    for (const parameter of values.parameters) if (parameter.valueKey) parameter.value = texts.get(parameter.valueKey);
    for (const artifact of values.artifacts) if (artifact.definitionKey) artifact.definition = texts.get(artifact.definitionKey);
  }
}

// Batches changes, and hands them on less often the longer they take to draw.
class Batcher {
  #nodes = new Map();
  #texts = new Map();
  #timer;
  #due = 0;

  constructor(show, signal) {
    this.show = show;
    signal.addEventListener('abort', () => clearTimeout(this.#timer));
  }

  take({ workflow, nodes, largeValues, startOver, caughtUp }) {
    if (startOver) this.#nodes.clear();
    for (const [key, text] of Object.entries(largeValues)) if (!this.#texts.has(key)) this.#texts.set(key, text);
    for (const node of nodes) {
      fillValues(node, this.#texts);
      this.#nodes.set(node.id, node);
    }
    this.workflow = workflow;
    clearTimeout(this.#timer);
    if (caughtUp) this.#timer = setTimeout(() => this.#flush(), this.#due - performance.now());
  }

  #flush() {
    const began = performance.now();
    const data = { workflow: this.workflow, tree: new Tree(this.#nodes) };
    this.show(() => ({ data }));
    // Preact draws in a microtask, which comes before this one.
    queueMicrotask(() => { this.#due = began + minPause + 5 * (performance.now() - began); });
  }
}

// For someone who may get a workflow but not watch it.
async function readPages(address, uid, batcher, signal) {
  let pageToken = '';
  do {
    const page = await get(address, { uid, pageToken, separateLargeValues: true }, signal);
    batcher.take({ ...page, startOver: page.startOver || !pageToken, caughtUp: !page.nextPageToken });
    pageToken = page.nextPageToken;
  } while (pageToken);
}

async function awaitChange(address, { uid, revision }, pause, signal) {
  for (;;) {
    await pause().then(whenVisible);
    const reply = await get(address, { uid, summaryOnly: true }, signal).catch((error) => error.passing || Promise.reject(error));
    if (reply.workflow && reply.workflow.revision !== revision) return;
  }
}

async function keepCurrent(address, uid, show, pollNowRef, signal) {
  const batcher = new Batcher(show, signal);
  const events = { signal, onMessage: (message) => batcher.take(message), onBreak: (error) => show(({ data }) => ({ data, error })) };
  let mayWatch = true;
  let cursor;
  const pause = () => Promise.race([sleep(mayWatch ? endedPause : pollPause, signal), new Promise((resolve) => { pollNowRef.current = resolve; })]);
  for (;;) {
    try {
      if (mayWatch) cursor = await follow(`${address}/watch`, { uid, cursor, separateLargeValues: true }, events);
    } catch (error) {
      if (error.code !== Code.denied) throw error;
      mayWatch = false;
    }
    if (!mayWatch) await readPages(address, uid, batcher, signal);
    await awaitChange(address, batcher.workflow, pause, signal);
  }
}

// Gives what useLoad does. `pollNow` has a workflow that is not being watched looked at now.
export function useRun(namespace, name, uid) {
  const [state, setState] = useState({});
  const [round, setRound] = useState(0);
  const pollNowRef = useRef();
  useTask((signal) => keepCurrent(workflowPath({ namespace, name }), uid, setState, pollNowRef, signal), [round], (error) => setState({ error }));
  return { ...state, reload: () => setRound(round + 1), pollNow: () => pollNowRef.current?.() };
}

// The answer of `landfall why`. It costs the server a read of every node, so it is renewed at a fifth of the rate that it could be.
export function useExplanation(workflow) {
  const [explanation, setExplanation] = useState();
  const latest = useRef();
  latest.current = workflow.revision;
  useTask(async (signal) => {
    for (let explained; !signal.aborted;) {
      const [began, revision] = [performance.now(), latest.current];
      if (revision !== explained) {
        const answer = await get(`${workflowPath(workflow)}/why`, { uid: workflow.uid, limit: 10 }, signal).catch((error) => {
          if (!error.passing) throw error;
          return sleep(pollPause, signal);
        });
        if (answer) {
          explained = revision;
          setExplanation(answer);
          // A lock changes hands without a change to the workflows that wait for it.
          if (answer.awaitedLocks.length > 0) await sleep(pollPause, signal).then(() => { explained = undefined; });
        }
      }
      await sleep(Math.max(400, 4 * (performance.now() - began)), signal);
    }
  }, [workflow.uid], (error) => setExplanation({ error }));
  return explanation;
}

// The manifest as it was submitted, the spec that is run, and the workflow's outputs.
export async function readDocuments(workflow, signal) {
  const { manifest, mergedSpec, outputs } = await get(workflowPath(workflow), { uid: workflow.uid }, signal);
  return { manifest, outputs, spec: mergedSpec ? JSON.parse(mergedSpec) : JSON.parse(manifest).spec };
}

async function readSpecOf(node, workflow, signal) {
  const source = node.templateSource;
  if (!source) return (await readDocuments(workflow, signal)).spec;
  const address = templatePath({ namespace: source.clusterScope ? '' : workflow.namespace, name: source.name });
  return JSON.parse((await get(address, { revision: source.revision }, signal)).manifest).spec;
}

function findTemplate(node, tree, spec) {
  if (node.templateName) return spec.templates?.find(({ name }) => name === node.templateName);
  const boundary = tree.byId.get(node.boundaryId);
  const caller = boundary && findTemplate(boundary, tree, spec);
  const step = node.name.slice(boundary?.name.length).match(/\.([^(]+)/)?.[1];
  return (caller?.dag?.tasks ?? caller?.steps?.flat())?.find(({ name }) => name === step)?.inline;
}

// The template that a node runs, as it is declared.
export const readTemplateOf = async (node, { workflow, tree }, signal) => findTemplate(node, tree, await readSpecOf(node, workflow, signal));
