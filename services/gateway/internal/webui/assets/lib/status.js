// A status is a phase as people see it: one that waits for a person or is held up does not look like work.

export const hasEnded = ({ phase }) => phase !== 'PHASE_PENDING' && phase !== 'PHASE_RUNNING';
export const endedBadly = ({ phase }) => phase === 'PHASE_FAILED' || phase === 'PHASE_ERROR';
export const awaitsPerson = (node) => node.type === 'NODE_TYPE_SUSPEND' && node.phase === 'PHASE_RUNNING';

// In the order in which they need attention.
export const statuses = ['error', 'failed', 'blocked', 'suspended', 'running', 'pending', 'succeeded', 'skipped', 'omitted'];

export const statusOfPhase = (phase) => phase.slice('PHASE_'.length).toLowerCase();

// The status of a workflow or a node.
export function statusOf(subject) {
  if (!hasEnded(subject)) {
    if (subject.suspended || subject.wait?.reason === 'WAIT_REASON_SUSPENDED') return 'suspended';
    if (['WAIT_REASON_POD_BLOCKED', 'WAIT_REASON_PAUSED'].includes(subject.wait?.reason)) return 'blocked';
  }
  return statusOfPhase(subject.phase);
}

// Gives [status, count] for each status that some of the nodes have.
export function countByStatus(nodes) {
  const counts = new Map(statuses.map((status) => [status, 0]));
  for (const status of nodes.map(statusOf)) counts.set(status, counts.get(status) + 1);
  return [...counts].filter(([, count]) => count > 0);
}
