import { randomUUID } from "node:crypto";
import type { Claim, Leases } from "../store.ts";
import type { Client } from "./connection.ts";
import { entryKey, leaseKey } from "./layout.ts";
import { Script } from "./script.ts";

/** Three heartbeats. It is how long followers wait for a leader whose gateway has died. */
const LEASE_MS = 1300;
const ALONE = "alone";
/** No lease has this token, so its follower asks again at once and finds the entry. */
const JUST_STORED = "stored";

const CLAIM = new Script<string | null>(
  "frees",
  `local stored = redis.call('HGET', ARGV[1], 'id')
if stored and stored ~= ARGV[2] and redis.call('HEXISTS', ARGV[1], 'meta') == 1 then return '${JUST_STORED}' end
local holder = redis.call('GET', KEYS[1])
if holder or ARGV[3] == '' then return holder end
redis.call('SET', KEYS[1], ARGV[3], 'PX', ${LEASE_MS})
return ARGV[3]`,
);

const RENEW = new Script<null>(
  "frees",
  `if redis.call('GET', KEYS[1]) == ARGV[1] then redis.call('PEXPIRE', KEYS[1], ${LEASE_MS}) end`,
);

const RELEASE = new Script<null>(
  "frees",
  `local holder = redis.call('GET', KEYS[1])
if holder and holder ~= ARGV[1] and holder ~= '${ALONE}' then return end
if ARGV[2] == '0' then redis.call('DEL', KEYS[1]) else redis.call('SET', KEYS[1], '${ALONE}', 'PX', ARGV[2]) end`,
);

export class RedisLeases implements Leases {
  constructor(private readonly client: Client) {}

  async claim(key: string, seenId: string, mayLead: boolean): Promise<Claim> {
    const own = mayLead ? randomUUID() : "";
    const token = await CLAIM.run(this.client, leaseKey(key), entryKey(key), seenId, own);
    if (token === null || token === ALONE) return { role: "alone" };
    return { role: token === own ? "leader" : "follower", token };
  }

  async holder(key: string): Promise<string | undefined> {
    return (await this.client.get(leaseKey(key))) ?? undefined;
  }

  async renew(key: string, token: string): Promise<void> {
    await RENEW.run(this.client, leaseKey(key), token);
  }

  async release(key: string, token: string, aloneMs: number): Promise<void> {
    await RELEASE.run(this.client, leaseKey(key), token, aloneMs);
  }
}
