import { useCallback, useEffect, useState } from "preact/hooks";

const TOKEN = "idem-token";

/** Raised on the window when the admin port wants a token. */
export const NEEDS_TOKEN = "idem-needs-token";

export function rememberToken(token: string): void {
  sessionStorage.setItem(TOKEN, token);
}

/** `path` is relative, so the dashboard works under a proxy's prefix. */
export async function send(path: string, method = "GET", body?: object): Promise<Response> {
  const token = sessionStorage.getItem(TOKEN);
  const response = await fetch(path, {
    method,
    body: body && JSON.stringify(body),
    headers: token ? { authorization: `Bearer ${token}` } : {},
  }).catch(() => {
    throw new Error("Idem does not answer.");
  });
  if (response.status === 401) dispatchEvent(new Event(NEEDS_TOKEN));
  if (!response.ok)
    throw new Error(
      ((await response.json().catch(() => ({}))) as { message?: string }).message ?? `Status ${response.status}.`,
    );
  return response;
}

export interface Loaded<T> {
  readonly data?: T;
  readonly error?: string;
  reload(): void;
}

/** Keeps the last good data while a later load fails. */
export function useLoaded<T>(path: string, everyMs?: number): Loaded<T> {
  const [state, setState] = useState<{ data?: T; error?: string }>({});
  const [round, setRound] = useState(0);
  useEffect(() => {
    let isWanted = true;
    const load = (): Promise<unknown> =>
      send(path)
        .then((response) => response.json())
        .then(
          (data: T) => isWanted && setState({ data }),
          (error: Error) => isWanted && setState(({ data }) => ({ data, error: error.message })),
        );
    void load();
    const timer = everyMs && setInterval(() => document.hidden || load(), everyMs);
    return () => {
      isWanted = false;
      clearInterval(timer);
    };
  }, [path, everyMs, round]);
  return { ...state, reload: useCallback(() => setRound((last) => last + 1), []) };
}
