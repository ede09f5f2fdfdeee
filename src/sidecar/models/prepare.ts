import { cacheFolder, fillOnce } from "../folders.ts";
import { BASES, type Base, modelsIdentity } from "./catalog.ts";

/** The folder of the converted models. The first call on a machine fetches and converts them. */
export function prepareModels(modelsDir: string | undefined, say: (line: string) => void): Promise<string> {
  return fillOnce(cacheFolder("models", `idem-${modelsIdentity()}`), async (scratch) => {
    // Imported here because every later start can do without them.
    const [{ locateBase }, { convert }] = await Promise.all([import("./download.ts"), import("./convert.ts")]);
    const folders = new Map<Base, string>();
    for (const base of BASES) folders.set(base, await locateBase(base, modelsDir));
    say("Converting the models for ONNX Runtime, once.");
    await convert(folders, scratch);
  });
}
