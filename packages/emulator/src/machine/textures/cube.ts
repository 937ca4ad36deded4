/** A face, and a place on it from 0 to 1. */
export type FacePlace = readonly [face: number, s: number, t: number];

/** Where a direction meets the cube. Of equal axes, the last wins. */
export function faceOf(x: number, y: number, z: number): FacePlace {
  const place = (face: number, s: number, t: number, major: number): FacePlace => [
    major < 0 ? face + 1 : face,
    (s / Math.abs(major) + 1) / 2,
    (t / Math.abs(major) + 1) / 2,
  ];
  if (Math.abs(z) >= Math.max(Math.abs(x), Math.abs(y))) return place(4, z < 0 ? -x : x, -y, z);
  return Math.abs(y) >= Math.abs(x) ? place(2, x, y < 0 ? -z : z, y) : place(0, x < 0 ? z : -z, -y, x);
}

/** The same place on the face that holds it, for one that lies past the edge of its own. */
export function overEdge([face, s, t]: FacePlace): FacePlace {
  const [u, v, sign] = [2 * s - 1, 2 * t - 1, face & 1 ? -1 : 1];
  if (face < 2) return faceOf(sign, -v, -sign * u);
  return face < 4 ? faceOf(u, sign, sign * v) : faceOf(sign * u, -v, sign);
}
