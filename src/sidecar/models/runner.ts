import { availableParallelism } from "node:os";
import { join } from "node:path";
import { InferenceSession, Tensor } from "onnxruntime-node";
import { BASES, type Base, MODELS, type ModelName } from "./catalog.ts";
import { readLexically } from "./lexical.ts";
import { kindsOf, normalised, type Reading } from "./reading.ts";
import { MAX_PAIR_TOKENS, MAX_TEXT_TOKENS, pair, type Sequence, single } from "./tokens.ts";
import { StoredVocabulary } from "./vocabulary.ts";

/** Sequences are short, so more threads only add waiting. */
const MOST_THREADS = 4;

/** Runs the models. Every call blocks its thread, so this lives in a worker. */
export class Runner {
  private constructor(
    private readonly vocabularies: ReadonlyMap<Base, StoredVocabulary>,
    private readonly sessions: Readonly<Record<ModelName, InferenceSession>>,
  ) {}

  static async load(folder: string): Promise<Runner> {
    const open = (name: ModelName): Promise<InferenceSession> =>
      InferenceSession.create(join(folder, `${name}.onnx`), {
        intraOpNumThreads: Math.min(MOST_THREADS, availableParallelism()),
        // Threads spin between the steps of a run, which saves a fifth of its time, and leave their cores when it ends.
        extra: { session: { force_spinning_stop: "1" } },
      });
    const sessions = { embedder: await open("embedder"), verifier: await open("verifier") };
    return new Runner(new Map(BASES.map((base) => [base, new StoredVocabulary(folder, base)])), sessions);
  }

  async read(text: string): Promise<Reading> {
    const vocabulary = this.vocabularyOf("embedder");
    const { ids, marks } = single(vocabulary, text);
    // Admission still wants a verdict on a text that is too long to be matched.
    const seen = MAX_TEXT_TOKENS + 2;
    const { pooled, kind } = await this.run("embedder", { ids: ids.slice(0, seen), marks: marks.slice(0, seen) });
    const { kinds, language } = readLexically(text);
    return {
      vector: normalised(pooled as Float32Array),
      // The two classifiers err on different questions, and their sum on fewer.
      kinds: kindsOf(kinds.map((logit, i) => logit + (kind?.[i] as number))),
      language,
      isWhole: ids.length <= seen && !ids.includes(vocabulary.unknown),
    };
  }

  async verify(stored: string, asked: string): Promise<number> {
    const sequence = pair(this.vocabularyOf("verifier"), stored, asked);
    if (sequence.ids.length > MAX_PAIR_TOKENS) return 0;
    const { score } = await this.run("verifier", sequence);
    return 1 / (1 + Math.exp(-(score?.[0] as number)));
  }

  private vocabularyOf(model: ModelName): StoredVocabulary {
    return this.vocabularies.get(MODELS[model].base) as StoredVocabulary;
  }

  /** One sequence a run: in a batch, int8 scales would make a score depend on its neighbours. */
  private async run(model: ModelName, { ids, marks }: Sequence): Promise<Record<string, Float32Array>> {
    const vocabulary = this.vocabularyOf(model);
    const outputs = await this.sessions[model].run({
      embeddings: new Tensor(vocabulary.embed(ids), [1, ids.length, vocabulary.width]),
      marks: new Tensor(BigInt64Array.from(marks, BigInt), [1, ids.length]),
    });
    return Object.fromEntries(Object.entries(outputs).map(([name, tensor]) => [name, tensor.data as Float32Array]));
  }
}
