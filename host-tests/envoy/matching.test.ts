import { describe, expect, inject, test } from "vitest";
import { caller, useGateway } from "../support/client.ts";
import { answer, completionOf, sendJson } from "../support/provider.ts";

const rig = useGateway();
const NO_STORE = { headers: { "cache-control": "no-store" } };
const talk = (...texts) => texts.map((content, i) => ({ role: i % 2 ? "assistant" : "user", content }));

/** Stores `stored` in a new scope, and returns the status of each later question. */
async function statusesAfter(stored, later, gateway = rig.gateway) {
  const ask = caller(gateway);
  expect((await ask(stored)).status).toBe("Miss");
  const statuses = [];
  for (const question of later) statuses.push((await ask(question, NO_STORE)).status);
  return statuses;
}

describe("near misses", () => {
  test.each([
    ["How do I lock my card?", "How do I unlock my card?", "How can I lock my card?"],
    ["What is the timeout for gateway A?", "What is the timeout for gateway B?", "What timeout does gateway A have?"],
    [
      "¿Puedo devolver unos auriculares sin abrir?",
      "¿Puedo devolver unos auriculares abiertos?",
      "¿Se pueden devolver unos auriculares sin abrir?",
    ],
    ["Can I bring 2 bags on board?", "Can I bring three bags on board?", "Can I bring two bags on board?"],
    ["How do I convert euros to pounds?", "How do I convert pounds to euros?", "How can I convert euros into pounds?"],
    ["How do I sort a list in C++?", "How do I sort a list in C?", "How can I sort a list in C++?"],
    ["How much does express shipping cost?", "¿Cuánto cuesta el envío exprés?", "What does express shipping cost?"],
  ])("after %s, %s misses and %s hits", async (stored, nearMiss, paraphrase) => {
    expect(await statusesAfter(stored, [nearMiss, paraphrase])).toEqual(["Miss", "Hit"]);
  });

  test.each([
    ["How do I reset my password?", "What is the password reset process?"],
    ["¿Puedo devolver estos auriculares?", "¿Se aceptan devoluciones de estos auriculares?"],
  ])("after %s, %s hits", async (stored, paraphrase) => {
    expect(await statusesAfter(stored, [paraphrase])).toEqual(["Hit"]);
  });

  test.each(["Hola, soy Ana, ¿cómo cambio la contraseña?", "hola soy ana, como cambio la contraseña"])(
    "an answer that greets the asker of %j is for nobody else",
    async (stored) => {
      rig.provider.script.push((response, call) => answer(response, call, "Hola Ana, entra en Ajustes."));
      expect(await statusesAfter(stored, ["¿Cómo cambio la contraseña?", stored])).toEqual(["Miss", "Hit"]);
    },
  );

  test("the paraphrase finds its entry among its near misses", async () => {
    const ask = caller(rig.gateway);
    const { content } = await ask("How do I export a report as PDF?");
    for (const other of [
      "How do I import a report as PDF?",
      "How do I export a report as CSV?",
      "How do I delete a PDF report?",
    ])
      expect((await ask(other)).status).toBe("Miss");
    expect((await ask("How can I export a report to PDF?")).content).toBe(content);
  });

  test.each([
    ["北京的人口是多少？", "如何煮米饭？"],
    ["ราคาเท่าไหร่", "ห้องน้ำอยู่ที่ไหน"],
    ["🍕🍕", "🚗🚗"],
    ["Comment changer mon mot de passe ?", "Comment puis-je changer mon mot de passe ?"],
  ])("%s is not matched by meaning, but repeats hit", async (stored, other) => {
    expect(await statusesAfter(stored, [other, stored])).toEqual(["Miss", "Hit"]);
  });
});

