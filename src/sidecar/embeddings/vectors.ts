/**
 * A vector in the spelling that the provider sent: little-endian float32, or a JSON list. Callers of
 * that spelling get the provider's very digits at no cost, and the others the same float32 values.
 */
export interface Vector {
  readonly encoding: "base64" | "float";
  readonly bytes: Buffer;
  readonly width: number;
}

/** Undefined unless `value` is a vector of finite numbers. */
export function readVector(value: unknown): Vector | undefined {
  if (typeof value === "string") {
    const bytes = Buffer.from(value, "base64");
    const isSound =
      bytes.length > 0 &&
      bytes.length % 4 === 0 &&
      Math.ceil((bytes.length * 4) / 3) === value.replace(/=+$/, "").length;
    return isSound && floatsOf(bytes).every(Number.isFinite)
      ? { encoding: "base64", bytes, width: bytes.length / 4 }
      : undefined;
  }
  if (!Array.isArray(value) || value.length === 0 || !value.every(Number.isFinite)) return undefined;
  return { encoding: "float", bytes: Buffer.from(JSON.stringify(value), "latin1"), width: value.length };
}

/** As a JSON value. */
export function spellVector({ encoding, bytes }: Vector, wanted: Vector["encoding"]): Buffer {
  if (wanted === "float")
    return encoding === "float" ? bytes : Buffer.from(JSON.stringify([...floatsOf(bytes)]), "latin1");
  const floats =
    encoding === "base64" ? bytes : Buffer.from(Float32Array.from(JSON.parse(bytes.toString("latin1"))).buffer);
  return Buffer.from(`"${floats.toString("base64")}"`, "latin1");
}

/** A copy, because a Buffer need not start on a multiple of four. */
function floatsOf(bytes: Buffer): Float32Array {
  return new Float32Array(new Uint8Array(bytes).buffer);
}
