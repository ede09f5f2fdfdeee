import { type Logger, pino } from "pino";

export function createLogger(): Logger {
  return pino(
    { base: { name: "idem" }, formatters: { level: (level) => ({ level }) }, timestamp: pino.stdTimeFunctions.isoTime },
    pino.destination({ dest: 2, sync: true }),
  );
}
