/** How a caller wants its reply. The filter's half of the format fills it in. */
export interface Delivery {
  readonly streamed: boolean;
  /** The format's own words, such as "usage". */
  readonly wants: readonly string[];
  /** This caller's values of what the reply repeats from the request. */
  readonly echoes: Readonly<Record<string, unknown>>;
}

/** Why a reply has no proof that it finished well, or could not be given back. */
export type Fault = "upstream_error" | "malformed" | "unfinished" | "cut_off" | "refused" | "empty" | "unreplayable";

/** What a reply that finished well holds. */
export interface Said {
  /** Everything that the model said, for admission and the vetoes. */
  readonly text: string;
  /** It asks the caller to run a tool. */
  readonly callsTools?: boolean;
  /** It quotes the question where Idem cannot put another caller's. */
  readonly isQuoted?: boolean;
  /** It builds on a tool that the provider ran. */
  readonly usedTools?: boolean;
}

export interface Finished extends Said {
  /** What is stored, as JSON. */
  readonly reply: string;
}

export interface Tokens {
  readonly input: number;
  /** Reasoning included. */
  readonly output: number;
}

export const NO_TOKENS: Tokens = { input: 0, output: 0 };

/** Whatever of `total` is not input counts as output. Either may be missing, or no number. */
export function tokensFrom(input: unknown, total: unknown): Tokens {
  const [given = 0, all = 0] = [input, total].map((count) =>
    Number.isSafeInteger(count) ? Math.max(0, count as number) : 0,
  );
  return { input: given, output: Math.max(0, all - given) };
}

export interface ReadReply {
  readonly result: Finished | Fault;
  /** What the upstream says that it spent, however the reply ended. */
  readonly tokens: Tokens;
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
  /** `delivery` is that of the request which got this reply. */
  read(body: string, delivery: Delivery): ReadReply;
  /** Undefined if this delivery needs something that the stored reply lacks. */
  render(reply: string, delivery: Delivery): Rendered | undefined;
}
