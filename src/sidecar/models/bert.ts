import { MAX_PAIR_TOKENS } from "./tokens.ts";
import { HEADS, Transformer } from "./transformer.ts";

export class Bert extends Transformer {
  protected readonly epsilon = 1e-12;

  protected addPositions(embeddings: string, length: string): string {
    const { graph, width } = this;
    const type = this.weights.tensor("embeddings.token_type_embeddings.weight").data;
    const positions = this.weights
      .tensor("embeddings.position_embeddings.weight")
      .data.subarray(0, MAX_PAIR_TOKENS * width);
    const data = positions.map((value, i) => value + (type[i % width] as number));
    const table = graph.constant({ shape: [MAX_PAIR_TOKENS, width], data });
    return graph.op("Add", [embeddings, graph.op("Slice", [table, graph.integers(0), length])]);
  }

  protected async attend(x: string, layer: string): Promise<string> {
    const parts = await this.project(x, [`${layer}.query`, `${layer}.key`, `${layer}.value`]);
    return this.graph.op("MultiHeadAttention", parts, { num_heads: HEADS });
  }

  protected async pool(x: string): Promise<string> {
    return this.graph.op("ReduceMean", [x, this.graph.integers(1)], { keepdims: 0 });
  }
}
