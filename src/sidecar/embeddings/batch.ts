import { randomBytes } from "node:crypto";
import { Fields, parseJson } from "../formats/fields.ts";
import type { Embedding } from "../stores/embedding-store.ts";
import { type Api, apiFor, type Input } from "./apis.ts";
import { keyOfInput, normalize, spaceOf } from "./keys.ts";
import type { Order } from "./order.ts";
import { readVector, spellVector, type Vector } from "./vectors.ts";

/** What the upstream answered for some of a batch's inputs. */
export interface Fetched {
  readonly embeddings: Map<string, Embedding>;
  readonly envelope: Fields;
  readonly tokens: number;
}

const MOST_INPUTS = 16_384;
/** Of the fields beside the inputs. */
const MOST_OTHER_BYTES = 64 << 10;
/** The figures of a reply that tell what it cost. A reply from the cache alone cost nothing. */
const COSTS = ["usage", "total_duration", "load_duration", "prompt_eval_count"];

/** One embeddings request: its inputs by key, and how to ask for some of them and answer for all. */
export class Batch {
  /** In the request's order, repeats included. */
  readonly keys: string[];
  readonly inputs = new Map<string, Input>();
  readonly space: string;
  readonly model: string;

  private constructor(
    private readonly api: Api,
    private readonly body: Fields,
    private readonly encoding: Vector["encoding"],
    inputs: Input[],
    order: Order,
    target: string[],
  ) {
    this.keys = inputs.map((given) => {
      const input = order.normalizes && typeof given === "string" ? normalize(given) : given;
      const key = keyOfInput(input);
      this.inputs.set(key, input);
      return key;
    });
    this.space = spaceOf([order.scope, target, typeof inputs[0]], body, [
      api.field,
      ...api.deliveryFields,
      ...order.ignoredFields,
    ]);
    // Azure names its deployment in the path instead.
    this.model = typeof body.model === "string" ? body.model : "";
  }

  static read(text: string, order: Order, upstream: string, path: string): Batch | "malformed" | "too_large" {
    const body = Fields.safeParse(parseJson(text)).data;
    const api = body && apiFor(path, body);
    const read = body && api?.read(body);
    if (!body || !api || !read) return "malformed";
    if (read.inputs.length > MOST_INPUTS || JSON.stringify({ ...body, [api.field]: null }).length > MOST_OTHER_BYTES)
      return "too_large";
    // UTF-8 spells every lone surrogate alike, so two such texts would share a key.
    if (read.inputs.some((input) => typeof input === "string" && /\p{Surrogate}/u.test(input))) return "malformed";
    return new Batch(api, body, read.encoding, read.inputs, order, [upstream, path]);
  }

  /** Written from what was parsed, so the upstream cannot read other inputs than those that the keys name. */
  requestFor(keys: readonly string[]): Buffer {
    return Buffer.from(
      JSON.stringify({
        ...this.body,
        [this.api.field]: this.api.ask(keys.map((key) => this.inputs.get(key) as Input)),
      }),
    );
  }

  /** Undefined unless `reply` has one sound vector for each of `keys`, all of one width. */
  readReply(keys: readonly string[], reply: string): Fetched | undefined {
    const { vectors: values = [], envelope = {} } = this.api.split(parseJson(reply)) ?? {};
    const vectors = values.map(readVector);
    if (vectors.length !== keys.length || vectors.some((vector) => !vector || vector.width !== vectors[0]?.width))
      return undefined;
    const tokens = Number((envelope.usage as Fields | undefined)?.total_tokens ?? envelope.prompt_eval_count) || 0;
    const sizes = keys.map((key) => this.inputs.get(key)?.length ?? 0);
    const total = sizes.reduce((sum, size) => sum + size, 0) || 1;
    const costless = Object.fromEntries(
      Object.entries(envelope).map(([name, value]) => [name, COSTS.includes(name) ? zeroed(value) : value]),
    );
    // Providers count tokens only for the whole request, so each input gets a share by its length.
    const embeddings = new Map(
      keys.map((key, i) => [
        key,
        { vector: vectors[i] as Vector, envelope: costless, tokens: (tokens * (sizes[i] as number)) / total },
      ]),
    );
    return { embeddings, envelope, tokens };
  }

  /** The whole reply. `envelope` is the upstream's, if it was asked. */
  render(embeddings: ReadonlyMap<string, Embedding>, envelope: Fields | undefined): Buffer {
    const all = this.keys.map((key) => embeddings.get(key) as Embedding);
    const rest = JSON.stringify(envelope ?? renewed((all[0] as Embedding).envelope)).slice(1);
    const member = this.api.spell(all.map(({ vector }) => spellVector(vector, this.encoding)));
    return Buffer.concat(
      ["{", ...member, rest === "}" ? rest : `,${rest}`].map((part) =>
        typeof part === "string" ? Buffer.from(part) : part,
      ),
    );
  }
}

function zeroed(value: unknown): unknown {
  return JSON.parse(JSON.stringify(value), (_name, inner) => (typeof inner === "number" ? 0 : inner));
}

function renewed(envelope: Fields): Fields {
  return {
    ...envelope,
    ...(envelope.id ? { id: randomBytes(16).toString("hex") } : {}),
    ...(envelope.created ? { created: Math.floor(Date.now() / 1000) } : {}),
  };
}
