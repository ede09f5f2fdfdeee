import type { IncomingMessage } from "node:http";

/** A body that was read up to a limit. Iterating gives all of it, read or not. */
export interface Body extends AsyncIterable<Buffer> {
  /** Undefined if the limit came first. */
  readonly bytes?: Buffer;
}

/** Reads for as long as `accepts` takes each chunk's size. */
export async function readBody(message: IncomingMessage, accepts: (size: number) => boolean): Promise<Body> {
  const iterator: AsyncIterableIterator<Buffer> = message[Symbol.asyncIterator]();
  const chunks: Buffer[] = [];
  for (let next = await iterator.next(); !next.done; next = await iterator.next()) {
    chunks.push(next.value);
    if (!accepts(next.value.length)) {
      return {
        async *[Symbol.asyncIterator](): AsyncGenerator<Buffer> {
          yield* chunks;
          yield* iterator;
        },
      };
    }
  }
  const bytes = Buffer.concat(chunks.splice(0));
  return {
    bytes,
    async *[Symbol.asyncIterator](): AsyncGenerator<Buffer> {
      yield bytes;
    },
  };
}