describe("long messages", () => {
  const preamble = "The depot opens at dawn and the vans leave in order of their routes. ".repeat(75);
  const rag = (passage, question) =>
    `Answer using only the passages below.\n\nPassages:\n- ${passage}\n- Shipping costs 4 euros.\n\nQuestion: ${question}\nAnswer:`;

  test("share a preamble but not an answer", async () => {
    const later = [
      "In what order do the vans leave?",
      "When does the depot open?",
      "At what time does the depot open?",
    ].map((question) => preamble + question);
    expect(await statusesAfter(later[1], later)).toEqual(["Miss", "Hit", "Hit"]);
  });

  test("hit over the same passages only", async () => {
    const [refunds, changed] = ["Refunds are paid within a month.", "Refunds are never paid."];
    const later = [
      rag(refunds, "shipping cost?"),
      rag(changed, "refund period?"),
      rag(refunds, "What is the refund period?"),
    ];
    expect(await statusesAfter(rag(refunds, "refund period?"), later)).toEqual(["Miss", "Miss", "Hit"]);
  });

  test("are never judged on their beginning alone", async () => {
    const rambling = (end) => `I would like to know ${"whether it is really and truly ".repeat(14)}${end}`;
    expect(await statusesAfter(rambling("allowed"), [rambling("permitted"), rambling("allowed")])).toEqual([
      "Miss",
      "Hit",
    ]);
  });
});

describe("tasks on the wording", () => {
  test.each([
    ["Translate to French: I am happy", "Translate to French: I'm glad"],
    ["Corrige esta frase: ayer fui a el cine", "Corrige esta frase: ayer fui al cine"],
    ["How many letters are in the word sofa?", "How many letters are in the word couch?"],
    [
      "Translate the following into German.\nWhere is the station?",
      "Translate the following into German.\nWhere can I find the station?",
    ],
    ['What does "begin" rhyme with?', 'What does "start" rhyme with?'],
  ])("%j does not answer %j", async (stored, other) => {
    expect(await statusesAfter(stored, [other, stored])).toEqual(["Miss", "Hit"]);
  });

  test("may be asked in other words, over the same payload", async () => {
    expect(
      await statusesAfter("Translate this to French: the cat sleeps", [
        "Translate this into French: the cat sleeps",
        "Translate this to Italian: the cat sleeps",
      ]),
    ).toEqual(["Hit", "Miss"]);
  });

  test("may be set by the system prompt", async () => {
    const under = (content) => [
      { role: "system", content: "Translate the user's text into French." },
      { role: "user", content },
    ];
    expect(
      await statusesAfter(under("Where is the station?"), [
        under("Where's the station?"),
        under("Where is the station?"),
      ]),
    ).toEqual(["Miss", "Hit"]);
  });
});

describe("admission", () => {
  const KEPT_OUT = [
    ["Cancela mi pedido", "actions"],
    ["Please close my savings account", "actions"],
    ["¿Cuál es mi fecha de renovación?", "personal"],
    ["Where is my order?", "personal"],
    ["What happened today?", "timely"],
    ["¿Qué tiempo hace hoy en Bogotá?", "timely"],
    ["How do I add ana@example.com to a team?", "pii"],
  ];

  test.each(KEPT_OUT)("keeps %s out as %s", async (question, reason) => {
    const ask = caller(rig.gateway);
    for (const _ of [1, 2])
      expect(await ask(question)).toMatchObject({
        status: "Bypass",
        reason,
        content: rig.provider.calls.at(-1).answer,
      });
  });

  test.each(["¿Cómo cancelo un pedido?", "How do I track my order?", "¿Cómo descargo mi última factura?"])(
    "lets %s in",
    async (question) => {
      expect(await statusesAfter(question, [question])).toEqual(["Hit"]);
    },
  );

  test("works without the models, and is lifted by allow", async () => {
    const [exact, lax] = [
      await rig.another({ mode: "exact" }),
      await rig.another({ allow: ["actions", "personal", "timely", "pii"] }),
    ];
    for (const [question] of KEPT_OUT) {
      expect((await caller(exact)(question)).status).toBe("Bypass");
      expect(await statusesAfter(question, [question], lax)).toEqual(["Hit"]);
    }
  });

  test("keeps out a confirmation, and a follow-up to a personal question", async () => {
    const ask = caller(rig.gateway);
    expect((await ask(talk("How do I close an account?", "Shall I close it now?", "Yes, please"))).reason).toBe(
      "actions",
    );
    expect(
      (await ask(talk("What is the balance of my account?", "It is 20 euros.", "And the other one?"))).reason,
    ).toBe("personal");
  });

  test("sends both turns of an agent upstream", async () => {
    const ask = caller(rig.gateway);
    const message = {
      content: null,
      tool_calls: [{ id: "c", type: "function", function: { name: "f", arguments: "{}" } }],
    };
    rig.provider.script.push((response) => sendJson(response, completionOf(null, { finish: "tool_calls", message })));
    await ask("What is the boiling point of water?");
    const withResult = [
      ...talk("What is the boiling point of water?"),
      { role: "assistant", ...message },
      { role: "tool", tool_call_id: "c", content: "100" },
    ];
    for (const _ of [1, 2]) expect(await ask(withResult)).toMatchObject({ status: "Bypass", reason: "tool_results" });
    expect((await ask("What is the boiling point of water?")).status).toBe("Miss");
  });
});

