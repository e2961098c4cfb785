// Follows the API's streams. A browser has only six HTTP/1.1 connections for all its tabs, so a hidden
// tab lets go of its streams, and takes them up again from their cursors.
import { ApiError, request, toApiError, unreachable, withSearch } from './api.js';

const maxPause = 10_000;

// Resolves after a time, or at once when the signal ends.
export function sleep(milliseconds, signal) {
  return new Promise((resolve) => {
    const wake = () => {
      clearTimeout(timer);
      signal.removeEventListener('abort', wake);
      resolve();
    };
    const timer = setTimeout(wake, signal.aborted ? 0 : milliseconds);
    signal.addEventListener('abort', wake);
  });
}

export async function whenVisible() {
  while (document.hidden) await new Promise((resolve) => document.addEventListener('visibilitychange', resolve, { once: true }));
}

async function* lines(response) {
  const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
  let rest = '';
  for (;;) {
    const { value, done } = await reader.read().catch(() => Promise.reject(unreachable()));
    if (done) return;
    const parts = value.split('\n');
    parts[0] = rest + parts[0];
    rest = parts.pop();
    yield* parts;
  }
}

// Gives the messages of one connection.
export async function* messages(address, query, signal) {
  for await (const line of lines(await request(withSearch(address, query), { signal }))) {
    const { result, error } = JSON.parse(line);
    if (error) throw toApiError(error);
    yield result;
  }
}

// Passes on a stream's messages until it ends, through breaks, of which onBreak is told. It gives the last cursor.
export async function follow(address, { cursor, ...query }, { signal, onMessage, onBreak }) {
  for (let pause = 500; ;) {
    await whenVisible();
    const connection = new AbortController();
    document.addEventListener('visibilitychange', () => connection.abort(), { signal: connection.signal });
    try {
      for await (const message of messages(address, { ...query, cursor }, AbortSignal.any([signal, connection.signal]))) {
        cursor = message.cursor || cursor;
        pause = 500;
        onMessage(message);
      }
      return cursor;
    } catch (error) {
      signal.throwIfAborted();
      if (connection.signal.aborted) continue;
      if (!(error instanceof ApiError && error.passing)) throw error;
      onBreak?.(error);
      await sleep(pause, signal);
      pause = Math.min(pause * 2, maxPause);
    } finally {
      connection.abort();
    }
  }
}
