// Calls Landfall's HTTP/JSON API. The browser adds the token, from its cookies.

export const Code = { unknown: 2, invalid: 3, notFound: 5, denied: 7, exhausted: 8, aborted: 10, outOfRange: 11, unavailable: 14, unauthenticated: 16 };

// Tells the session of a refused token, and the namespace picker of namespaces that exist.
export const apiEvents = new EventTarget();

export class ApiError extends Error {
  constructor({ code, message, details }) {
    super(message);
    this.code = code;
    this.problems = details?.flatMap((detail) => detail.problems ?? []) ?? [];
    this.info = details?.find((detail) => detail.reason);
  }

  get passing() {
    return this.code === Code.unavailable || this.code === Code.exhausted;
  }
}

export const unreachable = () => new ApiError({ code: Code.unavailable, message: 'the server cannot be reached' });

// A template tag that escapes each value as one segment of a path.
export const path = (texts, ...values) => String.raw(texts, ...values.map(encodeURIComponent));

// The path of a collection in one namespace, or in all.
export const collection = (namespace, kind) => (namespace ? path`/v1/namespaces/${namespace}/${kind}` : `/v1/${kind}`);

export const workflowPath = ({ namespace, name }) => path`/v1/namespaces/${namespace}/workflows/${name}`;
export const cronPath = ({ namespace, name }) => path`/v1/namespaces/${namespace}/cron-workflows/${name}`;
export const templatesPath = (namespace) => (namespace ? collection(namespace, 'templates') : '/v1/cluster-templates');
export const templatePath = ({ namespace, name }) => templatesPath(namespace) + path`/${name}`;

export function withSearch(address, query = {}) {
  const search = new URLSearchParams(Object.entries(query).filter(([, value]) => value)).toString();
  return search ? `${address}?${search}` : address;
}

export function toApiError(status) {
  if (status.code === Code.unauthenticated) apiEvents.dispatchEvent(new Event('refused'));
  return new ApiError(status);
}

async function statusOf(response) {
  const text = await response.text().catch(() => '');
  try {
    const body = JSON.parse(text);
    const status = body.error ?? body; // A stream wraps it.
    if (status.code) return status;
  } catch {
    // It is the plain text of the gateway, or the page of a proxy.
  }
  const isPlain = response.headers.get('Content-Type')?.startsWith('text/plain');
  const isPassing = response.status > 500 || response.status === 429;
  return { code: isPassing ? Code.unavailable : Code.unknown, message: (isPlain && text.trim()) || `the server answered with status ${response.status}` };
}

// Gives the response to a request that succeeded, and otherwise throws an ApiError.
export async function request(address, options) {
  const response = await fetch(address, options).catch((error) => {
    throw options?.signal?.aborted ? error : unreachable();
  });
  if (!response.ok) throw toApiError(await statusOf(response));
  return response;
}

// A connection that is cut in mid-reply gives a TypeError.
const bodyOf = (response) => response.json().catch((error) => {
  throw error instanceof TypeError ? unreachable() : error;
});

export const get = async (address, query, signal) => bodyOf(await request(withSearch(address, query), { signal }));

export const remove = (address, query) => request(withSearch(address, query), { method: 'DELETE' });

export async function post(address, body = {}) {
  return bodyOf(await request(address, { method: 'POST', headers: { 'Content-Type': 'application/json' }, body: JSON.stringify(body) }));
}

// Gives one field's items from all the pages of a list.
export async function getAll(address, field, query, signal) {
  const items = [];
  let pageToken = '';
  do {
    const page = await get(address, { ...query, pageToken }, signal);
    items.push(...page[field]);
    pageToken = page.nextPageToken;
  } while (pageToken);
  return items;
}

// Passes on a list of objects, and announces their namespaces.
export function announceNamespaces(objects) {
  apiEvents.dispatchEvent(new CustomEvent('namespaces', { detail: objects.map((object) => object.namespace) }));
  return objects;
}
