// Talking to the server.

/** The reply's JSON. A refusal, or silence, comes back as an object with a `detail`. */
export async function call(path, options) {
  let response;
  try {
    response = await fetch(path, options);
  } catch {
    const upload = options?.body instanceof FormData ? ", or the file has changed since you chose it" : "";
    return { detail: `the server does not answer: it may have been stopped${upload}` };
  }
  if (response.status === 204) return {};
  return response.json().catch(() => ({ detail: `the server failed, with status ${response.status}` }));
}

export const ask = (path, query) => call(`${path}?${new URLSearchParams(query)}`);

/**
 * Make `work` run one call at a time. Calls made meanwhile become a single one after it,
 * so a dragged slider never builds up a queue.
 */
export function oneAtATime(work) {
  let busy = false;
  let again = false;
  return async () => {
    again = true;
    if (busy) return;
    busy = true;
    try {
      while (again) {
        again = false;
        await work();
      }
    } finally {
      busy = false;
    }
  };
}
