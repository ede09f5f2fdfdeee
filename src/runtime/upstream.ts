import type { UpstreamSettings } from "../sidecar/embeddings/upstream.ts";
import { UserError } from "../sidecar/user-error.ts";

export interface Upstream {
  readonly url: URL;
  /** Without the brackets of an IPv6 address. */
  readonly host: string;
  readonly port: number;
  /** Names Envoy's cluster, which is part of every scope, so that two upstreams never share answers. */
  readonly name: string;
}

export function parseUpstream(text: string): Upstream {
  const url = URL.canParse(text) ? new URL(text) : undefined;
  if (!url || !/^https?:$/.test(url.protocol))
    throw new UserError(`--upstream ${text} is not an http or https URL. Give one such as https://api.openai.com.`);
  if (url.username || url.password || url.search)
    throw new UserError("--upstream takes no credentials and no query. Clients send their own with each request.");
  const port = Number(url.port || (url.protocol === "https:" ? 443 : 80));
  return { url, host: url.hostname.replace(/^\[|\]$/g, ""), port, name: `${url.protocol}//${url.hostname}:${port}` };
}

/** How the sidecar's embeddings listener reaches it. */
export function forSidecar({ url, name }: Upstream): UpstreamSettings {
  return { origin: url.origin, name };
}
