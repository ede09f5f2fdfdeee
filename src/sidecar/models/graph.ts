import onnxProto from "onnx-proto";
import { InferenceSession, Tensor as OrtTensor } from "onnxruntime-node";
import type { Tensor } from "./safetensors.ts";

const { onnx } = onnxProto;
const { DataType } = onnx.TensorProto;
const { AttributeType } = onnx.AttributeProto;

/** ONNX Runtime's fused operators. */
const MICROSOFT_OPS = new Set(["DynamicQuantizeMatMul", "MultiHeadAttention", "SkipLayerNormalization", "BiasGelu"]);
const FLOAT_ATTRIBUTES = new Set(["epsilon", "scale"]);

type Attributes = Record<string, number | number[]>;
type TensorData = Float32Array | Int8Array | BigInt64Array;

/** Builds an ONNX model. Each method returns the name of the value that it adds. */
export class Graph {
  private readonly nodes: onnxProto.onnx.INodeProto[] = [];
  private readonly constants: onnxProto.onnx.ITensorProto[] = [];
  private readonly inputs: onnxProto.onnx.IValueInfoProto[] = [];
  private count = 0;

  /** A dimension given by name may change from run to run. */
  input(name: string, type: "float" | "int64", shape: (number | string)[]): string {
    const dim = shape.map((size) => (typeof size === "number" ? { dimValue: size } : { dimParam: size }));
    const elemType = type === "float" ? DataType.FLOAT : DataType.INT64;
    this.inputs.push({ name, type: { tensorType: { elemType, shape: { dim } } } });
    return name;
  }

  constant({ shape, data }: { shape: readonly number[]; data: TensorData }): string {
    const name = `c${this.count++}`;
    const dataType =
      data instanceof Float32Array ? DataType.FLOAT : data instanceof Int8Array ? DataType.INT8 : DataType.INT64;
    this.constants.push({
      name,
      dataType,
      dims: [...shape],
      rawData: new Uint8Array(data.buffer, data.byteOffset, data.byteLength),
    });
    return name;
  }

  integers(...values: number[]): string {
    return this.constant({ shape: [values.length], data: BigInt64Array.from(values, BigInt) });
  }

  op(opType: string, input: string[], attributes: Attributes = {}): string {
    return this.opWithOutputs(opType, input, attributes, 1)[0] as string;
  }

  opWithOutputs(opType: string, input: string[], attributes: Attributes, outputs: number): string[] {
    const output = Array.from({ length: outputs }, () => `v${this.count++}`);
    const attribute = Object.entries(attributes).map(([name, value]) => {
      if (Array.isArray(value)) return { name, type: AttributeType.INTS, ints: value };
      return FLOAT_ATTRIBUTES.has(name)
        ? { name, type: AttributeType.FLOAT, f: value }
        : { name, type: AttributeType.INT, i: value };
    });
    this.nodes.push({ opType, input, output, attribute, domain: MICROSOFT_OPS.has(opType) ? "com.microsoft" : "" });
    return output;
  }

  /** `outputs` maps each public name to a value. */
  encode(outputs: Record<string, string>): Uint8Array {
    const renames = Object.entries(outputs).map(([name, value]) => ({
      opType: "Identity",
      input: [value],
      output: [name],
    }));
    const output = Object.keys(outputs).map((name) => ({ name, type: { tensorType: { elemType: DataType.FLOAT } } }));
    return onnx.ModelProto.encode({
      irVersion: 9,
      opsetImport: [
        { domain: "", version: 20 },
        { domain: "com.microsoft", version: 1 },
      ],
      graph: {
        name: "idem",
        node: [...this.nodes, ...renames],
        initializer: this.constants,
        input: this.inputs,
        output,
      },
    }).finish();
  }
}

const gemmSessions = new Map<boolean, Promise<InferenceSession>>();

/** `a × b + c`, with `b` transposed if asked. ONNX Runtime does in milliseconds what takes a loop seconds. */
export async function gemm(a: Tensor, b: Tensor, c: Tensor, transposeB = false): Promise<Tensor> {
  if (!gemmSessions.has(transposeB)) {
    const graph = new Graph();
    const inputs = ["a", "b", "c"].map((name) => graph.input(name, "float", [`${name}0`, `${name}1`]));
    const model = graph.encode({ product: graph.op("Gemm", inputs, { transB: Number(transposeB) }) });
    gemmSessions.set(transposeB, InferenceSession.create(model, { intraOpNumThreads: 1 }));
  }
  const session = await (gemmSessions.get(transposeB) as Promise<InferenceSession>);
  const matrix = ({ data, shape }: Tensor): OrtTensor =>
    new OrtTensor(data, shape.length === 1 ? [1, data.length] : shape);
  const product = (await session.run({ a: matrix(a), b: matrix(b), c: matrix(c) })).product as OrtTensor;
  return { shape: product.dims, data: product.data as Float32Array };
}
