import { once } from "node:events";
import { createServer, type IncomingMessage } from "node:http";
import type { AddressInfo } from "node:net";
import { json } from "node:stream/consumers";
import { lengthOf, type VectorIndex } from "./vector-index.ts";

const MAX_BODY = 65_536;
const MAX_K = 100;

export interface Service {
  readonly url: string;
  /** Takes no more requests, and resolves when those under way have been answered. */
  stop(): Promise<void>;
}

/**
 * Serves `POST /search` on the loopback address. A search that takes over `timeout` ms gets a 504, but its
 * kernels still run, so a busy service also needs a limit on the rate of requests.
 */
export async function serve(index: VectorIndex, { port = 0, timeout = 5000 } = {}): Promise<Service> {
  const server = createServer(async (request, response) => {
    const [status, body] = await answer(index, request, timeout);
    // A connection that was kept alive would hold up the shutdown.
    if (!server.listening) response.setHeader("connection", "close");
    response.statusCode = status;
    response.setHeader("content-type", "application/json").end(JSON.stringify(body));
  });
  await once(server.listen(port, "127.0.0.1"), "listening");
  return {
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}/search`,
    async stop() {
      // A client that never finishes its request is cut off.
      const deadline = setTimeout(() => server.closeAllConnections(), timeout + 1000);
      await once(server.close(), "close");
      clearTimeout(deadline);
    },
  };
}

async function answer(
  index: VectorIndex,
  request: IncomingMessage,
  timeout: number,
): Promise<[number, object]> {
  if (request.method !== "POST" || request.url !== "/search") return [404, { error: "Use POST /search." }];
  if (!(Number(request.headers["content-length"]) <= MAX_BODY)) {
    return [413, { error: `The body needs a Content-Length of at most ${MAX_BODY}.` }];
  }
  const { vector, k = 10 } = Object(await json(request).catch(() => undefined));
  if (!hasDirection(vector, index.width)) {
    return [400, { error: `The body must be JSON with a "vector" of ${index.width} numbers, not all zero.` }];
  }
  if (!Number.isInteger(k) || k < 1 || k > MAX_K) {
    return [400, { error: `"k" must be an integer from 1 to ${MAX_K}.` }];
  }

  // AbortSignal.timeout() would keep a timer, and then make an error, for every search that ended in time.
  const controller = new AbortController();
  const timer = setTimeout(() => controller.abort(), timeout);
  try {
    return [200, { matches: await index.search(vector, k, controller.signal) }];
  } catch (error) {
    if (controller.signal.aborted) return [504, { error: `The search took over ${timeout} ms.` }];
    console.error(error);
    return [500, { error: "The search failed." }];
  } finally {
    clearTimeout(timer);
  }
}

function hasDirection(vector: unknown, width: number): vector is number[] {
  if (!Array.isArray(vector) || vector.length !== width || !vector.every(Number.isFinite)) return false;
  const length = lengthOf(vector);
  return length > 0 && length < Infinity;
}