test("message_countback compares each message by meaning, and the ones before them exactly", async () => {
  const gateway = await rig.another({ message_countback: 3 });
  const of = (first, second) => talk("Hello there", "Hello.", first, "There is a form for that.", second);
  const stored = of("How do I return a jacket?", "How long does the refund take?");
  const later = [
    of("How can I return a jacket?", "How long will the refund take?"),
    of("How do I wash a jacket?", "How long does the refund take?"),
    of("How do I return a jacket?", "How much is the refund?"),
    stored.with(0, { role: "user", content: "Hi there" }),
  ];
  expect(await statusesAfter(stored, later, gateway)).toEqual(["Hit", "Miss", "Miss", "Miss"]);
});

test("history standalone serves a first-turn answer later, but never to a question that leans on the history", async () => {
  const gateway = await rig.another({ history: "standalone" });
  const later = (question) => talk("Which plans do you offer?", "Basic and Plus.", question);
  expect(
    await statusesAfter(
      "What is the capital of Australia?",
      [later("What is the capital of Australia?"), later("Which city is the capital of Australia?")],
      gateway,
    ),
  ).toEqual(["Hit", "Hit"]);
  for (const dependent of ["the second one", "How much does it cost?", "¿Y para niños?"])
    expect(await statusesAfter(dependent, [later(dependent)], gateway)).toEqual(["Miss"]);
  const ask = caller(gateway);
  await ask("¿Y el mío?");
  expect((await ask(later("¿Y el mío?"))).status).not.toBe("Hit");
  await ask(later("What is the capital of Canada?"));
  expect((await ask("What is the capital of Canada?")).status).toBe("Miss");
});

describe("an accepted wording", () => {
  const [STORED, PARAPHRASE] = [
    "How long does standard shipping take?",
    "What is the delivery time for standard shipping?",
  ];

  test("becomes an alias that needs no model, and dies with its entry", async () => {
    const ask = caller(rig.gateway);
    const { key } = await ask(STORED);
    const judged = await ask(PARAPHRASE);
    const aliased = await ask(PARAPHRASE, { fields: { stream: true } });
    expect([aliased.match, aliased.headers["x-cache-similarity"]]).toEqual([
      "semantic",
      judged.headers["x-cache-similarity"],
    ]);
    const embedded = () =>
      rig.gateway.stdout
        .split("\n")
        .filter((line) => line.includes(key))
        .map((line) => JSON.parse(line).ai.proxy.cache.embeddings_latency !== null);
    await expect.poll(() => embedded().sort()).toEqual([false, true, true]);
    expect((await ask(PARAPHRASE, { headers: { "x-cache-match": "exact", "cache-control": "no-store" } })).status).toBe(
      "Miss",
    );
    await fetch(`${inject("sidecar").admin}/ai-semantic-cache/${key}`, { method: "DELETE" });
    expect((await ask(PARAPHRASE)).status).toBe("Miss");
  });

  test("hits only at or above the threshold", async () => {
    const ask = caller(rig.gateway);
    await ask(STORED);
    const similarity = Number((await ask(PARAPHRASE)).headers["x-cache-similarity"]);
    const [under, over] = [
      await rig.another({ threshold: similarity - 0.005 }),
      await rig.another({ vectordb: { threshold: 1 - similarity - 0.005 } }),
    ];
    expect((await ask(PARAPHRASE, { via: over, ...NO_STORE })).status).toBe("Miss");
    expect((await ask(PARAPHRASE, { via: under, ...NO_STORE })).status).toBe("Hit");
  });
});
