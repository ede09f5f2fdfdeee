import { offline, sendQuestion } from "../filter-host/chat-request.ts";
import { FilterHost } from "../filter-host/filter-host.ts";
import { Callouts } from "../sidecar/callouts/callouts.ts";
import { encodeFrame } from "../sidecar/callouts/protocol.ts";
import type { Models } from "../sidecar/models/reading.ts";
import type { Store } from "../sidecar/stores/store.ts";

export interface Outcome {
  /** The answer, on a hit. */
  readonly served?: string;
  /** Why it was no hit. */
  readonly reason?: string;
}

/** The real filter and sidecar, without Envoy or an upstream between them. */
export class OfflineGateway {
  private readonly callouts: Callouts;
  private readonly host: FilterHost;

  constructor(
    filter: Readonly<Record<string, unknown>>,
    readonly store: Store,
    models: Models,
  ) {
    this.host = new FilterHost(offline(filter));
    this.callouts = new Callouts(store, models);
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
