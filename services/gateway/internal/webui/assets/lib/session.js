// Who is signed in. The token itself is in cookies that no script can read.
import { useState } from 'preact/hooks';
import { Code, apiEvents, get, remove, request } from './api.js';
import { useListener, useLoad } from './hooks.js';

const sessionPath = '/auth/session';

async function readInfo(signal) {
  try {
    return await get('/v1/info', {}, signal);
  } catch (error) {
    if (error.code !== Code.unauthenticated) throw error;
    await remove(sessionPath);
    return { ...await get('/v1/info', {}, signal), ended: true };
  }
}

// The namespace to start in, for someone who may not be able to list them all.
const defaultNamespaceOf = (info) => info?.namespaces[0] ?? info?.user?.subject.match(/^system:serviceaccount:([^:]+):/)?.[1] ?? '';

export function useSession() {
  const { data: info, error, reload } = useLoad(readInfo, []);
  const [refused, setRefused] = useState();
  useListener(apiEvents, 'refused', () => info?.user && setRefused(info));
  const ended = Boolean(info) && (info.ended || refused === info);
  return {
    info,
    error,
    ended,
    refresh: reload,
    home: defaultNamespaceOf(info),
    mustSignIn: info?.signInMethods.length > 0 && (!info.user || ended),
    async signIn(token) {
      if (!/^[!-~]+$/.test(token)) throw new Error('a token is one word of printable ASCII');
      await request(sessionPath, { method: 'POST', headers: { Authorization: `Bearer ${token}` } });
      reload();
    },
    async signOut() {
      await remove(sessionPath);
      location.assign('/ui/'); // which also drops all that this user was shown
    },
  };
}
