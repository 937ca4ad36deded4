import { basename } from "node:path";
import { XMLParser } from "fast-xml-parser";
import { type CField, type CSignature, type CType, isArray } from "../model.ts";
import { run, type Unit } from "./front-end.ts";

/** One element of castxml's output. */
export interface Node {
  readonly tag: string;
  readonly attributes: Readonly<Record<string, string>>;
  readonly children: readonly Node[];
}

/** Typedefs whose meaning is the same on every platform, while their definition is not. */
const STANDARD = /^(u?int(8|16|32|64|ptr)_t|s?size_t|off_t|loff_t|FILE)$/;
const TAGS: Record<string, string> = { Struct: "struct", Union: "union", Enumeration: "enum" };

function toNode(element: Record<string, unknown>): Node {
  const tag = Object.keys(element).find((key) => key !== ":@") as string;
  const children = (element[tag] as Record<string, unknown>[]).map(toNode);
  return { tag, attributes: (element[":@"] ?? {}) as Node["attributes"], children };
}

/** The declarations of a translation unit, as castxml sees them. */
export class Declarations {
  /** Every named type that has been asked about, and those that they mention. */
  readonly types: Record<string, CType> = {};
  /** The header that declares each of `types`. */
  readonly origins = new Map<string, string>();
  readonly nodes: readonly Node[];
  readonly #byId: Map<string, Node>;

  readonly #unit: Unit;
  #asCpp: Declarations | undefined;

  constructor(unit: Unit, language: "c" | "c++" = "c") {
    this.#unit = unit;
    const xml = run("castxml", unit, ["-x", language, "--castxml-output=1", "-o", "-"]);
    const options = { preserveOrder: true, ignoreAttributes: false, attributeNamePrefix: "" };
    const document = new XMLParser({ ...options, ignoreDeclaration: true, processEntities: false }).parse(
      xml,
    );
    this.nodes = toNode(document[0]).children;
    this.#byId = new Map(this.nodes.map((node) => [node.attributes.id, node]));
  }

  pathOf(node: Node): string {
    return this.#byId.get(node.attributes.file)?.attributes.name ?? "";
  }

  signature(node: Node): CSignature {
    const parameters = node.children
      .filter((child) => child.tag === "Argument")
      .map(({ attributes }, index) => {
        const written = this.type(attributes.original_type ?? attributes.type);
        const decays = !isArray(written) || written.length === 0;
        return {
          name: attributes.name ?? `arg${index}`,
          type: decays ? this.type(attributes.type) : written,
        };
      });
    return { returns: this.type(node.attributes.returns), parameters };
  }

  type(id: string): CType {
    const node = this.#node(id);
    const { name, type, max } = node.attributes;
    switch (node.tag) {
      case "FundamentalType":
        return name;
      case "CvQualifiedType":
      case "ElaboratedType":
        return this.type(type);
      case "PointerType":
        return { pointer: this.type(type), ...(this.#node(type).attributes.const && { const: true }) };
      case "ArrayType":
        return { array: this.type(type), length: max === "" ? 0 : Number(max) + 1 };
      case "FunctionType":
        return this.signature(node);
      case "Typedef":
        return STANDARD.test(name) ? name : this.#define(name, node, () => this.type(type));
      default:
        if (!(node.tag in TAGS)) throw new Error(`castxml gave a ${node.tag}, which the model cannot hold.`);
        return name
          ? this.#define(`${TAGS[node.tag]} ${name}`, node, () => this.#body(node))
          : this.#body(node);
    }
  }

  #node(id: string): Node {
    return this.#byId.get(id) as Node;
  }

  #define(name: string, node: Node, definition: () => CType): string {
    if (!this.origins.has(name)) {
      this.origins.set(name, basename(this.pathOf(node)));
      this.types[name] = definition();
    }
    return name;
  }

  #body(node: Node): CType {
    const { incomplete, members = "", size, align } = node.attributes;
    if (node.tag === "Enumeration") {
      const values = node.children.map(({ attributes }) => [attributes.name, Number(attributes.init)]);
      return { members: Object.fromEntries(values) };
    }
    if (incomplete) return { opaque: true };
    if (members === "") return this.#nested(node.attributes.name);
    const fields = members
      .split(" ")
      .map((id) => this.#node(id))
      .filter((member) => member?.tag === "Field")
      .map((member) => this.#field(member));
    return {
      ...(node.tag === "Union" && { union: true }),
      size: Number(size) / 8,
      align: Number(align) / 8,
      fields,
    };
  }

  /** In C, castxml lists no members for a named struct that is defined inside another. In C++ it does. */
  #nested(name: string): CType {
    this.#asCpp ??= new Declarations(this.#unit, "c++");
    const twin = this.#asCpp.nodes.find(({ attributes }) => attributes.name === name && attributes.members);
    if (!twin) throw new Error(`castxml gave no members for struct ${name}.`);
    return this.#asCpp.#body(twin);
  }

  #field({ attributes: { name, type, offset, bits } }: Node): CField {
    const bit = Number(offset);
    if (bits === undefined) return { name, type: this.type(type), offset: bit / 8 };
    return { name, type: this.type(type), offset: (bit >> 5) * 4, bits: [bit & 31, Number(bits)] };
  }
}
