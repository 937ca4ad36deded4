// An HTTP service that blurs images with FFTs, which cost the same for any radius. Usage: blur-server.ts [port]
//   curl --data-binary @photo.jpg 'http://127.0.0.1:8080/?sigma=12' > blurred.png
import { once } from "node:events";
import { createServer, type IncomingMessage } from "node:http";
import type { AddressInfo } from "node:net";
import { buffer } from "node:stream/consumers";
import * as np from "cuda-node/array";
import sharp from "sharp";
import { chooseDevice } from "./choose-device.ts";

const MAX_BYTES = 16 << 20;
const MAX_PIXELS = 4096 * 4096;
const MAX_SIGMA = 100;

class BadRequest extends Error {}

/** A Gaussian blur of `[height, width, channels]`. */
function blur(pixels: np.NDArray, sigma: number): np.NDArray<"u8"> {
  const [height, width] = pixels.shape;
  // A transform wraps around, so a margin keeps each edge from bleeding into the other. Rounding
  // up gives sizes that transform quickly, and lets images of like sizes share a plan.
  const margin = Math.ceil(4 * sigma);
  const [rows, columns] = [height, width].map((size) => 32 * Math.ceil((size + 2 * margin) / 32));
  const planes = pixels.astype("f32").permuteDims([2, 0, 1]);
  const padded = planes.pad(
    [
      [0, 0],
      [margin, rows - height - margin],
      [margin, columns - width - margin],
    ],
    { mode: "edge" },
  );

  const down = np.fft.fftfreq(rows, { dtype: "f32" }).get(":", null);
  const across = np.fft.rfftfreq(columns, { dtype: "f32" });
  const gain = down
    .square()
    .add(across.square())
    .mul(-2 * (Math.PI * sigma) ** 2)
    .exp();
  const blurred = np.fft.irfft2(np.fft.rfft2(padded).mul(gain));

  const inside = blurred.get(
    ":",
    { start: margin, stop: margin + height },
    { start: margin, stop: margin + width },
  );
  return inside.permuteDims([1, 2, 0]).round().clip(0, 255).astype("u8");
}

async function answer(request: IncomingMessage): Promise<Buffer> {
  const sigma = Number(new URLSearchParams(request.url?.split("?")[1]).get("sigma") ?? 2);
  if (!(sigma > 0 && sigma <= MAX_SIGMA))
    throw new BadRequest(`sigma must be above 0, and at most ${MAX_SIGMA}.`);
  if (!(Number(request.headers["content-length"]) <= MAX_BYTES))
    throw new BadRequest(`Post an image of at most ${MAX_BYTES} bytes, with its length.`);

  const bytes = await buffer(request);
  const decode = async () =>
    sharp(bytes, { limitInputPixels: MAX_PIXELS })
      .flatten()
      .toColourspace("srgb")
      .raw()
      .toBuffer({ resolveWithObject: true });
  const image = await decode().catch((error: Error) => Promise.reject(new BadRequest(error.message)));
  const { width, height, channels } = image.info;
  if (Math.max(width, height) > 16_384) throw new BadRequest("A side may have at most 16,384 pixels.");
  const pixels = await blur(await np.fromImage(image), sigma).read();
  return sharp(pixels, { raw: { width, height, channels } }).png().toBuffer();
}

chooseDevice();
const server = createServer((request, response) =>
  answer(request).then(
    (png) => response.writeHead(200, { "content-type": "image/png" }).end(png),
    (error: Error) => response.writeHead(error instanceof BadRequest ? 400 : 500).end(error.message),
  ),
);
await once(server.listen(Number(process.argv[2] ?? 8080), "127.0.0.1"), "listening");
console.log(`http://127.0.0.1:${(server.address() as AddressInfo).port}/`);
