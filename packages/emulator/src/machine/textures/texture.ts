// Textures and surfaces, as a kernel sees them.

export type Channel = "u8" | "u16" | "u32" | "s8" | "s16" | "s32" | "f16" | "f32";
export type AddressMode = "wrap" | "clamp" | "mirror" | "border";

/** Rows of texels in ordinary memory. An absent axis has a size of 1, and layers and faces are the depth. */
export interface Texels {
  readonly address: number;
  readonly pitch: number;
  readonly width: number;
  readonly height: number;
  readonly depth: number;
  readonly channel: Channel;
  readonly channels: number;
  /** The size of one texel. */
  readonly bytes: number;
}

export interface Sampling {
  readonly addressModes: readonly AddressMode[];
  readonly filters: boolean;
  readonly normalizedCoordinates: boolean;
  /** Whether integers are read as they are, and not as fractions of their range. */
  readonly asIntegers: boolean;
  readonly srgb: boolean;
  readonly seamless: boolean;
  /** Four words. */
  readonly border: Int32Array;
  readonly anisotropy: number;
  readonly blendsLevels: boolean;
  readonly bias: number;
  readonly levelRange: readonly [first: number, last: number];
}

export interface Texture {
  readonly levels: readonly Texels[];
  readonly sampling: Sampling;
}

/** A context's objects, by their handles. */
export interface TextureObjects {
  readonly textures: Map<number, Texture>;
  readonly surfaces: Map<number, Texels>;
}
