// Requests that change a workflow. Each is for the try that the user saw, and is refused once that is over.
import { post, workflowPath } from '../lib/api.js';

/**
 * @param {{namespace: string, name: string, uid: string, retries: number}} workflow As it was when the dialog opened.
 * @param {string} verb
 * @param {object} [body]
 * @param {typeof post} [send]
 */
export const command = (workflow, verb, body, send = post) => send(`${workflowPath(workflow)}/${verb}`, { ...body, uid: workflow.uid, ifRetries: workflow.retries ?? 0 });
