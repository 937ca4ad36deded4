import { execFileSync } from "node:child_process";
import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { onTestFinished } from "vitest";

const ZIP = `
import io, json, sys, zipfile
packed = io.BytesIO()
with zipfile.ZipFile(packed, "w") as wheel:
    for name, text in json.load(sys.stdin).items():
        wheel.writestr(name, text)
sys.stdout.buffer.write(packed.getvalue())`;

/** A wheel whose files each hold their own name. */
export interface Wheel {
  readonly version: string;
  readonly files: readonly string[];
}

function pack(project: string, { version, files }: Wheel): Buffer {
  const record = `${project.replaceAll("-", "_")}-${version}.dist-info`;
  const contents = {
    ...Object.fromEntries(files.map((file) => [file, file])),
    [`${record}/METADATA`]: `Metadata-Version: 2.1\nName: ${project}\nVersion: ${version}\n`,
    [`${record}/WHEEL`]: "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n",
    [`${record}/RECORD`]: "",
  };
  return execFileSync("python3", ["-c", ZIP], { input: JSON.stringify(contents) });
}

/** Serves wheels until the test ends. `beforeSending` can hold one back, or refuse it. */
export async function serveWheels(wheels: Readonly<Record<string, Wheel>>) {
  const index = { url: "", fetched: [] as string[], beforeSending: async (_project: string) => true };
  const server = createServer(async (request, response) => {
    const [, project, file] = request.url?.split("/") ?? [];
    const wheel = wheels[project];
    if (!wheel) return response.writeHead(404).end();
    if (!file) {
      const name = `${project.replaceAll("-", "_")}-${wheel.version}-py3-none-any.whl`;
      return response.writeHead(200, { "content-type": "text/html" }).end(`<a href="${name}">${name}</a>`);
    }
    if (!index.fetched.includes(project)) index.fetched.push(project);
    if (!(await index.beforeSending(project))) return response.writeHead(404).end();
    return response.end(pack(project, wheel));
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void server.close().closeAllConnections());
  index.url = `http://127.0.0.1:${(server.address() as AddressInfo).port}/`;
  return index;
}
