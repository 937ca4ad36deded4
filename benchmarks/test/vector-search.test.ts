import { spawn } from "node:child_process";
import { text } from "node:stream/consumers";
import { fileURLToPath } from "node:url";
import { expect, onTestFinished, test } from "vitest";
import { serve } from "../../examples/vector-search/service.ts";

const nearest = [
  { id: 7, score: 0.5 },
  { id: 3, score: 0.25 },
];

/** What the client prints for one turn against the example's service, whose ninth answer is `ninth`. */
async function loadService(ninth) {
  let answered = 0;
  const { url, stop } = await serve({ width: 2, search: async () => (++answered === 9 ? ninth : nearest) });
  onTestFinished(stop);
  const client = fileURLToPath(new URL("../cases/vector-search/client.js", import.meta.url));
  const child = spawn(process.execPath, [client, new URL(url).port, "4"]);
  child.stdin.end(JSON.stringify({ queries: [{ vector: [1, 0], nearest }], k: 2, searches: 20 }));
  const [figure, errors] = await Promise.all([text(child.stdout), text(child.stderr)]);
  return { answered, figure, errors };
}

test("the client makes a turn's searches and reports their time", async () => {
  const { answered, figure, errors } = await loadService(nearest);
  expect([answered, errors]).toEqual([20, ""]);
  expect(Number(figure)).toBeGreaterThan(0);
});

test.each([
  ["id", [nearest[0], { id: 4, score: 0.25 }]],
  ["score", [nearest[0], { id: 3, score: 0.26 }]],
  ["length", [nearest[0]]],
])("one answer with a wrong %s gives no figure", async (_, wrong) => {
  expect(await loadService(wrong)).toMatchObject({
    figure: "",
    errors: expect.stringContaining("disagrees with the CPU"),
  });
});
