import { wordsOf } from "../models/tokens.ts";
import { fold } from "./vetoes/text.ts";

// Without punctuation beside it, a greeting may be the subject: "hello world in C".
const GREETING =
  /^[¡\s]*(?:hi|hello|hey|hola|buenas|buenos d[ií]as|buenas (?:tardes|noches)|good (?:morning|afternoon|evening))(?: there)?[,!.]+\s*/i;
const THANKS =
  /(?:(?<=[?,.!])\s*(?:thanks|thank you|thx|(?:muchas )?gracias)|,? (?:please|pls|por favor|porfa))[\s?.!]*$/i;

/** In lower case, without a greeting or the marks at either end. */
export function bareWording(text: string): string {
  return wordsOf(
    text
      .replace(GREETING, "")
      .replace(THANKS, "")
      .replace(/^[¿¡]+|[\s?.]+$/g, ""),
  ).join(" ");
}

/** The same bare wording, but for accents that one writer never types. */
export function isRespelling(a: string, b: string): boolean {
  const [x, y] = [bareWording(a), bareWording(b)];
  return x !== "" && (x === y || fold(x) === y || x === fold(y));
}
