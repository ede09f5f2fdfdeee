import { readFileSync } from "node:fs";
import { rootCertificates } from "node:tls";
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
  return { origin: url.origin, name, authorities: url.protocol === "https:" ? trustedCertificates() : undefined };
}

/** Node's own authorities, and those of a company that names its own in the usual variables. */
export function trustedCertificates(): string {
  const files = new Set(
    [process.env.NODE_EXTRA_CA_CERTS, process.env.SSL_CERT_FILE].filter((file): file is string => Boolean(file)),
  );
  return [...rootCertificates, ...[...files].map((file) => readFileSync(file, "utf8"))].join("\n");
}
