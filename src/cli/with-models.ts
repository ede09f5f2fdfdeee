import type { Config } from "../runtime/config.ts";
import { LocalModels } from "../sidecar/models/local-models.ts";
import { prepareModels } from "../sidecar/models/prepare.ts";
import { say } from "./options.ts";

export async function withModels<T>(config: Config, work: (models: LocalModels) => Promise<T>): Promise<T> {
  const models = await LocalModels.start(await prepareModels(config.modelsDir, say));
  return work(models).finally(() => models.close());
}
