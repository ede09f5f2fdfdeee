import { mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { FilterHost } from "../filter-host/filter-host.ts";
import type { Program } from "../runtime/program.ts";
import { locateRedis, startRedis } from "../runtime/redis.ts";
import { Callouts } from "../sidecar/callouts/callouts.ts";
import { encodeFrame } from "../sidecar/callouts/protocol.ts";
import { createLogger } from "../sidecar/logger.ts";
import type { Models } from "../sidecar/models/reading.ts";
import { RedisStore } from "../sidecar/stores/redis/redis-store.ts";
import { offline, sendQuestion } from "./chat-request.ts";

export interface Outcome {
  /** The answer, on a hit. */
  readonly served?: string;
  /** Why it was no hit. */
  readonly reason?: string;
}

/** The real filter, sidecar and a Redis of its own, without Envoy or an upstream between them. */
export class OfflineGateway {
  private readonly callouts: Callouts;

  private constructor(
    private readonly host: FilterHost,
    readonly store: RedisStore,
    models: Models,
    private readonly redis: Program,
    private readonly dataDir: string,
  ) {
    this.callouts = new Callouts(store, models);
  }

  static async start(
    filter: Readonly<Record<string, unknown>>,
    models: Models,
    say: (line: string) => void,
  ): Promise<OfflineGateway> {
    const dataDir = await mkdtemp(join(tmpdir(), "idem-"));
    const { program, settings } = await startRedis(await locateRedis(say), dataDir, "0", say);
    const store = new RedisStore(settings, createLogger());
    await program.until(() =>
      store.ping().then(
        () => true,
        () => false,
      ),
    );
    return new OfflineGateway(new FilterHost(offline(filter)), store, models, program, dataDir);
  }

  /** On a miss, the upstream answers `reply`. */
  async ask(question: string, headers: Readonly<Record<string, string>>, reply = ""): Promise<Outcome> {
    const stream = sendQuestion(this.host, question, headers);
    await this.relay();
    const hit = stream.localReply;
    if (!hit) {
      const completion = { choices: [{ message: { role: "assistant", content: reply }, finish_reason: "stop" }] };
      stream.receiveHeaders([[":status", "200"]]).receiveBody(JSON.stringify(completion));
      await this.relay();
    }
    const { filterState } = stream.close();
    return {
      served: hit && JSON.parse(hit.body.toString()).choices[0].message.content,
      reason: filterState["idem.reason"],
    };
  }

  async close(): Promise<void> {
    await this.store.close();
    await this.redis.stop();
    await rm(this.dataDir, { recursive: true, force: true });
  }

  private async relay(): Promise<void> {
    for (const { path, body, answer } of this.host.callouts.splice(0)) {
      const frame = await this.callouts.routes.get(path)?.({
        body,
        receivedAt: performance.now(),
        isAbandoned: () => false,
      });
      answer(200, frame && encodeFrame(frame));
    }
  }
}
