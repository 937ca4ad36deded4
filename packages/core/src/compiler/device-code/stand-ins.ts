// What is written in place of a host's member, and of a declaration that does not compile.
//
// A declaration is reached by its name alone, so one that does not compile may be of no use. It is then spoilt:
// replaced by something that compiles, and that is an error to use. It never just goes where another of its name
// could silently take its place.
import type { Declaration } from "./declarations.ts";
import type { Sides } from "./sides.ts";
import type { Span, Tokens } from "./tokens.ts";

/** What the body of a spoilt function calls, with the function's number after it. Nothing defines it. */
export const SPOILT = "cuda_node_spoilt_";

/** No function that device code can call takes these libraries' types, unless they compile. */
const FOREIGN_TYPE = /\b(std|at|c10|torch|thrust) ?::/;

/** What stands in for a part of a declaration. */
export interface Replacement extends Span {
  readonly text: string;
}

/** An error in a declaration. */
export interface Fault {
  readonly line: number;
  readonly message: string;
  /** Whether the declaration's body has been spoilt already. */
  readonly isRepeated: boolean;
}

export function replacing({ start, end }: Span, text: string): Replacement {
  return { start, end, text };
}

export class StandIns {
  readonly #tokens: Tokens;
  readonly #sides: Sides;

  constructor(tokens: Tokens, sides: Sides) {
    this.#tokens = tokens;
    this.#sides = sides;
  }

  /** What a class needs of a host's member, to keep its layout and its other constructors' meaning. */
  forMember(member: Declaration): string {
    const { kind, names, specifiers, parameters, start, end } = member;
    if (kind !== "function") return "";
    const virtual = specifiers.includes("virtual") ? "virtual " : "";
    if (specifiers.includes("~")) return `${virtual}__device__ ~${names[0]}() {}`;
    if (virtual) return `virtual __device__ void cuda_node_host_${start}() {}`;
    if (!this.#sides.isSpecial(member)) return "";
    // A __shared__ or __constant__ variable may have a constructor that does nothing.
    const isEmpty = this.#tokens.slice({ start: parameters as number, end }).join("") === "(){}";
    return `__device__ ${names[0]}${isEmpty ? "() {}" : `(char (*)[${start}], char (*)[${start}]);`}`;
  }

  /** `undefined` if nothing can stand in for it safely. */
  spoiling(declaration: Declaration, fault: Fault): Replacement | undefined {
    const { kind } = declaration;
    const part = fault.isRepeated ? undefined : this.#spoiltBody(declaration, fault);
    if (part) return part;
    const text =
      kind === "assertion"
        ? ""
        : kind === "function"
          ? this.#forFunction(declaration, fault)
          : this.#forOther(declaration, fault);
    return text === undefined ? undefined : replacing(declaration, text);
  }

  /** A function then calls what nothing defines, and a class is incomplete. */
  #spoiltBody(declaration: Declaration, { line }: Fault): Replacement | undefined {
    const { kind, body, names, start, end, specifiers } = declaration;
    if (body === undefined) return undefined;
    if (kind === "function") {
      const text = `{ __device__ void ${SPOILT}${start}(); ${SPOILT}${start}(); for (;;); }`;
      return line >= this.#tokens.lines[body.start] ? replacing(body, text) : undefined;
    }
    const isNamed =
      specifiers.includes(names[0]) && !specifiers.some((word) => /^(enum|typedef)$/.test(word));
    return isNamed && !declaresField(declaration) && !this.#sides.isMarked(declaration)
      ? replacing({ start: body.start, end }, ";")
      : undefined;
  }

  #forFunction(declaration: Declaration, fault: Fault): string | undefined {
    const { names, start, qualifier, isInstance, owner, specifiers } = declaration;
    const isSpecial = this.#sides.isSpecial(declaration);
    const isOperator = names[0] === "operator";
    if (owner && (isOperator || isSpecial) && mayBeAnyType(fault)) return undefined;
    if (specifiers.includes("virtual") || isSpecial) return owner ? this.forMember(declaration) : "";
    if (specifiers.length === 1) return owner ? undefined : "";
    if (isInstance) return this.#forSpecialisation(declaration, fault);
    if (isOperator || qualifier || isForeign(this.#headOf(declaration), fault)) return "";
    const linkage = owner ? "" : 'extern "C++" ';
    return `${linkage}template<int (*)[${start}] = nullptr, class... A> __device__ void ${names[0]}(A&&...) = delete;`;
  }

  #forOther(declaration: Declaration, fault: Fault): string | undefined {
    const { kind, names, qualifier, isInstance, owner, body } = declaration;
    if (declaresField(declaration)) return undefined;
    if (isInstance) return this.#forSpecialisation(declaration, fault);
    // The class is declared already, and no other can take its place.
    if (kind === "class" && !body && fault.message.includes("declaration is incompatible with")) return "";
    if (owner) return names.map((name) => `template<int> struct ${name};`).join(" ");
    const declaresNothing = kind === "using namespace" || (qualifier && kind !== "alias");
    return declaresNothing ? "" : names.map((name) => `namespace ${name} {}`).join(" ");
  }

  /** Its template would take its place, so it goes only if nothing could have used it. */
  #forSpecialisation(declaration: Declaration, fault: Fault): string | undefined {
    if (fault.message.includes("cannot be specialized")) return undefined;
    const fromArguments = this.#headOf(declaration).replace(/^[^<]*<[^<]*/, "");
    const hasNoTemplate = new RegExp(`${declaration.names[0]}"? is not a template`).test(fault.message);
    return hasNoTemplate || isForeign(fromArguments, fault) ? "" : undefined;
  }

  #headOf({ start, body, end }: Declaration): string {
    return this.#tokens.spell({ start, end: body?.start ?? end });
  }
}

/** What follows the body of a class's class is a field, which cannot go. */
function declaresField({ owner, body, end, specifiers }: Declaration): boolean {
  return Boolean(owner && body && body.end < end - 1 && !specifiers.includes("typedef"));
}

/** A header that is missing may have made a name an alias of a type that calls do pass. */
function mayBeAnyType({ message }: Fault): boolean {
  return /identifier "\w+" is undefined|expected a type/.test(message.split("\n")[0]);
}

function isForeign(code: string, fault: Fault): boolean {
  return !mayBeAnyType(fault) && FOREIGN_TYPE.test(code);
}
