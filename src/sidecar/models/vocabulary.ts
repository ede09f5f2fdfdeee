import { fstatSync, openSync, readFileSync, readSync } from "node:fs";
import { join } from "node:path";
import { Tokenizer } from "@huggingface/tokenizers";
import type { Base } from "./catalog.ts";
import type { Vocabulary } from "./tokens.ts";

const REMEMBERED_WORDS = 50_000;

/** A base model's tokenizer and token embeddings. The table stays on disk: few of its rows are ever read. */
export class StoredVocabulary implements Vocabulary {
  readonly start: number;
  readonly end: number;
  readonly unknown: number;
  readonly width: number;
  private readonly tokenizer: Tokenizer;
  private readonly table: number;
  private readonly known = new Map<string, readonly number[]>();

  constructor(folder: string, base: Base) {
    const json = JSON.parse(readFileSync(join(folder, `${base.name}.tokenizer.json`), "utf8"));
    this.tokenizer = new Tokenizer(json, {});
    [this.start, this.end] = this.tokenizer.encode("").ids as [number, number];
    this.unknown = json.model.unk_id;
    this.table = openSync(join(folder, `${base.name}.embeddings`), "r");
    this.width = fstatSync(this.table).size / json.model.vocab.length - 4;
  }

  tokensOf(word: string): readonly number[] {
    let tokens = this.known.get(word);
    if (!tokens) {
      if (this.known.size >= REMEMBERED_WORDS) this.known.clear();
      tokens = this.tokenizer
        .encode(word, { add_special_tokens: false })
        .ids.map((id: number | undefined) => id ?? this.unknown);
      this.known.set(word, tokens as number[]);
    }
    return tokens as number[];
  }

  embed(ids: readonly number[]): Float32Array {
    const { width } = this;
    const embeddings = new Float32Array(ids.length * width);
    const row = Buffer.alloc(4 + width);
    const values = new Int8Array(row.buffer, row.byteOffset + 4, width);
    for (const [i, id] of ids.entries()) {
      readSync(this.table, row, 0, row.length, id * row.length);
      const step = row.readFloatLE();
      for (let j = 0; j < width; j++) embeddings[i * width + j] = (values[j] as number) * step;
    }
    return embeddings;
  }
}
