import { gemm } from "./graph.ts";
import type { Tensor } from "./safetensors.ts";
import { MAX_PAIR_TOKENS } from "./tokens.ts";
import { HEADS, Transformer } from "./transformer.ts";

/** Up to 128 tokens, each relative position has a bucket of its own. */
const POSITIONS = 2 * MAX_PAIR_TOKENS - 1;

/** DeBERTa v3: attention adds each token's affinity to its distance from the other, both ways. */
export class Deberta extends Transformer {
  protected readonly epsilon = 1e-7;
  /** Set by `addPositions`: the span of distances in use, and for each pair of tokens its place in it. */
  private span: string[] = [];
  private distances = "";
  private reversedDistances = "";

  protected addPositions(embeddings: string, length: string): string {
    const { graph } = this;
    this.span = [
      graph.op("Sub", [graph.integers(MAX_PAIR_TOKENS), length]),
      graph.op("Add", [graph.integers(MAX_PAIR_TOKENS - 1), length]),
    ];
    const all = Array.from({ length: MAX_PAIR_TOKENS }, (_, i) => i);
    const steps = graph.op("Slice", [graph.integers(...all), graph.integers(0), length]);
    const differences = graph.op("Sub", [graph.op("Unsqueeze", [steps, graph.integers(1)]), steps]);
    const places = graph.op("Add", [differences, graph.op("Sub", [length, graph.integers(1)])]);
    this.distances = graph.op("Expand", [places, graph.integers(1, HEADS, 1, 1)]);
    this.reversedDistances = graph.op("Transpose", [this.distances], { perm: [0, 1, 3, 2] });
    return embeddings;
  }

  protected async attend(x: string, layer: string): Promise<string> {
    const { graph } = this;
    const [queries = "", keys = "", values = ""] = await this.project(x, [
      `${layer}.query_proj`,
      `${layer}.key_proj`,
      `${layer}.value_proj`,
    ]);
    const scale = ((3 * this.width) / HEADS) ** -0.5;
    const toPosition = await this.affinities(queries, `${layer}.key_proj`, this.distances, scale);
    const fromPosition = await this.affinities(keys, `${layer}.query_proj`, this.reversedDistances, scale);
    const bias = graph.op("Add", [toPosition, graph.op("Transpose", [fromPosition], { perm: [0, 1, 3, 2] })]);
    return graph.op("MultiHeadAttention", [queries, keys, values, "", "", bias], { num_heads: HEADS, scale });
  }

  protected async pool(x: string): Promise<string> {
    const { graph } = this;
    const first = graph.op("Gather", [x, graph.constant({ shape: [], data: new BigInt64Array(1) })], { axis: 1 });
    return graph.op("Gelu", [await this.exactLinear(first, "pooler.dense")]);
  }

  /**
   * A few of this model's tokens have activations thirty times the others'. On one int8 scale the
   * rest would round to nothing, so each token is brought to the same range first.
   */
  protected override multiply(x: string, matrix: string, steps: string, bias: string): string {
    const { graph } = this;
    const range = graph.op("ReduceMax", [graph.op("Abs", [x]), graph.integers(2)]);
    const product = graph.op("DynamicQuantizeMatMul", [graph.op("Div", [x, range]), matrix, steps]);
    return graph.op("Add", [graph.op("Mul", [product, range]), bias]);
  }

  /** Each token's product with the projected position of every other token. */
  private async affinities(tokens: string, projection: string, distances: string, scale: number): Promise<string> {
    const { graph, width } = this;
    const projected = await gemm(
      this.relativePositions(),
      await this.weights.matrix(projection),
      this.weights.tensor(`${projection}.bias`),
      true,
    );
    // Heads by features by positions, scaled already, because the operator scales only its own product.
    const data = new Float32Array(projected.data.length);
    for (let i = 0; i < data.length; i++)
      data[(i % width) * POSITIONS + Math.floor(i / width)] = (projected.data[i] as number) * scale;
    const table = graph.op("Slice", [
      graph.constant({ shape: [HEADS, width / HEADS, POSITIONS], data }),
      ...this.span,
      graph.integers(2),
    ]);
    const byHead = graph.op("Transpose", [graph.op("Reshape", [tokens, graph.integers(1, -1, HEADS, width / HEADS)])], {
      perm: [0, 2, 1, 3],
    });
    return graph.op("GatherElements", [graph.op("MatMul", [byHead, table]), distances], { axis: 3 });
  }

  private relativePositions(): Tensor {
    const { width } = this;
    const table = this.weights.tensor("encoder.rel_embeddings.weight").data;
    const gain = this.weights.tensor("encoder.LayerNorm.weight").data;
    const shift = this.weights.tensor("encoder.LayerNorm.bias").data;
    const from = table.length / 2 - (MAX_PAIR_TOKENS - 1) * width;
    const data = table.slice(from, from + POSITIONS * width);
    for (let at = 0; at < data.length; at += width) {
      const row = data.subarray(at, at + width);
      const mean = row.reduce((sum, value) => sum + value, 0) / width;
      const deviation = Math.sqrt(row.reduce((sum, value) => sum + (value - mean) ** 2, 0) / width + this.epsilon);
      row.set(row.map((value, i) => ((value - mean) / deviation) * (gain[i] as number) + (shift[i] as number)));
    }
    return { shape: [POSITIONS, width], data };
  }
}
