import { readFile, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { Bert } from "./bert.ts";
import { ADAPTER, BASES, type Base, MODELS } from "./catalog.ts";
import { Deberta } from "./deberta.ts";
import { Safetensors } from "./safetensors.ts";
import { quantise, Weights } from "./weights.ts";

/** Tokens that English or Spanish text can hold. Leaving out the rest halves start-up time and memory. */
const LATIN_TOKEN = /^[\u0020-\u017f\u2010-\u2027\u20a0-\u20bf\u2190-\u22ff\u2581]*$/;

interface TokenizerJson {
  model: { vocab: [string, number][] };
  added_tokens: unknown[];
}

/** Writes each model as an int8 ONNX graph, and each base's tokenizer and table of token embeddings. */
export async function convert(folders: ReadonlyMap<Base, string>, out: string): Promise<void> {
  const adapter = new Safetensors(ADAPTER);
  for (const base of BASES) {
    const folder = folders.get(base) as string;
    const tensors = new Safetensors(join(folder, "model.safetensors"));
    await writeVocabulary(base, folder, tensors, out);
    for (const [name, model] of Object.entries(MODELS)) {
      if (model.base !== base) continue;
      const weights = new Weights(tensors, base.tensorPrefix, adapter, name);
      const transformer = base.architecture === "bert" ? new Bert(weights) : new Deberta(weights);
      await writeFile(join(out, `${name}.onnx`), await transformer.build(model.heads));
    }
    tensors.close();
  }
  adapter.close();
}

/** A row of the table is its step as a float32, then its values as int8. */
async function writeVocabulary(base: Base, folder: string, tensors: Safetensors, out: string): Promise<void> {
  const tokenizer: TokenizerJson = JSON.parse(await readFile(join(folder, "tokenizer.json"), "utf8"));
  const kept = [...tokenizer.model.vocab.entries()].filter(([, [token]]) => LATIN_TOKEN.test(token));
  const rows = kept.map(([id]) => {
    const { data } = tensors.read(`${base.tensorPrefix}embeddings.word_embeddings.weight`, id);
    const row = Buffer.alloc(4 + data.length);
    row.writeFloatLE(quantise(data, 127, new Int8Array(row.buffer, row.byteOffset + 4, data.length)));
    return row;
  });
  // The separators come first in both vocabularies, so their ids do not move.
  tokenizer.model.vocab = kept.map(([, entry]) => entry);
  tokenizer.added_tokens = [];
  await writeFile(join(out, `${base.name}.tokenizer.json`), JSON.stringify(tokenizer));
  await writeFile(join(out, `${base.name}.embeddings`), Buffer.concat(rows));
}
