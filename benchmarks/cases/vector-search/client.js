// node client.js <port> <connections>
// The load on both servers. Each line of input is a turn's workload, and is answered with the seconds per search.
// It writes to sockets because Node's HTTP client costs about as much as a server, and would set the rate.
import assert from "node:assert/strict";
import { on, once } from "node:events";
import { connect } from "node:net";
import { createInterface } from "node:readline";
import { timeSearches } from "./workload.js";

const [port, connections] = process.argv.slice(2).map(Number);

/** @param {{ vector: number[], k: number }} search */
function requestFor(search) {
  const body = JSON.stringify(search);
  const head = ["POST /search HTTP/1.1", `Host: 127.0.0.1:${port}`, `Content-Length: ${body.length}`];
  return Buffer.from([...head, "Content-Type: application/json", "", body].join("\r\n"));
}

/** @param {AsyncIterator<string[]>} chunks */
async function readMatches(chunks) {
  for (let response = ""; ; ) {
    const { done, value } = await chunks.next();
    assert(!done, "The server closed a connection.");
    response += value[0];
    const [head, body] = response.split("\r\n\r\n");
    if (body === undefined) continue;
    const length = /content-length: (\d+)/i.exec(head)?.[1];
    if (!head.startsWith("HTTP/1.1 200") || !length) throw new Error(`The server answered ${response}`);
    if (body.length === Number(length)) return JSON.parse(body).matches;
  }
}

/** @param {Buffer[]} requests */
async function openConnection(requests) {
  const socket = connect({ port, host: "127.0.0.1", noDelay: true }).setEncoding("latin1");
  await once(socket, "connect");
  const chunks = on(socket, "data", { close: ["close"] });
  /** @param {number} query */
  const search = (query) => {
    socket.write(requests[query]);
    return readMatches(chunks);
  };
  return { socket, search };
}

// Servers close idle connections, so each turn opens its own before the clock starts.
for await (const line of createInterface({ input: process.stdin })) {
  /** @type {Omit<import("./workload.js").Workload, "vectors">} */
  const workload = JSON.parse(line);
  const requests = workload.queries.map(({ vector }) => requestFor({ vector, k: workload.k }));
  const opened = await Promise.all(Array.from({ length: connections }, () => openConnection(requests)));
  const searchers = opened.map(({ search }) => search);
  console.log(String(await timeSearches(workload, searchers)));
  for (const { socket } of opened) socket.destroy();
}
