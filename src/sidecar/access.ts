import { createHash, timingSafeEqual } from "node:crypto";
import { once } from "node:events";
import type { IncomingMessage, Server } from "node:http";
import { messageOf, UserError } from "./user-error.ts";

/** The last is the name that the filter's callouts carry, in a domain that public DNS never serves. */
const OWN_HOST = /^(?:localhost|127(?:\.\d{1,3}){3}|\[::1\]|idem\.internal)(?::\d+)?$/i;

export interface Address {
  readonly host: string;
  readonly port: number;
  /** Required of every request if it is set. */
  readonly token?: string;
}

/** The status with which to refuse `request`, if any. Without a token, the danger is a web page in the operator's browser. */
export function denial({ headers }: IncomingMessage, token: string | undefined): 401 | 403 | undefined {
  if (headers.origin !== undefined && headers.origin !== `http://${headers.host}`) return 403;
  if (token === undefined) return isOwnHost(headers.host ?? "") ? undefined : 403;
  return timingSafeEqual(sha256(headers.authorization ?? ""), sha256(`Bearer ${token}`)) ? undefined : 401;
}

export function isOwnHost(host: string): boolean {
  return OWN_HOST.test(host);
}

export function checkAddress({ host, token }: Address): void {
  if (token === undefined && host !== "::1" && !isOwnHost(host)) {
    throw new UserError(
      `Listening on ${host} needs a token. Set IDEM_TOKEN to the same secret here and in Envoy's environment.`,
    );
  }
}

/** `flag` is the option that chooses the port. */
export async function listen(server: Server, { host, port }: Address, flag: string): Promise<void> {
  await once(server.listen(port, host), "listening").catch((error: NodeJS.ErrnoException) => {
    const fault = error.code === "EADDRINUSE" ? "is in use" : `cannot be opened on ${host} (${messageOf(error)})`;
    throw new UserError(`Port ${port} ${fault}. Choose another with ${flag}.`);
  });
}

function sha256(text: string): Buffer {
  return createHash("sha256").update(text).digest();
}
