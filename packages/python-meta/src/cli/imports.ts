import { createRequire, register } from "node:module";
import { sep } from "node:path";
import { fileURLToPath } from "node:url";
import { MessageChannel, receiveMessageOnPort } from "node:worker_threads";

const HOOKS = `let port;
export function initialize(given) { port = given; }
export function load(url, context, next) { port.postMessage(url); return next(url, context); }`;

/** Its result lists the user's files that have been imported or required since this call. */
export function recordImports(): () => string[] {
  const { port1, port2 } = new MessageChannel();
  register(`data:text/javascript,${encodeURIComponent(HOOKS)}`, { data: port2, transferList: [port2] });
  return () => {
    const paths = Object.keys(createRequire(import.meta.url).cache);
    for (let next = receiveMessageOnPort(port1); next; next = receiveMessageOnPort(port1))
      if (next.message.startsWith("file:")) paths.push(fileURLToPath(next.message));
    return paths.filter((path) => !path.split(sep).includes("node_modules"));
  };
}
