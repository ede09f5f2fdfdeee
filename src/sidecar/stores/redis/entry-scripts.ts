import { CLOCK, Script } from "./script.ts";

// A vector set's members have no TTL. So beside each set lies a sorted set of their expiries, which
// every search and write prunes, and both expire with their last entry.

const SHARED = `${CLOCK}
local shard = string.match(KEYS[1], '^(.*}:)')
local function entryKey(key) return shard .. 'e:' .. key end
local function expiriesOf(vectors) return vectors .. ':expiries' end

local function unindex(vectors, key)
  redis.call('VREM', vectors, key)
  redis.call('ZREM', expiriesOf(vectors), key)
end

local function prune(vectors, most)
  for _, key in ipairs(redis.call('ZRANGEBYSCORE', expiriesOf(vectors), 0, whole(now - 1), 'LIMIT', 0, most)) do
    unindex(vectors, key)
  end
end

local function expire(key, vectors, at)
  redis.call('PEXPIREAT', entryKey(key), whole(at))
  if not vectors then return end
  redis.call('ZADD', expiriesOf(vectors), whole(at), key)
  for _, name in ipairs({vectors, expiriesOf(vectors)}) do
    if redis.call('PEXPIRETIME', name) < at then redis.call('PEXPIREAT', name, whole(at)) end
  end
end

local function remove(key)
  local vectors = redis.call('HGET', entryKey(key), 'vectors')
  if vectors then unindex(vectors, key) end
  for _, field in ipairs(redis.call('HKEYS', entryKey(key))) do
    local alias = string.match(field, '^alias:(.*)')
    if alias and redis.call('HGET', entryKey(alias), 'target') == key then redis.call('DEL', entryKey(alias)) end
  end
  redis.call('DEL', entryKey(key))
end
`;

const MOST_ALIASES = 1000;

export type FoundRow = [key: string, meta: string, reply: string, ageMs: number, ttlMs: number, alias: string | null];

/** Arguments: the key. */
export const FIND = new Script<FoundRow | null>(
  "reads",
  `${SHARED}
local key = ARGV[1]
local entry = redis.call('HMGET', KEYS[1], 'id', 'meta', 'reply', 'storedAt', 'target', 'alias')
local id, alias = entry[1], entry[6]
if alias then
  key = entry[5]
  entry = redis.call('HMGET', entryKey(key), 'id', 'meta', 'reply', 'storedAt')
end
if not entry[2] or entry[1] ~= id then return false end
return {key, entry[2], entry[3], now - entry[4], redis.call('PTTL', entryKey(key)), alias}`,
);

export type CandidateRow = [key: string, meta: string, score: string, ageMs: number];

/** Arguments: the vector, the least score, the count. */
export const NEAREST = new Script<CandidateRow[]>(
  "frees",
  `${SHARED}
prune(KEYS[1], 16)
if redis.call('EXISTS', KEYS[1]) == 0 then return {} end
local count = tonumber(ARGV[3])
local near = redis.call('VSIM', KEYS[1], 'FP32', ARGV[1], 'WITHSCORES', 'COUNT', count * 4)
local rows = {}
for i = 1, #near, 2 do
  if #rows == count or tonumber(near[i + 1]) < tonumber(ARGV[2]) then break end
  local entry = redis.call('HMGET', entryKey(near[i]), 'meta', 'storedAt', 'vectors')
  if entry[3] == KEYS[1] then
    rows[#rows + 1] = {near[i], entry[1], near[i + 1], now - entry[2]}
  else
    -- It expired a moment ago, or was evicted.
    unindex(KEYS[1], near[i])
  end
end
return rows`,
);

/** Arguments: key, id, meta, reply, TTL, life, time of the lookup, and the vector set and vector if any. Returns the expiry, or 0. */
export const PUT = new Script<number>(
  "grows",
  `${SHARED}
local key, vectors = ARGV[1], ARGV[8]
if tonumber(redis.call('HGET', KEYS[1], 'lookedUpAt') or 0) > tonumber(ARGV[7]) then return 0 end
remove(key)
if vectors then
  prune(vectors, 16)
  redis.call('VADD', vectors, 'FP32', ARGV[9], key)
  redis.call('HSET', KEYS[1], 'vectors', vectors)
end
redis.call('HSET', KEYS[1], 'id', ARGV[2], 'meta', ARGV[3], 'reply', ARGV[4], 'storedAt', whole(now), 'lifeMs', ARGV[6], 'lookedUpAt', ARGV[7])
expire(key, vectors, now + ARGV[5])
return now + ARGV[5]`,
);

/** Arguments: the alias's key, the entry's key and id, the alias. An entry under that key stays. */
export const ADD_ALIAS = new Script<null>(
  "grows",
  `${SHARED}
local entry = entryKey(ARGV[2])
if redis.call('HGET', entry, 'id') ~= ARGV[3] or redis.call('HEXISTS', KEYS[1], 'meta') == 1 or redis.call('HLEN', entry) > ${MOST_ALIASES} then return end
redis.call('HSET', entry, 'alias:' .. ARGV[1], '')
redis.call('HSET', KEYS[1], 'target', ARGV[2], 'id', ARGV[3], 'alias', ARGV[4])
redis.call('PEXPIREAT', KEYS[1], whole(redis.call('PEXPIRETIME', entry)))`,
);

/** Arguments: key, id, the key that it was found by, TTL, life. Returns the time left. */
export const RENEW = new Script<number>(
  "frees",
  `${SHARED}
local entry = redis.call('HMGET', KEYS[1], 'id', 'storedAt', 'lifeMs', 'vectors')
if entry[1] ~= ARGV[2] then return 0 end
local last = entry[2] + math.min(tonumber(entry[3]), tonumber(ARGV[5]))
local at = math.max(redis.call('PEXPIRETIME', KEYS[1]), math.min(now + ARGV[4], last))
expire(ARGV[1], entry[4], at)
if redis.call('HGET', entryKey(ARGV[3]), 'id') == ARGV[2] then redis.call('PEXPIREAT', entryKey(ARGV[3]), whole(at)) end
return at - now`,
);

/** Arguments: key, id. */
export const REMOVE = new Script<null>(
  "frees",
  `${SHARED}
if redis.call('HGET', KEYS[1], 'id') == ARGV[2] then remove(ARGV[1]) end`,
);

/** Returns when the vector set's next member expires, if it has one. */
export const PRUNE = new Script<string | null>(
  "frees",
  `${SHARED}
prune(KEYS[1], 64)
return redis.call('ZRANGE', expiriesOf(KEYS[1]), 0, 0, 'WITHSCORES')[2]`,
);

/** Arguments: the index of due vector sets is the key; a vector set and its next expiry. */
export const SCHEDULE = new Script<number>("frees", "return redis.call('ZADD', KEYS[1], 'LT', ARGV[2], ARGV[1])");

/** Takes the vector sets that have expired members off the schedule. */
export const TAKE_DUE = new Script<string[]>(
  "frees",
  `${CLOCK}
local due = redis.call('ZRANGEBYSCORE', KEYS[1], 0, whole(now - 1), 'LIMIT', 0, 256)
if #due > 0 then redis.call('ZREM', KEYS[1], unpack(due)) end
return due`,
);
