import { createServer, type IncomingMessage, type Server, type ServerResponse } from "node:http";
import type { Logger } from "pino";
import { ZodError } from "zod";
import { denial } from "../access.ts";
import { messageOf } from "../user-error.ts";
import type { Callouts } from "./callouts.ts";
import { encodeFrame } from "./protocol.ts";

/** The bytes of all callouts in progress. One holds at most an escaped question and a reply. */
const MOST_BYTES = 256 << 20;
const MOST_CALLOUTS = 4096;
const LOG_EVERY_MS = 10_000;

/** The port that the filter calls. */
export class CalloutServer {
  readonly http: Server;
  /** On the clock of `performance.now()`. Filters make no lookups until their next heartbeat after it. */
  lastFailedHeartbeatAt = -Infinity;
  private heldBytes = 0;
  private inProgress = 0;
  private loggedAt = -Infinity;

  constructor(
    private readonly callouts: Callouts,
    private readonly token: string | undefined,
    private readonly logger: Logger,
  ) {
    // Closing an idle connection would race with Envoy's next use of it.
    this.http = createServer({ keepAliveTimeout: 0, noDelay: true }, (request, response) =>
      this.receive(request, response),
    );
  }

  private receive(request: IncomingMessage, response: ServerResponse): void {
    // Envoy's health check, which carries no token and learns only that the process runs.
    if (request.url === "/alive") {
      response.end();
      return;
    }
    const route = this.callouts.routes.get(request.url ?? "");
    const size = Number(request.headers["content-length"]);
    const isFull = this.heldBytes + size > MOST_BYTES || this.inProgress >= MOST_CALLOUTS;
    const refusal =
      denial(request, this.token) ??
      (!route || request.method !== "POST" ? 404 : !(size >= 0) ? 411 : isFull ? 503 : undefined);
    if (refusal || !route) {
      response.writeHead(refusal ?? 404, { connection: "close" }).end();
      return;
    }
    this.heldBytes += size;
    this.inProgress++;
    const receivedAt = performance.now();
    const chunks: Buffer[] = [];
    response.on("close", () => {
      this.heldBytes -= size;
      this.inProgress--;
    });
    request.on("data", (chunk: Buffer) => chunks.push(chunk));
    request.on("end", () => {
      route({ body: Buffer.concat(chunks), receivedAt, isAbandoned: () => response.closed }).then(
        (frame) => response.end(encodeFrame(frame)),
        (error: unknown) => this.fail(request, response, error),
      );
    });
  }

  private fail(request: IncomingMessage, response: ServerResponse, error: unknown): void {
    // A parser's message quotes its input, which may be a prompt.
    const isUnreadable = error instanceof SyntaxError || error instanceof ZodError;
    response.writeHead(isUnreadable ? 400 : 503).end();
    const now = performance.now();
    if (request.url === "/v1/heartbeat") this.lastFailedHeartbeatAt = now;
    if (now - this.loggedAt < LOG_EVERY_MS) return;
    this.loggedAt = now;
    this.logger.warn(
      `${request.url} failed: ${isUnreadable ? "the callout or the stored data cannot be read" : messageOf(error).slice(0, 200)}`,
    );
  }
}
