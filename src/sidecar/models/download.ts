import { createHash } from "node:crypto";
import { createReadStream, createWriteStream, existsSync } from "node:fs";
import { join } from "node:path";
import { pipeline } from "node:stream/promises";
import { SingleBar } from "cli-progress";
import { cacheFolder, fillOnce } from "../folders.ts";
import { messageOf, UserError } from "../user-error.ts";
import type { Base } from "./catalog.ts";

/** The folder that holds a base model's files: under `modelsDir` if the user named one, else fetched once. */
export async function locateBase(base: Base, modelsDir: string | undefined): Promise<string> {
  if (modelsDir !== undefined) return checkFiles(base, join(modelsDir, base.name));
  return fillOnce(cacheFolder("models", base.name), async (scratch) => {
    for (const file of Object.keys(base.files)) {
      await download(base, file, join(scratch, file)).catch((error: unknown) => {
        throw new UserError(
          `Cannot fetch ${base.repo} from Hugging Face (${messageOf(error)}). Check the network, or set "models_dir" to a folder that holds it, or use "mode": "exact".`,
        );
      });
    }
    await checkFiles(base, scratch);
  });
}

async function download(base: Base, file: string, target: string): Promise<void> {
  const response = await fetch(
    `${process.env.HF_ENDPOINT || "https://huggingface.co"}/${base.repo}/resolve/${base.revision}/${file}`,
  );
  if (!response.ok) throw new Error(`status ${response.status} for ${file}`);
  const bar = new SingleBar({
    format: `${base.name}/${file} {bar} {value}/{total} MB`,
    barsize: 20,
    noTTYOutput: true,
    notTTYSchedule: 5000,
  });
  bar.start(Math.ceil(Number(response.headers.get("content-length")) / 1e6), 0);
  let received = 0;
  async function* counted(chunks: AsyncIterable<Uint8Array>): AsyncGenerator<Uint8Array> {
    for await (const chunk of chunks) {
      received += chunk.length;
      bar.update(Math.ceil(received / 1e6));
      yield chunk;
    }
  }
  await pipeline(counted(response.body as unknown as AsyncIterable<Uint8Array>), createWriteStream(target)).finally(
    () => bar.stop(),
  );
}

async function checkFiles(base: Base, folder: string): Promise<string> {
  for (const [file, expected] of Object.entries(base.files)) {
    const path = join(folder, file);
    const advice = `Download ${file} from https://huggingface.co/${base.repo}.`;
    if (!existsSync(path)) throw new UserError(`${path} is missing. ${advice}`);
    const hash = createHash("sha256");
    await pipeline(createReadStream(path), hash);
    if (hash.digest("hex") !== expected)
      throw new UserError(`${path} is not the file that Idem was tuned on (SHA-256 ${expected}). ${advice}`);
  }
  return folder;
}
