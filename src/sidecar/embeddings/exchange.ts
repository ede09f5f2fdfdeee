import type { IncomingHttpHeaders, IncomingMessage, ServerResponse } from "node:http";
import { pipeline } from "node:stream/promises";
import { nanosOf, type Prices } from "../figures/prices.ts";
import { decodeBody } from "../formats/encoding.ts";
import type { Embedding, EmbeddingStore, Recalled } from "../stores/embedding-store.ts";
import { Batch, type Fetched } from "./batch.ts";
import { type Body, readBody } from "./bodies.ts";
import { EMBEDDINGS_HEADER, type Order } from "./order.ts";
import { endToEnd, type Upstream } from "./upstream.ts";

const MOST_REPLY_BYTES = 256 << 20;
/** What an input is taken to cost in memory, before its vector has been seen. */
const BYTES_PER_INPUT = 32 << 10;

/** assembly/reasons.ts has the same words. */
type Outcome =
  | "hit"
  | "no_match"
  | "partial"
  | "no_cache"
  | "malformed"
  | "too_large"
  | "overloaded"
  | "unavailable"
  | "unreplayable";

export interface Services {
  readonly store: EmbeddingStore;
  readonly upstream: Upstream;
  readonly upstreamName: string;
  readonly prices: Prices;
  /** Takes this many bytes of the listener's memory until the reply has ended, if they are left. */
  reserve(size: number): boolean;
}

/** One embeddings request: what the store has, then the rest from the upstream. It throws only if a connection fails. */
export class Exchange {
  private readonly left = new AbortController();

  constructor(
    private readonly services: Services,
    private readonly order: Order,
    private readonly request: IncomingMessage,
    private readonly response: ServerResponse,
  ) {
    response.on("close", () => response.writableFinished || this.left.abort());
  }

  async run(path: string): Promise<void> {
    const { order, services } = this;
    let size = 0;
    const body = await readBody(this.request, (more) => {
      size += more;
      return size <= order.maxBytes && services.reserve(more);
    });
    if (!body.bytes) return this.pass(body, size > order.maxBytes ? "too_large" : "overloaded");
    const decoded = this.request.headers["content-encoding"] ? undefined : await decodeBody(body.bytes, "", Infinity);
    const batch =
      decoded && "text" in decoded ? Batch.read(decoded.text, order, services.upstreamName, path) : "malformed";
    if (typeof batch === "string") return this.pass(body, batch);
    if (!services.reserve(batch.keys.length * BYTES_PER_INPUT)) return this.pass(body, "overloaded");
    const recalled = await services.store
      .recall(batch.space, order.refresh ? [] : [...batch.inputs.keys()], order)
      .catch(() => undefined);
    if (!recalled) return this.pass(body, "unavailable");
    return this.complete(
      batch,
      body,
      recalled,
      agree([...recalled.embeddings.values()]) ? recalled.embeddings : new Map(),
    );
  }

  private async complete(
    batch: Batch,
    body: Body,
    recalled: Recalled,
    cached: ReadonlyMap<string, Embedding>,
  ): Promise<void> {
    const missing = [...batch.inputs.keys()].filter((key) => !cached.has(key));
    if (missing.length === 0) return this.answer(batch, cached, undefined, {});
    const isWhole = missing.length === batch.keys.length;
    const reply = await this.services.upstream.send(this.request, batch.requestFor(missing), this.left.signal);
    let size = 0;
    const replied = await readBody(reply, (more) => {
      size += more;
      return size <= MOST_REPLY_BYTES;
    });
    const decoded =
      reply.statusCode === 200 && replied.bytes
        ? await decodeBody(replied.bytes, reply.headers["content-encoding"] ?? "", MOST_REPLY_BYTES)
        : undefined;
    const fetched = decoded && "text" in decoded ? batch.readReply(missing, decoded.text) : undefined;
    if (!fetched) {
      const outcome = reply.statusCode === 200 ? "unreplayable" : this.missOf(new Map());
      // Vectors, and complaints about an input, go by their place in the caller's own list.
      if (isWhole || ![200, 400, 422].includes(reply.statusCode ?? 0)) return this.relay(reply, replied, outcome);
      reply.destroy();
      return this.pass(body, outcome);
    }
    await this.keep(batch, fetched, recalled, reply.headers);
    // The provider has changed the model behind this name, and vectors of two models do not mix.
    if (!agree([...cached.values(), ...fetched.embeddings.values()]))
      return this.complete(batch, body, recalled, new Map());
    return this.answer(batch, cached, fetched, reply.headers);
  }

  /** A store that is full or away costs only the next hit. */
  private async keep(
    batch: Batch,
    { embeddings }: Fetched,
    { position }: Recalled,
    headers: IncomingHttpHeaders,
  ): Promise<void> {
    const { order } = this;
    const control = headers["cache-control"] ?? "";
    const lifeMs = Math.min(order.lifeMs, Number(/max-age="?(\d+)/i.exec(control)?.[1] ?? Infinity) * 1000);
    if (lifeMs === 0 || /no-store/i.test(control) || (order.isShared && /private/i.test(control))) return;
    const named = String(headers["x-cache-tags"] ?? "")
      .split(",")
      .map((tag) => tag.trim());
    const labels = { ...order.labels, model: batch.model, tags: [...order.labels.tags, ...named.filter(Boolean)] };
    await this.services.store.keep(batch.space, embeddings, { labels, position }, { ...order, lifeMs }).catch(() => {});
  }

  private answer(
    batch: Batch,
    cached: ReadonlyMap<string, Embedding>,
    fetched: Fetched | undefined,
    headers: IncomingHttpHeaders,
  ): void {
    const body = batch.render(new Map([...cached, ...(fetched?.embeddings ?? [])]), fetched?.envelope);
    const hits = batch.keys.flatMap((key) => cached.get(key) ?? []);
    const saved = Math.round(hits.reduce((sum, { tokens }) => sum + tokens, 0));
    const nanos = nanosOf(this.services.prices, batch.model, { input: saved, output: 0 });
    const { "content-encoding": _encoding, etag: _etag, ...kept } = endToEnd(headers);
    this.response.writeHead(200, {
      "content-type": "application/json",
      ...kept,
      "content-length": body.length,
      "x-cache-inputs": `${hits.length}/${batch.keys.length}`,
      [EMBEDDINGS_HEADER]: `${fetched ? this.missOf(cached) : "hit"},${saved},${fetched?.tokens ?? 0},${nanos ?? 0}`,
    });
    this.response.end(body);
  }

  private missOf(cached: ReadonlyMap<string, Embedding>): Outcome {
    return this.order.refresh ? "no_cache" : cached.size > 0 ? "partial" : "no_match";
  }

  /** Sends the request on as it came. */
  private async pass(body: Body, outcome: Outcome): Promise<void> {
    const reply = await this.services.upstream.send(this.request, body.bytes ?? body, this.left.signal);
    await this.relay(reply, reply, outcome);
  }

  private relay(reply: IncomingMessage, body: AsyncIterable<Buffer>, outcome: Outcome): Promise<void> {
    this.response.writeHead(reply.statusCode ?? 502, {
      ...endToEnd(reply.headers),
      [EMBEDDINGS_HEADER]: outcome,
    });
    return pipeline(body, this.response);
  }
}

function agree(embeddings: Embedding[]): boolean {
  const [first] = embeddings;
  return embeddings.every(
    ({ vector, envelope }) => vector.width === first?.vector.width && envelope.model === first.envelope.model,
  );
}
