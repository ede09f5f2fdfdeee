import { Graph } from "./graph.ts";
import { concatenate, quantise, type Weights } from "./weights.ts";

export const HEADS = 12;
const LAYERS = 12;
/** With seven bits, the pairwise sums of AVX2's byte multiply cannot saturate, so every CPU agrees. */
const WEIGHT_LEVELS = 63;

/** What BERT and DeBERTa share, as an int8 graph over one sequence of token embeddings. */
export abstract class Transformer {
  protected readonly graph = new Graph();
  protected readonly width: number;
  protected abstract readonly epsilon: number;

  constructor(protected readonly weights: Weights) {
    this.width = weights.tensor("embeddings.LayerNorm.weight").data.length;
  }

  /** The ONNX model. Its outputs are `pooled` and each of `heads`. */
  async build(heads: readonly string[]): Promise<Uint8Array> {
    const { graph } = this;
    const embeddings = graph.input("embeddings", "float", [1, "tokens", this.width]);
    const marks = graph.op("Gather", [this.constant("marks"), graph.input("marks", "int64", [1, "tokens"])]);
    const length = graph.op("Shape", [embeddings], { start: 1, end: 2 });
    const normInputs = [
      this.addPositions(embeddings, length),
      this.constant("embeddings.LayerNorm.weight"),
      this.constant("embeddings.LayerNorm.bias"),
    ];
    let x = graph.op("LayerNormalization", normInputs, { epsilon: this.epsilon });
    const layers = Array.from({ length: LAYERS }, (_, i) => `encoder.layer.${i}`);
    const firstTuned = layers.find((layer) => this.weights.isTuned(`${layer}.output.dense`));
    for (const layer of layers) {
      if (layer === firstTuned) x = graph.op("Add", [x, marks]);
      const attended = await this.attend(x, `${layer}.attention.self`);
      x = this.norm(
        x,
        await this.linear(attended, `${layer}.attention.output.dense`),
        `${layer}.attention.output.LayerNorm`,
      );
      const inner = graph.op("Gelu", [await this.linear(x, `${layer}.intermediate.dense`)]);
      x = this.norm(x, await this.linear(inner, `${layer}.output.dense`), `${layer}.output.LayerNorm`);
    }
    const pooled = await this.pool(x);
    const outputs: Record<string, string> = { pooled };
    for (const head of heads) outputs[head] = await this.exactLinear(pooled, head);
    return graph.encode(outputs);
  }

  protected abstract addPositions(embeddings: string, length: string): string;
  protected abstract attend(x: string, layer: string): Promise<string>;
  protected abstract pool(x: string): Promise<string>;

  protected constant(name: string): string {
    return this.graph.constant(this.weights.tensor(name));
  }

  /** Several layers over one input run as one product, their outputs side by side. */
  protected async linear(x: string, ...layers: string[]): Promise<string> {
    const matrix = concatenate(await Promise.all(layers.map((layer) => this.weights.matrix(layer))));
    const [outputs = 0, inputs = 0] = matrix.shape;
    const bytes = new Int8Array(inputs * outputs);
    const steps = Float32Array.from({ length: outputs }, (_, i) =>
      quantise(matrix.data.subarray(i * inputs, (i + 1) * inputs), WEIGHT_LEVELS, bytes.subarray(i), outputs),
    );
    const { graph } = this;
    const bias = graph.constant(concatenate(layers.map((layer) => this.weights.tensor(`${layer}.bias`))));
    return this.multiply(
      x,
      graph.constant({ shape: [inputs, outputs], data: bytes }),
      graph.constant({ shape: [outputs], data: steps }),
      bias,
    );
  }

  protected multiply(x: string, matrix: string, steps: string, bias: string): string {
    return this.graph.op("DynamicQuantizeMatMul", [x, matrix, steps, "", bias]);
  }

  protected async exactLinear(x: string, layer: string): Promise<string> {
    const matrix = this.graph.constant(await this.weights.matrix(layer));
    return this.graph.op("Gemm", [x, matrix, this.constant(`${layer}.bias`)], { transB: 1 });
  }

  /** Queries, keys and values. */
  protected async project(x: string, layers: string[]): Promise<string[]> {
    return this.graph.opWithOutputs("Split", [await this.linear(x, ...layers)], { axis: 2, num_outputs: 3 }, 3);
  }

  private norm(x: string, skip: string, layer: string): string {
    const inputs = [x, skip, this.constant(`${layer}.weight`), this.constant(`${layer}.bias`)];
    return this.graph.op("SkipLayerNormalization", inputs, { epsilon: this.epsilon });
  }
}
