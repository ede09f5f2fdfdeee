import { randomUUID } from "node:crypto";
import { createServer, type Server } from "node:http";
import { json } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import { openAiChat } from "../sidecar/formats/openai-chat/openai-chat.ts";
import type { Upstream } from "./upstream.ts";

/** Long enough to tell a miss from a hit without a stopwatch. */
const THINKING_MS = 400;

interface ChatRequest {
  model?: string;
  messages?: unknown;
  stream?: boolean;
  stream_options?: { include_usage?: boolean };
}

/** Its name holds no port, so that its entries survive a restart. */
export function standInAt(port: number): Upstream {
  return { url: new URL(`http://127.0.0.1:${port}`), host: "127.0.0.1", port, name: "stand-in" };
}

const REFUSAL =
  "This is Idem's stand-in upstream. It answers only POST /v1/chat/completions, with a JSON body that has messages.";

/** Asks in a way that costs nothing if the gateway leads to a real provider. */
export async function isStandIn(gateway: string): Promise<boolean> {
  const response = await fetch(gateway, { signal: AbortSignal.timeout(5000) }).catch(() => undefined);
  return (await response?.text())?.includes(REFUSAL) ?? false;
}

/** An upstream for trying Idem without a provider. Every reply says that it is one. */
export function createStandIn(): Server {
  let calls = 0;
  return createServer(async (request, response) => {
    const body = (await json(request).catch(() => undefined)) as ChatRequest | undefined;
    if (!/\/chat\/completions(?:\?|$)/.test(request.url ?? "") || !Array.isArray(body?.messages)) {
      response
        .writeHead(400, { "content-type": "application/json" })
        .end(JSON.stringify({ error: { message: REFUSAL, type: "invalid_request_error" } }));
      return;
    }
    const content = `This is reply number ${++calls} from Idem's stand-in, not from a model. Start Idem with --upstream URL for real answers.`;
    await sleep(THINKING_MS);
    const completion = {
      id: "chatcmpl-0",
      object: "chat.completion",
      model: body.model ?? "stand-in",
      choices: [{ index: 0, message: { role: "assistant", content }, finish_reason: "stop" }],
      usage: { prompt_tokens: 10, completion_tokens: 30, total_tokens: 40 },
    };
    const rendered = openAiChat.render(JSON.stringify({ whole: completion }), {
      streamed: body.stream === true,
      wants: body.stream_options?.include_usage === true ? ["usage"] : [],
      echoes: {},
    });
    const id = randomUUID().replaceAll("-", "");
    for (const offset of rendered?.idOffsets ?? []) rendered?.body.write(id, offset, rendered.idLength);
    response.writeHead(200, { "content-type": rendered?.contentType }).end(rendered?.body);
  });
}
