// The vocabulary of the annotation files: what C's declarations cannot say.
//
// Every name here is a pattern: a regular expression that must match the whole name, in any letter case.
// A function is named without its prefix, and a type without its prefix, underscores and suffixes, so
// `KernelNodeParams` names both `CUDA_KERNEL_NODE_PARAMS_v2` and `cudaKernelNodeParams`. A function's
// revision (`_v2`) and cuBLAS's `_64` may be left out. Where several entries match, the last wins.

export type Pattern = string;

/** A number, a neighbouring argument or field, or arithmetic on `{neighbours}`. */
export type Amount = number | string;

/** How long C may call a function. */
export type Life =
  | "once"
  | "untilExit"
  /** Once, after the work in a stream; or at every replay, if that stream is being captured. */
  | { readonly stream: Pattern }
  /** Until the named function gets the handle that this one returns. */
  | { readonly until: string };

type Crossing =
  /** An input, or an output, of one value. */
  | { readonly as: "in" | "out" | "inout" }
  /** A pointer that the caller gives or gets as a number. */
  | { readonly as: "address" }
  /** Device memory. */
  | { readonly as: "device" }
  | Numbers
  /** A new handle that decides the side of later calls' `numbers`, and cannot be asked about it. */
  | { readonly as: "sidedHandle"; readonly onHost: boolean }
  /** A `char` that is given as a string of one letter. */
  | { readonly as: "letter" }
  /** An array of addresses, or an output of sizes, with one item for each of at most `most` GPUs. */
  | { readonly as: "perGpu"; readonly most: number }
  /** Not offered to the caller, and zero or `value`. */
  | { readonly as: "hidden"; readonly value?: Amount }
  /** A field that looks like padding or a version, and is data. */
  | { readonly as: "shown" }
  /** The flags of `cuGetProcAddress`, which follow the per-thread default stream. */
  | { readonly as: "searchFlags" }
  /** A fixed array of binary data. */
  | { readonly as: "bytes" }
  /** An array that sets its count. Later arrays with the same count must be as long. */
  | { readonly as: "list"; readonly count: Pattern; readonly returned?: boolean }
  /** An array whose length is settled elsewhere. */
  | { readonly as: "sized"; readonly length: Amount; readonly returned?: boolean }
  | Room
  /** An array that C owns, and whose address it returns. */
  | { readonly as: "lent"; readonly count: Pattern }
  /** Memory that C reads or writes during the call. */
  | { readonly as: "host"; readonly extent: Amount }
  /** Code, as text or bytes. */
  | { readonly as: "image"; readonly count?: Pattern; readonly countsZero?: boolean }
  /** Bytes of code that C reads later, until the named function gets the handle that this one is first given. */
  | { readonly as: "keptImage"; readonly count: Pattern; readonly until: string }
  | { readonly as: "callback"; readonly life: Life }
  | { readonly as: "nativeCallback" | "sizeCallback" | "kernelArguments" }
  /** cuDLA's union of a count of tensors and a pointer to that many descriptors. */
  | { readonly as: "tensorAttribute" }
  | { readonly as: "options"; readonly values: Pattern; readonly count: Pattern; readonly until?: string }
  /** A `void*` whose type `tag` selects. With `inPlace` the pointer's own bits are the value. */
  | { readonly as: "attribute"; readonly direction: "in" | "out" | "inPlace"; readonly size?: Pattern }
  /** The same as an output, where the attributes in `lists` are lists of numbers. Its size and C's report follow it. */
  | { readonly as: "attributeOrList"; readonly lists: Pattern }
  | { readonly as: "attributes"; readonly tags: Pattern; readonly count: Pattern; readonly sizes?: Pattern };

/** A number that the library is asked for at the call. */
export interface Question {
  /** The function that answers, and the neighbour that it is asked about. */
  readonly ask: string;
  readonly about: Pattern;
  /** The C name of the attribute to ask for, if that function takes one. */
  readonly attribute?: string;
  /** Arithmetic on the `answer`. */
  readonly meaning?: string;
}

/** Numbers that may be the host's or the device's, such as `alpha`. C is done with the host's when it returns. */
export interface Numbers {
  readonly as: "numbers";
  /** Zero for the host. `madeAs` names a neighbour that was a `sidedHandle`. */
  readonly side: 0 | Question | { readonly madeAs: Pattern };
  /** Their `cudaDataType`, where C says `void`. Without it any typed array is taken. */
  readonly type?: Amount | Question;
  readonly length?: Amount;
  /** C only reads them, although it does not say `const`. */
  readonly readOnly?: boolean;
}

/** An array, text or bytes that C fills. */
export interface Room {
  readonly as: "room";
  /** The neighbour that tells C the capacity. The caller does not see it. */
  readonly count?: Pattern;
  readonly capacity:
    | Amount
    /** C reports what it needs, and is called again if `first` was too little. */
    | { readonly first: number }
    /** Another function, which takes the same inputs, gives the size. */
    | { readonly from: string };
  /** The output in which C says how much it filled, where that is not `count`. */
  readonly length?: Pattern;
  readonly binary?: boolean;
}

