// Which side a declaration is for, by nvcc's rules.
import { addTo } from "../../platform/groups.ts";
import { isIdentifier } from "../../signature/source-scan.ts";
import { type Declaration, looksLikeMacro, withMembers } from "./declarations.ts";
import type { Tokens } from "./tokens.ts";

const ON_DEVICE = /^__(global|device|constant|shared|managed)__$/;

const UNEVALUATED = /^(decltype|sizeof|noexcept|requires)$/;
/** What asks about constructors and operators, which it need not name. */
const ASKS_OF_UNNAMED =
  /^(declval|requires|invoke_result|is_\w*(constructible|assignable|destructible|convertible|copyable|invocable|trivial|pod))(_[tv])?$/;
const UNNAMED = "operator";
const KERNEL = /^__global__$/;

export class Sides {
  readonly #tokens: Tokens;
  readonly #defaultDevice: boolean;
  readonly #host = new Set<Declaration>();
  readonly #inspected: ReadonlySet<string>;
  /** Every declaration, at any depth, by each of its names. */
  readonly byName = new Map<string, Declaration[]>();
  readonly all: readonly Declaration[];

  /** `defaultDevice` is the option of that name. */
  constructor(tokens: Tokens, declarations: readonly Declaration[], defaultDevice: boolean) {
    this.#tokens = tokens;
    this.#defaultDevice = defaultDevice;
    this.all = declarations.flatMap((each) => [...withMembers(each)]);
    for (const each of this.all) for (const name of each.names) addTo(this.byName, name, each);
    for (const each of this.all) if (this.#runsOnHost(each)) this.#host.add(each);
    this.#inspected = this.#namesInspected();
  }

  /** The names that may be those of functions, in the `decltype`, `sizeof` and the like of code that is not the host's. */
  #namesInspected(): Set<string> {
    const tokens = this.#tokens;
    const { words } = tokens;
    const hostEnds = new Map(Array.from(this.#host, ({ start, end }) => [start, end]));
    const names = new Set<string>();
    for (let at = 0, operandEnd = 0; at < words.length; at = hostEnds.get(at) ?? at + 1) {
      if (ASKS_OF_UNNAMED.test(words[at]) && !tokens.files[at].startsWith("cuda-node/")) names.add(UNNAMED);
      if (at < operandEnd) {
        if (/^[(<]$/.test(words[at + 1]) || words[at - 1] === "::") names.add(words[at]);
      } else if (UNEVALUATED.test(words[at]) && /^[({]$/.test(words[at + 1])) {
        operandEnd = tokens.after(at + 1);
        if (words[at] === "requires" && words[operandEnd] === "{") operandEnd = tokens.after(operandEnd);
      }
    }
    return names;
  }

  /** Whether device code may ask about a host's function without calling it. Its absence would change the answer. */
  isInspected(declaration: Declaration): boolean {
    const { kind, names, specifiers } = declaration;
    const isUnnamed = specifiers.includes("operator") || this.isSpecial(declaration);
    return (
      kind === "function" && this.isHost(declaration) && this.#inspected.has(isUnnamed ? UNNAMED : names[0])
    );
  }

  isHost(declaration: Declaration): boolean {
    return this.#host.has(declaration);
  }

  get hasHostCode(): boolean {
    return this.#host.size > 0;
  }

  get hasDeviceCode(): boolean {
    return this.#tokens.words.some((word) => ON_DEVICE.test(word));
  }

  /** A mark may follow the parameters, or be swallowed by a mistake before it. */
  isMarked(declaration: Declaration, mark = ON_DEVICE): boolean {
    const end =
      declaration.kind === "function" ? (declaration.body?.start ?? declaration.end) : declaration.start;
    const head = [...declaration.specifiers, ...this.#tokens.slice({ start: declaration.start, end })];
    return head.some((word) => mark.test(word));
  }

  isKernel(declaration: Declaration): boolean {
    return this.isMarked(declaration, KERNEL) || this.#inherits(declaration, KERNEL);
  }

  /** A template's instance need not repeat its mark. */
  #inherits({ names, isInstance }: Declaration, mark: RegExp): boolean {
    const primaries = isInstance
      ? this.named(names[0]).filter((each) => !each.isInstance && each.templates.length > 0)
      : [];
    return primaries.length > 0 && primaries.every((each) => this.isMarked(each, mark));
  }

  named(name: string | undefined): readonly Declaration[] {
    return this.byName.get(name as string) ?? [];
  }

  isClass(name: string | undefined): boolean {
    return this.named(name).some(({ kind }) => kind === "class");
  }

  /** Whether it is a constructor or a destructor. */
  isSpecial({ names: [name], owner, qualifier }: Declaration): boolean {
    return name === (qualifier ?? owner?.names[0]);
  }

  #runsOnHost(declaration: Declaration): boolean {
    const { kind, specifiers, owner } = declaration;
    if (this.isMarked(declaration) || this.isKernel(declaration)) return false;
    if (specifiers.includes("constexpr") || specifiers.includes("consteval")) return false;
    if (this.#defaultDevice) return specifiers.includes("__host__") || declaration.names[0] === "main";
    if (kind === "variable") {
      const isConstant = specifiers.lastIndexOf("const") > specifiers.lastIndexOf("*");
      const isDeclaration = declaration.names.length > 0 && declaration.end > declaration.start + 2;
      return (
        isDeclaration &&
        !isConstant &&
        (!owner || specifiers.includes("static")) &&
        !this.#swallowsKernel(declaration)
      );
    }
    if (kind !== "function" || this.#mayBeMarkedByMacro(declaration)) return false;
    const [before, last] = this.#tokens.words.slice(declaration.end - 3, declaration.end - 1);
    if (owner && before === "=" && /^(default|delete)$/.test(last)) return false;
    if (this.#inherits(declaration, ON_DEVICE)) return false;
    // Out of its class, a member's definition need not repeat the mark.
    const declared = this.named(declaration.qualifier)
      .flatMap(({ members }) => members)
      .filter(({ names, body }) => names[0] === declaration.names[0] && !body);
    return declared.length === 0 || !declared.every((each) => this.isMarked(each));
  }

  #swallowsKernel(declaration: Declaration): boolean {
    return this.#tokens.slice(declaration).includes("__global__");
  }

  /** A header that was left out may define `HOST_DEVICE`, or a macro that declares fields. The compiler then says so. */
  #mayBeMarkedByMacro(declaration: Declaration): boolean {
    const { specifiers, owner, templates } = declaration;
    const own = templates.flatMap((span) => this.#tokens.slice(span));
    const isUnknown = (word: string): boolean => looksLikeMacro(word) && !own.includes(word);
    if (specifiers.length === 1)
      return Boolean(owner) && isUnknown(specifiers[0]) && !this.isSpecial(declaration);
    const words = specifiers.filter(
      (word, at) =>
        specifiers[at + 1] !== "::" &&
        (isIdentifier(word) || /^(void|bool|int|float|double|auto|unsigned)$/.test(word)),
    );
    return (
      words.length > 2 &&
      words
        .slice(0, -1)
        .some((word) => isUnknown(word) && !this.byName.has(word) && !/API|EXPORT|CALL/.test(word))
    );
  }
}
