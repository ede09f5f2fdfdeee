import { copyFile, mkdir, readFile, writeFile } from "node:fs/promises";
import { isIP } from "node:net";
import { join, resolve } from "node:path";
import { parse } from "yaml";
import { FILTER_WASM } from "../filter-host/filter-host.ts";
import { trustedCertificates } from "../sidecar/authorities.ts";
import { shipped } from "../sidecar/folders.ts";
import { type Config, embeddingsCap } from "./config.ts";
import type { Upstream } from "./upstream.ts";

export interface Gateway {
  readonly host: string;
  readonly port: number;
  readonly envoyAdminPort: number;
  readonly sidecarPort: number;
  readonly embeddingsPort: number;
  readonly upstream: Upstream;
  readonly filter: Config["filter"];
}

/** Fills in `envoy/bootstrap.yaml`, and puts it in `folder` with the files that it names. Returns its path. */
export async function writeBootstrap(gateway: Gateway, folder: string): Promise<string> {
  const { upstream } = gateway;
  const [file, wasm, authorities] = ["envoy.json", "idem.wasm", "authorities.pem"].map((name) =>
    resolve(join(folder, name)),
  ) as [string, string, string];
  const isTls = upstream.url.protocol === "https:";
  const sidecar = gateway.filter.sidecar_cluster ?? "idem";
  const cap = embeddingsCap(gateway.filter);
  const values: Record<string, unknown> = {
    HOST: gateway.host,
    PORT: gateway.port,
    ENVOY_ADMIN_PORT: gateway.envoyAdminPort,
    FILTER_WASM: wasm,
    FILTER_CONFIG: JSON.stringify(gateway.filter),
    SIDECAR_CLUSTER: sidecar,
    EMBEDDINGS_CLUSTER: `${sidecar}_embeddings`,
    EMBEDDINGS_PORT: gateway.embeddingsPort,
    EMBEDDINGS_PERCENT: cap === undefined ? 0 : 100,
    EMBEDDINGS_TOO_LARGE: (cap ?? 0) + 1,
    SIDECAR_PORT: gateway.sidecarPort,
    UPSTREAM_CLUSTER: upstream.name.replace(/[:/]+/g, "_"),
    UPSTREAM_AUTHORITY: upstream.url.host,
    UPSTREAM_HOST: upstream.host,
    UPSTREAM_PORT: upstream.port,
    UPSTREAM_TLS: isTls ? tlsTo(upstream.host, authorities) : undefined,
  };
  // Values replace whole scalars of the parsed document, so no text of the user's is ever read as YAML.
  const template: unknown = parse(await readFile(shipped("envoy/bootstrap.yaml"), "utf8"), { merge: true });
  const bootstrap = JSON.stringify(
    template,
    (_, value) => (typeof value === "string" && /^\$[A-Z_]+$/.test(value) ? values[value.slice(1)] : value),
    2,
  );
  await mkdir(folder, { recursive: true });
  await Promise.all([
    writeFile(file, bootstrap),
    copyFile(FILTER_WASM, wasm),
    isTls && writeFile(authorities, trustedCertificates()),
  ]);
  return file;
}

function tlsTo(host: string, authorities: string): object {
  const name = { san_type: isIP(host) ? "IP_ADDRESS" : "DNS", matcher: { exact: host } };
  return {
    name: "envoy.transport_sockets.tls",
    typed_config: {
      "@type": "type.googleapis.com/envoy.extensions.transport_sockets.tls.v3.UpstreamTlsContext",
      sni: isIP(host) ? undefined : host,
      common_tls_context: {
        // Envoy's default for clients stops at TLS 1.2.
        tls_params: { tls_maximum_protocol_version: "TLSv1_3" },
        validation_context: { trusted_ca: { filename: authorities }, match_typed_subject_alt_names: [name] },
      },
    },
  };
}
