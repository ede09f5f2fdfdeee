import { isDeepStrictEqual } from "node:util";
import { type Fields, isBlank } from "./fields.ts";

/** How the pieces of one field make its whole. Undefined if they do not. */
export type Join = (sofar: unknown, piece: unknown) => unknown;

export const asText: Join = (sofar, piece) =>
  typeof sofar === "string" && typeof piece === "string" ? sofar + piece : undefined;

export const asList: Join = (sofar, piece) => {
  if (!Array.isArray(sofar) || !Array.isArray(piece)) return undefined;
  for (const item of piece) sofar.push(item);
  return sofar;
};

export const asLatest: Join = (_sofar, piece) => piece;
const asRepeated: Join = (sofar, piece) => (isDeepStrictEqual(sofar, piece) ? sofar : undefined);

/** Gathers the pieces of a stream into what a plain caller would have got. */
export class Joiner {
  /** False once a field has come in pieces that Idem does not know how to join. */
  isLossless = true;

  /** A field that `joins` does not name may only be repeated. */
  append(whole: Fields, pieces: Fields, joins: Readonly<Record<string, Join>>, otherwise: Join = asRepeated): Fields {
    for (const [name, piece] of Object.entries(pieces)) {
      const sofar = Object.hasOwn(whole, name) ? whole[name] : undefined;
      if (isBlank(piece) || isDeepStrictEqual(piece, {})) whole[name] = sofar ?? piece;
      else if (isBlank(sofar))
        whole[name] =
          (Array.isArray(piece) && Object.hasOwn(joins, name) && joins[name]?.([], piece)) || structuredClone(piece);
      else {
        const joined = ((Object.hasOwn(joins, name) && joins[name]) || otherwise)(sofar, piece);
        if (joined === undefined) this.isLossless = false;
        else whole[name] = joined;
      }
    }
    return whole;
  }

  /** For a field that is an object of pieces. */
  nested(joins: Readonly<Record<string, Join>>): Join {
    return (sofar, piece) =>
      typeof sofar === "object" && typeof piece === "object"
        ? this.append(sofar as Fields, piece as Fields, joins)
        : undefined;
  }
}
