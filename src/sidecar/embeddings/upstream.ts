import { once } from "node:events";
import { Agent, type IncomingHttpHeaders, type IncomingMessage, request } from "node:http";
import { Agent as TlsAgent } from "node:https";
import { Readable } from "node:stream";
import { trustedCertificates } from "../authorities.ts";
import { EMBEDDINGS_HEADER } from "./order.ts";

/** The one place that the embeddings listener can call. */
export interface UpstreamSettings {
  readonly origin: string;
  /** Part of every key, so that two upstreams never share vectors. */
  readonly name: string;
}

const HOP_BY_HOP = [
  "connection",
  "keep-alive",
  "transfer-encoding",
  "expect",
  "te",
  "trailer",
  "upgrade",
  EMBEDDINGS_HEADER,
];

export class Upstream {
  readonly url: URL;
  private readonly agent: Agent;

  constructor({ origin }: UpstreamSettings) {
    this.url = new URL(origin);
    // An idle connection is dropped before a server would, which avoids a race with its closing.
    const options = { keepAlive: true, timeout: 4000 };
    this.agent =
      this.url.protocol === "https:" ? new TlsAgent({ ...options, ca: trustedCertificates() }) : new Agent(options);
  }

  /** Sends `incoming` on with another body. A body that is no Buffer is the request's own. */
  async send(
    incoming: IncomingMessage,
    body: Buffer | AsyncIterable<Buffer>,
    signal: AbortSignal,
  ): Promise<IncomingMessage> {
    const headers = {
      ...endToEnd(incoming.headers),
      host: this.url.host,
      ...(Buffer.isBuffer(body) && { "content-length": body.length }),
    };
    const outgoing = request(this.url, { method: "POST", path: incoming.url, headers, agent: this.agent, signal });
    // Once the reply has begun, its stream reports any failure.
    outgoing.on("error", () => {});
    if (Buffer.isBuffer(body)) outgoing.end(body);
    else
      Readable.from(body)
        .on("error", (error) => outgoing.destroy(error))
        .pipe(outgoing);
    return (await once(outgoing, "response"))[0];
  }
}

export function endToEnd(headers: IncomingHttpHeaders): IncomingHttpHeaders {
  return Object.fromEntries(Object.entries(headers).filter(([name]) => !HOP_BY_HOP.includes(name)));
}
