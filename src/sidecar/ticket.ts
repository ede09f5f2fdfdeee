import type { Lookup } from "./callouts/protocol.ts";
import type { Delivery } from "./formats/format.ts";
import type { FormatName } from "./formats/formats.ts";
import type { Comparable, Question } from "./matching/assess.ts";
import { indexOf } from "./matching/search.ts";
import type { Part } from "./matching/wording.ts";
import type { Draft } from "./review/sampler.ts";
import type { Labels, Position } from "./stores/purges.ts";

/** Where an entry goes in the vector index. */
export interface Place {
  readonly index: string;
  readonly parts: readonly Part[];
  /** Float32 values, in base64. */
  readonly vector: string;
}

/** All that any sidecar needs to store the reply to a miss. The filter carries it and never reads it. */
export interface Ticket {
  readonly key: string;
  readonly format: FormatName;
  readonly delivery: Delivery;
  readonly labels: Labels;
  readonly allow: readonly string[];
  readonly position: Position;
  readonly lookedUpAt: number;
  /** The lease that this request holds, or "". */
  readonly token: string;
  readonly place?: Place;
  /** A pair to keep for review, beside the reply. */
  readonly draft?: Draft;
  /** Shadow mode would have served a hit, so the reply is only compared with it. */
  readonly isComparison?: boolean;
  /** The entry that a refresh matched. */
  readonly replaces?: { readonly key: string; readonly id: string };
  /** The question, if the lookup was shed before admission had seen it. */
  readonly unassessed?: Question & Pick<Lookup, "scope">;
}

export function placeOf(scope: string, comparable: Comparable | undefined): Place | undefined {
  return (
    comparable && {
      index: indexOf(scope, comparable),
      parts: comparable.parts,
      vector: Buffer.from(comparable.vector.slice().buffer).toString("base64"),
    }
  );
}

export function vectorOf(place: Place): Float32Array {
  return new Float32Array(new Uint8Array(Buffer.from(place.vector, "base64")).buffer);
}
