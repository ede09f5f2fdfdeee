import { gemm } from "./graph.ts";
import type { Safetensors, Tensor } from "./safetensors.ts";

/** One model's weights: a base model's, with that model's part of the adapter merged in. */
export class Weights {
  constructor(
    private readonly base: Safetensors,
    private readonly basePrefix: string,
    private readonly adapter: Safetensors,
    private readonly model: string,
  ) {}

  isTuned(layer: string): boolean {
    return this.adapter.has(`${this.model}.${layer}.up`);
  }

  tensor(name: string): Tensor {
    const tuned = `${this.model}.${name}`;
    return this.adapter.has(tuned)
      ? this.adapter.read(tuned)
      : this.base.read(this.base.has(name) ? name : this.basePrefix + name);
  }

  /** A layer's matrix, outputs by inputs, plus its low-rank update if it has one. */
  async matrix(layer: string): Promise<Tensor> {
    const weight = this.tensor(`${layer}.weight`);
    return this.isTuned(layer) ? gemm(this.tensor(`${layer}.up`), this.tensor(`${layer}.down`), weight) : weight;
  }
}

export function concatenate(tensors: Tensor[]): Tensor {
  const data = new Float32Array(tensors.reduce((size, tensor) => size + tensor.data.length, 0));
  let at = 0;
  for (const tensor of tensors) {
    data.set(tensor.data, at);
    at += tensor.data.length;
  }
  const [rows = 0, ...rest] = tensors[0]?.shape ?? [];
  return { shape: [rows * tensors.length, ...rest], data };
}

/** Rounds `row` to whole steps within ±`levels`, into `out` at every `stride`. Returns the step. */
export function quantise(row: Float32Array, levels: number, out: Int8Array, stride = 1): number {
  let largest = Number.MIN_VALUE;
  for (let i = 0; i < row.length; i++) largest = Math.max(largest, Math.abs(row[i] as number));
  const step = largest / levels;
  for (let i = 0; i < row.length; i++) out[i * stride] = Math.round((row[i] as number) / step);
  return step;
}
