import fc from "fast-check";
import { expect } from "vitest";
import { FilterHost } from "../../src/filter-host/filter-host.ts";
import { openAiChat } from "../../src/sidecar/formats/openai-chat/openai-chat.ts";
import { chat, filter, hit, lookupOf, send, take } from "./filter.ts";
import { eventsOf } from "./provider.ts";

// Seeded properties, run briefly by `npm test` and at length by `npm run test:long`.

const UTF8 = new TextDecoder("utf-8", { fatal: true, ignoreBOM: true });
const anyUnit = fc.oneof(
  fc.constantFrom(...'ab"\\/\n\u0000é€'),
  fc.integer({ min: 0, max: 0xffff }).map((unit) => String.fromCharCode(unit)),
  fc.constantFrom("😀", "\ud83d", "\ude00"),
);
const anyText = fc.string({ unit: anyUnit, maxLength: 40 });
const anyValue = fc.jsonValue({ stringUnit: anyUnit, maxDepth: 4 });
/** So few possible values that equal and nearly equal pairs are common. */
const { tiny } = fc.letrec((tie) => ({
  tiny: fc.oneof(
    { maxDepth: 2 },
    fc.constantFrom(null, true, 0, 1, 10, 0.1, "", "1", "a", "\ud800", "\ufffd"),
    fc.array(tie("tiny"), { maxLength: 2 }),
    fc.dictionary(fc.constantFrom("", "a", "b"), tie("tiny"), { maxKeys: 2 }),
  ),
}));
const PIECES = [...'{}[]",:\\-+.eE0 \n\tu', "true", "null", "\\u00", "\\ud83d", "1e9", "00", "\ufeff"].map((piece) =>
  Buffer.from(piece),
);
const anyEdit = fc.tuple(fc.nat(), fc.nat(3), fc.oneof(fc.constantFrom(...PIECES), fc.uint8Array({ maxLength: 4 })));
const edited = (text) =>
  fc
    .tuple(text, fc.array(anyEdit, { maxLength: 3 }))
    .map(([original, edits]) => edits.reduce(edit, Buffer.from(original)));

function edit(bytes, [place, removed, inserted]) {
  const at = place % (bytes.length + 1);
  return Buffer.concat([bytes.subarray(0, at), inserted, bytes.subarray(at + removed)]);
}

/** Under `schema`, where keys may repeat, so that only the grammar decides. */
function carrying(json, key = "extra") {
  return Buffer.concat([
    Buffer.from(`${JSON.stringify(chat()).slice(0, -1)},"${key}":`),
    Buffer.from(json),
    Buffer.from("}"),
  ]);
}

function parses(bytes) {
  try {
    JSON.parse(UTF8.decode(bytes));
    return true;
  } catch {
    return false;
  }
}

/** The same value with its keys reversed, every character escaped, numbers as exponents, and spaces. */
function respell(value) {
  if (typeof value === "string")
    return `"${value.replace(/[\s\S]/g, (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, "0")}`)}"`;
  if (typeof value === "number") return value.toExponential().toUpperCase();
  if (Array.isArray(value)) return `[ ${value.map(respell).join(" ,\n")}\t]`;
  if (value === null || typeof value !== "object") return String(value);
  return `{\r${Object.entries(value)
    .reverse()
    .map(([key, inner]) => `${respell(key)} : ${respell(inner)}`)
    .join(",")} }`;
}

function sorted(value) {
  if (Array.isArray(value)) return value.map(sorted);
  return value && typeof value === "object"
    ? Object.fromEntries(
        Object.entries(value)
          .sort(([a], [b]) => (a < b ? -1 : 1))
          .map(([key, inner]) => [key, sorted(inner)]),
      )
    : value;
}

const host = filter();
const SETTINGS = {
  cache_ttl: 5,
  threshold: 0.8,
  vary_by: { t: ["a", "b"] },
  allow: ["pii"],
  ignore_headers: ["x"],
  vectordb: {},
  mode: "exact",
};

const read = (body) => openAiChat.read(body, { streamed: true, wants: [] });

export const PROPERTIES = {
  "the scanner accepts exactly what JSON.parse does, and forwards every byte": fc.property(
    edited(anyValue.map((value) => JSON.stringify(value))),
    (json) => {
      const body = carrying(json, "schema");
      // The one stated difference: an exponent of more than eight digits is refused.
      fc.pre(!/[eE][+-]?\d{9}/.test(body.toString("latin1")));
      const stream = send(host, body);
      const callout = take(host, "lookup");
      callout?.answer(503);
      stream.close();
      expect(callout !== undefined).toBe(parses(body));
      expect(stream.forwarded.equals(body)).toBe(true);
    },
  ),

  "a question reaches the sidecar as JSON.parse reads it": fc.property(anyText, fc.boolean(), (text, isEscaped) => {
    expect(lookupOf(host, isEscaped ? respell(chat(text)) : chat(text)).question[0].text).toBe(text);
  }),

  "spelling and key order never split a scope": fc.property(anyValue, (value) => {
    const { scope } = lookupOf(host, carrying(JSON.stringify(value)));
    expect(scope).toMatch(/^[0-9a-f]{64}$/);
    expect(lookupOf(host, carrying(respell(JSON.parse(JSON.stringify(value))))).scope).toBe(scope);
  }),

  "two requests share a scope only if JSON.parse cannot tell them apart": fc.property(tiny, tiny, (a, b) => {
    const [x, y] = [a, b].map((value) => lookupOf(host, carrying(JSON.stringify(value))).scope);
    expect(x === y).toBe(JSON.stringify(sorted(a)) === JSON.stringify(sorted(b)));
  }),

  "the configuration reader accepts or explains": fc.property(
    fc.oneof(
      edited(fc.constant(JSON.stringify(SETTINGS))),
      fc
        .dictionary(fc.constantFrom(...Object.keys(SETTINGS)), anyValue)
        .map((config) => Buffer.from(JSON.stringify(config))),
    ),
    (json) => {
      const { configError } = new FilterHost(json);
      if (configError === undefined) expect(parses(json)).toBe(true);
      else expect(configError).toMatch(/^(the configuration|unknown key|give |")/);
    },
  ),

  "whatever the sidecar answers, the request is served or goes on": fc.property(
    edited(fc.constant(hit())),
    fc.uuid(),
    (frame, question) => {
      const stream = send(host, chat(question));
      take(host, "lookup").answer(200, frame);
      expect(
        stream.localReply ? Object.values(stream.localReply.headers).join("") : stream.forwarded.toString(),
      ).toMatch(stream.localReply ? /^[ -~]+$/ : question);
      stream.close();
    },
  ),

  "a stream is stored whole or not at all": fc.property(
    fc.array(anyText, { minLength: 1, maxLength: 5 }),
    fc.constantFrom("\n", "\r\n", "\r"),
    fc.nat(),
    (pieces, newline, place) => {
      const text = `.${pieces.join("")}`;
      const stream = eventsOf([".", ...pieces], { newline }).join("");
      expect(JSON.parse(read(stream).result.reply).whole.choices[0].message.content).toBe(text);
      expect(read(stream.slice(0, place % stream.lastIndexOf("]"))).result).toBeTypeOf("string");
    },
  ),

  "a damaged stream is refused or can be replayed": fc.property(
    edited(fc.constant(eventsOf(["Hola ", "mundo"], { usage: true }).join(""))),
    (bytes) => {
      const { result } = read(bytes.toString());
      if (typeof result === "string") return;
      expect(read(openAiChat.render(result.reply, { streamed: true, wants: [] }).body.toString()).result.text).toBe(
        result.text,
      );
    },
  ),
};
