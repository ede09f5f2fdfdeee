/** How a caller wants its reply. */
export interface Delivery {
  readonly streamed: boolean;
  /** A streaming caller asked for the token counts. */
  readonly usage: boolean;
}

/** Why a reply has no proof that it finished well. */
export type Fault =
  "upstream_error" | "malformed" | "unfinished" | "cut_off" | "refused" | "empty" | "tool_calls" | "unreplayable";

export interface Finished {
  /** What is stored. One form serves streamed and plain callers. */
  readonly reply: string;
  /** Everything that the model said, for admission and the vetoes. */
  readonly text: string;
  readonly usedTools: boolean;
}

export interface ReadReply {
  readonly result: Finished | Fault;
  /** What the upstream says that it spent, however the reply ended. */
  readonly tokens: number;
}

export interface Rendered {
  readonly body: Buffer;
  readonly contentType: string;
  /** Where the filter writes a fresh id of `idLength` bytes. */
  readonly idOffsets: number[];
  readonly idLength: number;
}

/** One provider's API, as far as the sidecar needs to know it. */
export interface Format {
  read(body: string): ReadReply;
  /** Undefined if this delivery needs something that the stored reply lacks. */
  render(reply: string, delivery: Delivery): Rendered | undefined;
}
