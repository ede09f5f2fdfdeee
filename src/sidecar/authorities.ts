import { readFileSync } from "node:fs";
import { rootCertificates } from "node:tls";

/** Node's own authorities, and those of a company that names its own in the usual variables. */
export function trustedCertificates(): string {
  const files = new Set(
    [process.env.NODE_EXTRA_CA_CERTS, process.env.SSL_CERT_FILE].filter((file): file is string => Boolean(file)),
  );
  return [...rootCertificates, ...[...files].map((file) => readFileSync(file, "utf8"))].join("\n");
}
