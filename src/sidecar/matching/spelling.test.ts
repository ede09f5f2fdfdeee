import { expect, test } from "vitest";
import { isRespelling } from "./spelling.ts";

test.each([
  ["¿Cuánto cuesta el envío?", "Hola, cuanto cuesta el envio? gracias", true],
  ["How do I export it?", "HOW DO I  EXPORT IT please", true],
  ["¿Quién pagó el envío?", "¿Quién pago el envío?", false],
  ["¿Cuántos años dura?", "cuantos anos dura", false],
  ["hello world in C", "world in C", false],
  ["How do I say thanks", "How do I say", false],
  ["What is 5!", "What is 5", false],
  ["Hello!", "Good morning!", false],
])("%j and %j need no verifier: %s", (a, b, expected) => {
  expect([isRespelling(a, b), isRespelling(b, a)]).toEqual([expected, expected]);
});
