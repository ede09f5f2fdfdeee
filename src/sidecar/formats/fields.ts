import { z } from "zod";

export type Fields = Record<string, unknown>;
export const Fields = z.record(z.string(), z.unknown());

export function isBlank(value: unknown): boolean {
  return value === undefined || value === null || value === "" || (Array.isArray(value) && value.length === 0);
}

/** Undefined unless `text` is JSON. */
export function parseJson(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}

/** Whether a function's arguments came whole. One that takes none may get "". */
export function areWhole(given: unknown): boolean {
  return typeof given !== "string" || given === "" || parseJson(given) !== undefined;
}

export function holdsError(json: unknown): boolean {
  const { error, type } = (json ?? {}) as Fields;
  return (!isBlank(error) && error !== false) || type === "error";
}

/** The strings in `values`, however deep, a line each. */
export function textOf(...values: unknown[]): string {
  return values
    .flatMap((value) =>
      typeof value === "string"
        ? value
        : typeof value === "object" && value
          ? Object.values(value).map((inner) => textOf(inner))
          : [],
    )
    .filter(Boolean)
    .join("\n");
}

export function hasWords(...values: unknown[]): boolean {
  return textOf(values).trim() !== "";
}
