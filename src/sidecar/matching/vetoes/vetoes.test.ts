import { expect, test } from "vitest";
import { echoesOf } from "./echoes.ts";
import { vetoesOf } from "./vetoes.ts";

const part = (text, language = "en") => [{ text, language }];
const vetoes = (stored, asked, answer = "") =>
  vetoesOf({ parts: part(stored), echoes: echoesOf(part(stored), answer) }, part(asked));

test.each([
  ["number", "Can I bring 2 bags?", "Can I bring three bags?"],
  ["number", "¿Hay descuento por doscientos euros?", "¿Hay descuento por doscientos cincuenta euros?"],
  ["number", "What does a 5 km ride cost?", "What does a 5 mile ride cost?"],
  ["number", "Is a fee of $20 normal?", "Is a fee of 20 € normal?"],
  ["number", "What is new in Python 3.1?", "What is new in Python 3.10?"],
  ["number", "Is it safe at 5 degrees?", "Is it safe at -5 degrees?"],
  ["number", "What is the fee?", "What is the fee after 30 days?"],
  ["number", "How do I reach 10.0.0.1?", "How do I reach 10.0.0.2?"],
  ["number", "Is it open at 8 am?", "Is it open at 8 pm?"],
  ["unit", "Do you open on Sunday?", "Do you open on Saturday?"],
  ["unit", "Is there a daily limit?", "Is there a monthly limit?"],
  ["negation", "How do I lock the door?", "How do I unlock the door?"],
  ["negation", "¿Cómo activo el modo avión?", "¿Cómo desactivo el modo avión?"],
  ["negation", "Which plans include roaming?", "Which plans don't include roaming?"],
  ["negation", "¿Puedo viajar con pasaporte?", "¿Puedo viajar sin pasaporte?"],
  ["quote", 'What does "big" mean?', 'What does "large" mean?'],
  ["quote", "What does `ls -a` do?", "What does `ls -A` do?"],
  ["identifier", "How do I learn C?", "How do I learn C++?"],
  ["identifier", "Is C# hard?", "Is C++ hard?"],
  ["identifier", "What does plan A cover?", "What does plan B cover?"],
  ["identifier", "What does max_size do?", "What does min_size do?"],
  ["identifier", "What is 6 + 3?", "What is 6 * 3?"],
  ["identifier", "Is 100 MB enough?", "Is 100 Mb enough?"],
  ["name", "Do you ship to Austria?", "Do you ship to Australia?"],
  ["swap", "Trains from Lyon to Turin?", "Trains from Turin to Lyon?"],
  ["swap", "¿Cómo paso de dólares a pesos?", "¿Cómo paso de pesos a dólares?"],
  ["swap", "Can a tenant sue a landlord?", "Can a landlord sue a tenant?"],
])("the %s veto parts %j from %j, both ways", (veto, a, b) => {
  expect(vetoes(a, b)).toContain(veto);
  expect(vetoes(b, a)).toContain(veto);
});

test.each([
  ["Can I bring 2 bags?", "May I take two bags?"],
  ["¿Y con 1.500 euros?", "¿Y con mil quinientos euros?"],
  ["Is 90 minutes enough?", "Is 1.5 hours enough?"],
  ["¿Cuánto cuesta 1 hora?", "¿Cuánto cuesta una hora?"],
  ["Can I cancel 48 hours before?", "Can I cancel two days before?"],
  ["Is it open at 8 pm?", "Is it open at 20:00?"],
  ["What does the 2nd one cost?", "What does the second one cost?"],
  ["Is roaming included?", "Is roaming included or not?"],
  ["Can I return unused items?", "Can I return items that are not used?"],
  ["Trains from Lyon to Turin?", "Trains to Turin from Lyon?"],
  ["How do tea and coffee differ?", "How do coffee and tea differ?"],
  ["Do you ship to the United States?", "Do you ship to the US?"],
  ["What's the plan's limit?", "What is the limit of the plan?"],
])("no veto parts %j from %j", (a, b) => {
  expect([vetoes(a, b), vetoes(b, a)]).toEqual([[], []]);
});

test("another language is vetoed", () => {
  expect(vetoesOf({ parts: part("Is it free?"), echoes: [] }, part("¿Es gratis?", "es"))).toEqual(["language"]);
});

test.each([
  ["I'm Marta, how do I export?", "Sure Marta, open the menu.", true],
  ["my name is marta. how do i export?", "Open the menu, Marta.", true],
  ["Marta here. How do I export?", "Hi Marta! Open the menu.", true],
  ["How do I export ticket AB12?", "Open AB12 first.", true],
  ["I'm Marta, how do I export?", "Open the menu.", false],
  ["How do I export the data?", "Go to Settings > Export Data.", false],
])("the answer to %j, %j, is only for its asker: %s", (stored, answer, isEchoed) => {
  expect(vetoes(stored, "How can I export?", answer).includes("echo")).toBe(isEchoed);
  expect(vetoes(stored, stored.toLowerCase(), answer)).not.toContain("echo");
});