export type Note = Crossing & {
  readonly nullable?: boolean;
  /** The neighbour that selects the member of a union, or the type of an attribute. */
  readonly tag?: Pattern;
  /** C uses the pointer after the call. */
  readonly lasting?: boolean;
  /** The strings are source code, which may be given as bytes in any encoding. */
  readonly source?: boolean;
  /** The output explains a failure, and is "only" for that or "also" returned. */
  readonly explains?: "only" | "also";
  /** The C type that the pointer really leads to. */
  readonly target?: string;
  readonly rename?: string;
  /** The note is only for a `void*`, a `char*` that is not const, or a pointer to a struct. */
  readonly only?: "void*" | "char*" | "record*";
};

export type NoteOf<As extends Note["as"]> = Extract<Note, { as: As }>;

export type Notes = Readonly<Record<Pattern, Readonly<Record<Pattern, Note>>>>;

export interface UnionNote {
  /** The enum of tags. */
  readonly tags: Pattern;
  /** The field that holds the tag, where it is in the same record. */
  readonly field?: Pattern;
  /** The tags of each member that is not named like its tag. `null` is every tag. */
  readonly members?: Readonly<Record<string, Pattern | null>>;
}

export interface Annotations {
  /** The library's name in pathfinder. */
  readonly file: string;
  readonly error: string;
  /** The enum of statuses. A library with none never fails. */
  readonly statuses?: string;
  /** The page for a documentation group. */
  readonly page: (group: string | undefined) => string;
  /** Functions that give a status's name and description. */
  readonly nameStatus?: string;
  readonly describeStatus?: string;
  readonly inProgress?: string;
  readonly tooSmall?: string;
  readonly usesContext?: boolean;
  /** Whether a process that exits must wait for its promise forms, although they use a context. */
  readonly computes?: boolean;
  /** More symbols under which older releases export a function. */
  readonly olderSymbol?: (name: string, major: number) => string;

  /** What the major, minor and patch of a release count for in the library's own version number. */
  readonly versionWeights?: readonly [number, number, number];
  /** Whether a pointer to numbers is device memory unless a note says otherwise. */
  readonly deviceMemory?: boolean;
  /** The only functions that get a straight-line body, which is faster and many times longer. */
  readonly hot?: Pattern;
  /** Functions that the header declares and the library lacks, or has only as a stub. They get no binding. */
  readonly unusable?: Pattern;
  /** What to drop from the members of an enum, where that is more than they all share. */
  readonly enumPrefixes?: Readonly<Record<string, string>>;

  readonly functions: Notes;
  readonly records?: Notes;
  readonly unions?: Readonly<Record<Pattern, UnionNote>>;
  /** For each enum of attributes, the C type of each. `null` marks a member that is no attribute. */
  readonly attributes?: Readonly<Record<Pattern, Readonly<Record<Pattern, string | null>>>>;
  /** The full names of structs whose fields are not for callers, so that a pointer to one is a handle. */
  readonly opaque?: Pattern;
  /** The full names of structs that callers read from C's memory themselves. They get offsets, and no codec. */
  readonly laidOut?: Pattern;
  /** Integer types that are handles, and their brands. */
  readonly handles?: Readonly<Record<Pattern, string>>;
  /** Constants that the header gives in a form that its results never equal. */
  readonly constants?: Readonly<Record<string, number | bigint>>;

  /** Functions that can block, and so have a promise form. */
  readonly blocking?: readonly Pattern[];
  /** Functions that recurse as deeply as their input nests, and so need more stack than a caller has. */
  readonly recursive?: Pattern;
  /** Functions that crash when the calls for one handle come from several threads. */
  readonly oneThread?: Pattern;
  /** Functions that are done with host memory in structs when they return. */
  readonly borrowing?: Pattern;
  /** Functions for which a status means `false`. */
  readonly queries?: { readonly functions: Pattern; readonly notReady: string };
  /** Functions whose status is an answer, and not a failure. */
  readonly returnStatus?: Pattern;
  /** Functions whose result is a count, or a negated status. */
  readonly returnCount?: Pattern;
}

export const input = { as: "in" } as const;
export const optionalInput = { as: "in", nullable: true } as const;
export const out = { as: "out" } as const;
export const inout = { as: "inout" } as const;
export const address = { as: "address" } as const;
export const device = { as: "device" } as const;
export const hidden = { as: "hidden" } as const;
export const bytes = { as: "bytes" } as const;

export const list = (count: Pattern) => ({ as: "list", count }) as const;
export const optionalList = (count: Pattern) => ({ as: "list", count, nullable: true }) as const;
export const sized = (length: Amount) => ({ as: "sized", length }) as const;
export const host = (extent: Amount) => ({ as: "host", extent }) as const;
export const tagged = (tag: Pattern) => ({ as: "in", tag }) as const;
export const filled = (capacity: Amount, count?: Pattern): Room => ({ as: "room", capacity, count });
export const queried = (count: Pattern, first = 0): Room => ({ as: "room", count, capacity: { first } });
export const sizedBy = (from: string, count?: Pattern): Room => ({ as: "room", count, capacity: { from } });
export const binary = (room: Room): Room => ({ ...room, binary: true });

/** The pages of a manual that has one for each group. */
export const groupPages =
  (manual: string): Annotations["page"] =>
  (group) =>
    `https://docs.nvidia.com/${manual}/${group ? `group__${group.replaceAll("_", "__")}` : "index"}.html`;
