import { createServer, type Server } from "node:http";
import { isOwnHost } from "../access.ts";
import type { Prices } from "../figures/prices.ts";
import type { EmbeddingStore } from "../stores/embedding-store.ts";
import { isEmbeddingsPath } from "./apis.ts";
import { Exchange } from "./exchange.ts";
import { EMBEDDINGS_HEADER, readOrder } from "./order.ts";
import { Upstream, type UpstreamSettings } from "./upstream.ts";

/** For all batches in progress. Past it, a request passes uncached. */
const MOST_BYTES = 512 << 20;
/** On this status, Envoy's route sends the request straight upstream. */
const HAND_BACK = 421;

/** The listener that does nothing but embeddings, and calls nothing but the upstream. */
export function createEmbeddingsServer(
  store: EmbeddingStore,
  settings: UpstreamSettings,
  prices: Prices,
  token: string | undefined,
): Server {
  const upstream = new Upstream(settings);
  let heldBytes = 0;
  // A batch may take minutes to arrive, and closing an idle connection would race with Envoy's next use of it.
  return createServer({ keepAliveTimeout: 0, requestTimeout: 0, maxHeaderSize: 256 << 10 }, (request, response) => {
    const { host = "" } = request.headers;
    const path = request.url?.split("?", 1)[0] ?? "";
    const order = readOrder(request.headers[EMBEDDINGS_HEADER], token);
    // Without a token, anyone can sign: a web page must at least not reach this port under a name of its own.
    const isOwn = token !== undefined || host === upstream.url.host || isOwnHost(host);
    if (!order || !isOwn || request.method !== "POST" || !isEmbeddingsPath(path)) {
      response.writeHead(HAND_BACK).end();
      return;
    }
    let reserved = 0;
    response.on("close", () => {
      heldBytes -= reserved;
    });
    const reserve = (size: number): boolean => {
      if (response.closed || heldBytes + size > MOST_BYTES) return false;
      heldBytes += size;
      reserved += size;
      return true;
    };
    // Envoy takes a reset as it takes a dead sidecar: it tries the upstream itself, and reports what that does.
    new Exchange({ store, upstream, upstreamName: settings.name, prices, reserve }, order, request, response)
      .run(path)
      .catch(() => response.destroy());
  });
}
