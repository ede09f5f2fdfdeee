import { wordsOf } from "../models/tokens.ts";
import { fold } from "./vetoes/text.ts";

// Without punctuation beside it, a greeting may be the subject: "hello world in C".
const GREETING =
  /^[¡\s]*(?:hi|hello|hey|hola|buenas|buenos d[ií]as|buenas (?:tardes|noches)|good (?:morning|afternoon|evening))(?: there)?[,!.]+\s*/i;
const THANKS =
  /(?:(?<=[?,.!])\s*(?:thanks|thank you|thx|(?:muchas )?gracias)|,? (?:please|pls|por favor|porfa))[\s?.!]*$/i;

/** The same words, but for case, a greeting, the marks at either end, or accents that one writer never types. */
export function isRespelling(a: string, b: string): boolean {
  const [x = "", y = ""] = [a, b].map((text) =>
    wordsOf(
      text
        .replace(GREETING, "")
        .replace(THANKS, "")
        .replace(/^[¿¡]+|[\s?.]+$/g, ""),
    ).join(" "),
  );
  return x !== "" && (x === y || fold(x) === y || x === fold(y));
}
