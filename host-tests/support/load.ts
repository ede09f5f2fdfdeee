import { Agent } from "node:http";
import { bodyOf, post } from "./client.ts";
import { answer } from "./provider.ts";

/** A provider handler whose answer proves which request it got, and that it got it unaltered. */
export function echo(response, call) {
  answer(response, call, `Echo of ${call.json?.messages[0].content}`);
}

/** Steady traffic, half repeats and half new questions, streamed and not, until it is stopped or has sent `most`. */
export function startLoad(gateway, { connections = 4, most = 2_000_000, pauseMs = 0 } = {}) {
  const agent = new Agent({ keepAlive: true });
  const load = { sent: 0, faults: [], statuses: {}, slowestMs: 0, lastHitAt: 0, isStopped: false };
  const run = Math.random().toString(36).replace(/[\d.]/g, "");
  async function one(n) {
    const question = `What is word ${n % 2 ? n % 50 : `${run}${n}`} of the list?`;
    const sentAt = performance.now();
    const reply = await post(gateway.url, bodyOf(question, { stream: n % 3 === 0 }), { agent }).catch((error) => ({
      code: error.message,
    }));
    load.slowestMs = Math.max(load.slowestMs, performance.now() - sentAt);
    if (reply.code !== 200 || reply.content !== `Echo of ${question}`)
      load.faults.push([question, reply.code, reply.text]);
    if (reply.status === "Hit") load.lastHitAt = sentAt;
    const name = [reply.status, reply.reason].filter(Boolean).join(" ");
    load.statuses[name] = (load.statuses[name] ?? 0) + 1;
  }
  const workers = Array.from({ length: connections }, async () => {
    while (!load.isStopped && load.sent < most) {
      await one(load.sent++);
      if (pauseMs) await new Promise((resolve) => setTimeout(resolve, pauseMs));
    }
  });
  return Object.assign(load, {
    async stop() {
      load.isStopped = true;
      await Promise.all(workers);
      agent.destroy();
      return load;
    },
  });
}
