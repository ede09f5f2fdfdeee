import { closeSync, openSync, readSync } from "node:fs";

export interface Tensor {
  readonly shape: readonly number[];
  readonly data: Float32Array;
}

interface Described {
  dtype: "F32" | "F16";
  shape: number[];
  data_offsets: [number, number];
}

/** Reads one tensor at a time, so that converting a model never holds the whole file in memory. */
export class Safetensors {
  private readonly file: number;
  private readonly header: Record<string, Described>;
  private readonly dataStart: number;

  constructor(private readonly path: string) {
    this.file = openSync(path, "r");
    const headerSize = Number(this.bytes(0, 8).readBigUInt64LE());
    this.header = JSON.parse(this.bytes(8, headerSize).toString());
    this.dataStart = 8 + headerSize;
  }

  has(name: string): boolean {
    return name in this.header;
  }

  /** The tensor as float32, or only row `row` of it. */
  read(name: string, row?: number): Tensor {
    const described = this.header[name];
    if (!described) throw new Error(`${this.path} has no tensor ${name}`);
    const [from, to] = described.data_offsets;
    const size = row === undefined ? to - from : (to - from) / (described.shape[0] ?? 1);
    const { buffer } = this.bytes(this.dataStart + from + (row ?? 0) * size, size);
    const shape = row === undefined ? described.shape : described.shape.slice(1);
    return { shape, data: described.dtype === "F32" ? new Float32Array(buffer) : fromHalves(new Uint16Array(buffer)) };
  }

  close(): void {
    closeSync(this.file);
  }

  private bytes(position: number, size: number): Buffer {
    const bytes = Buffer.allocUnsafeSlow(size);
    readSync(this.file, bytes, 0, size, position);
    return bytes;
  }
}

let halfValues: Float32Array | undefined;

/** Node 20 has no Float16Array. */
function fromHalves(halves: Uint16Array): Float32Array {
  halfValues ??= Float32Array.from({ length: 65536 }, (_, bits) => {
    const exponent = (bits >> 10) & 31;
    const fraction = (bits & 1023) / 1024;
    return (bits >> 15 ? -1 : 1) * (exponent === 0 ? fraction * 2 ** -14 : (1 + fraction) * 2 ** (exponent - 15));
  });
  const floats = new Float32Array(halves.length);
  for (let i = 0; i < halves.length; i++) floats[i] = halfValues[halves[i] as number] as number;
  return floats;
}
