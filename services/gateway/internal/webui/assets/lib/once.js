// Keeps a form from doing its work twice when a reply is lost.
import { useRef } from 'preact/hooks';
import { post } from './api.js';

// Over plain HTTP there is no crypto.randomUUID.
const newKey = () => crypto.getRandomValues(new Uint32Array(4)).join('-');

/**
 * Gives a `post` whose requests share an idempotency key. If one arrived and the values have been changed
 * since, the user is told what it made. Only a further press then makes something from the new values.
 * @returns {(address: string, body: object) => Promise<object>}
 */
export function usePostOnce() {
  const key = useRef();
  return (address, body) => post(address, { ...body, idempotencyKey: (key.current ??= newKey()) }).catch((error) => {
    if (error.info?.reason !== 'IDEMPOTENCY_KEY_REUSED') throw error;
    key.current = undefined;
    const { kind, name } = error.info.metadata;
    throw new Error(`your earlier request did arrive, and made the ${kind} “${name}” from what you had entered then. Press again to make another from what is here now.`);
  });
}
