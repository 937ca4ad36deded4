// The pointers of the maths libraries: device memory, and numbers that may be on either side of the bus.
import type { Amount, Numbers, Question } from "../annotations/notes.ts";
import { type CPointer, type CType, isEnum, isPointer } from "../model.ts";
import type { Crossing, Group, Member } from "./members.ts";
import { functionName } from "./names.ts";
import type { Types } from "./values.ts";

export const DEVICE: Crossing = { codec: "$.address", input: "DevicePointer | null" };

/** What the 16-bit floats are to C. */
const HALF = "short unsigned int";

/** The `cudaDataType` and typed array of each C type. */
const NUMBER_TYPES: Readonly<Record<string, readonly [dataType: number, array: string]>> = {
  float: [0, "Float32Array"],
  double: [1, "Float64Array"],
  [HALF]: [2, "Uint16Array"],
  "complex float": [4, "Float32Array"],
  "complex double": [5, "Float64Array"],
  int: [10, "Int32Array"],
  "unsigned int": [12, "Uint32Array"],
  int64_t: [24, "BigInt64Array"],
  "long long unsigned int": [26, "BigUint64Array"],
};
const UNKNOWN_TYPE = -1;

/** The type of each half of a complex number, or nothing for any other type. */
export function complexPart({ model }: Types, type: CType): "float" | "double" | undefined {
  for (let name = type; typeof name === "string"; name = model.types[name]) {
    if (name === "float2") return "float";
    if (name === "double2") return "double";
  }
  return undefined;
}

function numberName(types: Types, type: CType): string {
  const part = complexPart(types, type);
  const real = types.resolve(type);
  return part ? `complex ${part}` : typeof real === "string" ? real : "";
}

const FLOATING = /^((complex )?(float|double)|short unsigned int|unsigned char|void)$/;
const HOST_NAME = /^(alpha|beta|h_)|host/i;

/**
 * Whether a pointer is the device's by default. An integer that C writes is as often the host's, as a size
 * is, and so is a `void**`.
 */
export function isDeviceMemory(types: Types, { name, type }: Member): boolean {
  const { pointer, const: isConst } = type as CPointer;
  if (HOST_NAME.test(name)) return false;
  if (isPointer(pointer))
    return FLOATING.test(numberName(types, pointer.pointer)) && (isConst || pointer.pointer !== "void");
  const target = numberName(types, pointer);
  return FLOATING.test(target) || (isConst === true && target in NUMBER_TYPES);
}

function attributeNumber({ model }: Types, name: string): number {
  const found = Object.values(model.types).find((type) => isEnum(type) && name in type.members);
  if (!found || !isEnum(found)) throw new Error(`No enum has the member ${name}.`);
  return found.members[name];
}

function quantity(group: Group, member: Member, amount: Amount | Question | Numbers["side"]): string {
  if (typeof amount === "number") return `$.fixed(${amount})`;
  if (typeof amount === "string") return group.amount(member, amount);
  const distance = (pattern: string): number => group.find(pattern).offset - member.offset;
  if ("madeAs" in amount) return `$.sideOf(${distance(amount.madeAs)})`;
  const attribute = amount.attribute ? `, ${attributeNumber(group.types, amount.attribute)}` : "";
  const answer = `$.asked(library, "${functionName(amount.ask, "")}", ${distance(amount.about)}${attribute})`;
  return amount.meaning ? `$.formula([${answer}], (answer) => ${amount.meaning})` : answer;
}

export function numbers(group: Group, member: Member, note: Numbers): Crossing {
  const { side, length = 1 } = note;
  const name = numberName(group.types, group.targetOf(member));
  if (name !== "void" && !(name in NUMBER_TYPES)) throw new Error(`A ${name} is not a kind of number.`);
  const [type, array] = NUMBER_TYPES[name] ?? [note.type ?? UNKNOWN_TYPE, "ArrayBufferView"];
  const writable = !(member.type as CPointer).const && !note.readOnly;
  const isOne = !writable && length === 1 && name !== HALF;
  const forms = [
    ...(isOne ? ["number"] : []),
    ...(isOne && /complex|void/.test(name) ? ["Complex"] : []),
    array,
    ...(side === 0 ? [] : ["DevicePointer"]),
  ];
  const amounts = [type, length, side].map((amount) => quantity(group, member, amount));
  return { codec: `$.hostOrDevice(${amounts.join(", ")}, ${writable})`, input: forms.join(" | "), rank: 2 };
}

export function perGpu(group: Group, member: Member, most: number): Crossing {
  if (group.targetOf(member) === "size_t") return { codec: `$.largestSize(${most})`, output: "number" };
  return { codec: `$.paddedList($.address, ${most})`, input: "readonly DevicePointer[]" };
}
