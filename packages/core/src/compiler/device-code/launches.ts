// A template kernel has code only for the arguments that the host's code launches it with. So each host function that
// leads to one gets a twin on the device, which nothing runs, and which names the same instances. The compiler then
// works out constants, aliases, deductions and `if constexpr` itself.
import { addTo } from "../../platform/groups.ts";
import { isIdentifier } from "../../signature/source-scan.ts";
import { type Declaration, declaratorIn } from "./declarations.ts";
import type { Line } from "./launch-code.ts";
import { Locals, valueLike } from "./locals.ts";
import type { Sides } from "./sides.ts";
import type { Span, Tokens } from "./tokens.ts";

/** A function, and the template parameters that tell its instances apart. */
interface Callee {
  readonly declaration: Declaration;
  readonly head: Span | undefined;
  /** What its instances are named by: itself, or its class. */
  readonly name: string;
}

/** The compiler instantiates no deeper. */
const DEEPEST_CALL = 200;

const PREAMBLE = [
  // It needs a body for a type in an unnamed namespace.
  "template<class T> __device__ T& cuda_node_value() { for (;;); }",
  "template<class T> using cuda_node_same = T;",
];

export class Launches {
  readonly lines: Line[] = PREAMBLE.map((text) => ({ text, needs: [] }));
  readonly #tokens: Tokens;
  readonly #sides: Sides;
  /** The template kernels, and the host's templates that lead to one. */
  readonly #callees = new Map<string, Callee[]>();
  /** The first line of each twin. */
  readonly #twins = new Map<Declaration, Line>();

  #depth = 0;

  constructor(tokens: Tokens, sides: Sides) {
    this.#tokens = tokens;
    this.#sides = sides;
    const functions = sides.all
      .filter(({ kind, body }) => kind === "function" && body)
      .map((each) => this.#calleeOf(each));
    for (const each of functions) if (each.head && sides.isKernel(each.declaration)) this.#addCallee(each);
    if (this.#callees.size === 0) return;
    const hosts = functions.filter(({ declaration }) => sides.isHost(declaration));
    const users = new Map<string, Callee[]>();
    for (const host of hosts.filter(({ head }) => head)) {
      for (const word of new Set(tokens.slice(host.declaration.body as Span))) addTo(users, word, host);
    }
    for (const name of this.#callees.keys()) for (const host of users.get(name) ?? []) this.#addCallee(host);
    for (const host of hosts) if (!host.head) this.#twinOf(host);
    for (const each of sides.all) {
      const isExplicit =
        each.isInstance && each.templates.length === 0 && !each.specifiers.includes("extern");
      const isOther = each.kind === "variable" || each.kind === "alias";
      if (each.owner || sides.isKernel(each) || !(isExplicit || (isOther && each.templates.length === 0)))
        continue;
      this.#twinOf({ declaration: each, head: undefined, name: "" });
    }
  }

  #calleeOf(declaration: Declaration): Callee {
    const { templates, owner, qualifier, names, isInstance } = declaration;
    const heads = [...(owner && !owner.isInstance ? owner.templates : []), ...(isInstance ? [] : templates)];
    const isOfClass = owner
      ? heads[0] !== templates[0]
      : this.#sides.named(qualifier).some((each) => each.templates.length > 0);
    return { declaration, head: heads[0], name: (isOfClass && (owner?.names[0] ?? qualifier)) || names[0] };
  }

  #addCallee(callee: Callee): void {
    const known = this.#callees.get(callee.name) ?? [];
    if (!known.includes(callee)) this.#callees.set(callee.name, [...known, callee]);
  }

  /** Writes the twin after those that it calls. */
  #twinOf(callee: Callee): Line {
    const { declaration, head } = callee;
    const known = this.#twins.get(declaration);
    if (known) return known;
    const tokens = this.#tokens;
    const template = head ? `template<${this.#withoutDefaults(head).join(", ")}>` : "inline";
    const first = {
      text: `${opening(declaration)} ${template} __device__ void ${twinName(declaration)}() {`,
      needs: head ? [this.#declare(callee, head)] : [],
    };
    this.#twins.set(declaration, first);
    const body: Line[] = [];
    if (head && this.#sides.isKernel(declaration)) {
      const types = this.#withoutDefaults(tokens.inside(declaration.parameters as number));
      const instance = `&${declaration.names[0]}<${this.#argumentsFor(head)}>`;
      body.push({ text: `void (*cuda_node_kernel)(${types.join(", ")}) = ${instance};`, needs: [first] });
    } else {
      const locals = new Locals(tokens, this.#sides, declaration);
      const within = head && { name: twinName(declaration), own: this.#argumentsFor(head) };
      const { start, end } =
        declaration.kind === "function" ? (declaration.body ?? declaration) : declaration;
      for (let at = start; at < end; at++) {
        for (const each of this.#callees.get(tokens.words[at]) ?? []) {
          const call = this.#callAt(at, each, locals, declaration);
          if (call)
            body.push({
              text: locals.around(at, call.text),
              site: at,
              within,
              needs: [first, ...call.needs],
            });
        }
      }
    }
    const last = { text: `}${closing(declaration)}`, needs: [first] };
    if (head || body.length > 0)
      this.lines.push(first, ...new Map(body.map((line) => [line.text, line])).values(), last);
    return first;
  }

  /** A twin may call itself. A specialisation has a twin of its own, and may be what ends that. */
  #declare({ declaration, name }: Callee, head: Span): Line {
    const tokens = this.#tokens;
    const declare = (text: string, needs: Line[]): Line => {
      const line = { text: `${opening(declaration)} ${text}${closing(declaration)}`, needs };
      this.lines.push(line);
      return line;
    };
    const twin = `__device__ void ${twinName(declaration)}`;
    const primary = declare(`template<${this.#withDefaults(declaration, head)}> ${twin}();`, []);
    if (this.#sides.isKernel(declaration)) return primary;
    for (const { start, end, templates, body, namespaces } of this.#sides.named(name)) {
      const isFull = templates.length === 1 && templates[0].start === templates[0].end;
      if (!isFull || !body || `${namespaces}` !== `${declaration.namespaces}`) continue;
      const open = start + tokens.slice({ start, end }).indexOf(name) + 1;
      const after = tokens.words[open] === "<" && tokens.afterArguments(open);
      if (after) declare(`template<> ${twin}${tokens.spell({ start: open, end: after })}() {}`, [primary]);
    }
    return primary;
  }

  /** A call to the callee's twin, for the mention of its name at `at`. */
  #callAt(at: number, callee: Callee, locals: Locals, caller: Declaration): Line | undefined {
    const tokens = this.#tokens;
    const { words } = tokens;
    const { declaration } = callee;
    const afterName = words[at + 1] === "<" ? tokens.afterArguments(at + 1) : at + 1;
    if (afterName === undefined) return undefined;
    const explicit = afterName > at + 1 ? tokens.items({ start: at + 2, end: afterName - 1 }) : [];
    let open = afterName;
    if (words[open] === "<<<")
      while (open < words.length && words.slice(open - 3, open + 1).join("") !== ">>>(")
        open = tokens.after(open);
    const isCall = words[open] === "(" && callee.name === declaration.names[0];
    const given = isCall ? tokens.items(tokens.inside(open)) : [];
    const parameters = tokens.items(tokens.inside(declaration.parameters as number));
    const isLaunch = open > afterName;
    if (
      isCall &&
      (!this.#takes(callee, parameters, given.length) ||
        (caller.body && isLaunch !== this.#sides.isKernel(declaration)))
    )
      return undefined;
    if (!isCall && afterName === at + 1) return undefined;

    if (this.#depth >= DEEPEST_CALL) return undefined;
    this.#depth++;
    const twin = this.#twinOf(callee);
    this.#depth--;
    const typed = (argument: Span): string | undefined =>
      caller.body ? locals.typed(argument) : valueLike(tokens, argument);
    const pairs = this.#deducing(callee, explicit.length, given.map(typed));
    const head = callee.head as Span;
    const target = `${qualified(declaration)}${twinName(declaration)}`;
    const spelt = `<${explicit.map((each) => tokens.spell(each)).join(", ")}>`;
    if (pairs.length === 0) return { text: `${target}${spelt}();`, needs: [twin] };

    const name = `cuda_node_deduce_${at}_${declaration.start}`;
    const list = pairs.flatMap(([parameter]) => parameter || []).join(", ");
    const text = `template<${this.#withDefaults(declaration, head)}> __device__ void ${name}(${list}) { ${target}<${this.#argumentsFor(head)}>(); }`;
    const deducer = { text: `${opening(declaration)} ${text}${closing(declaration)}`, needs: [twin] };
    this.lines.push(deducer);
    return {
      text: `${qualified(declaration)}${name}${spelt}(${pairs.map(([, value]) => value).join(", ")});`,
      needs: [deducer],
    };
  }

  /** The parameters and values that tell the template arguments after the first `spelt`. A pack is written once. */
  #deducing(
    { declaration, head }: Callee,
    spelt: number,
    values: readonly (string | undefined)[],
  ): [parameter: string, value: string][] {
    const tokens = this.#tokens;
    const parameters = tokens.items(tokens.inside(declaration.parameters as number));
    const unknown = tokens.items(head as Span).slice(spelt);
    const undeduced = new Set(unknown.map((each) => tokens.words[declaratorIn(tokens, each) ?? -1]));
    const pairs: [string, string][] = [];
    for (const [index, value] of values.entries()) {
      const parameter = parameters[Math.min(index, parameters.length - 1)];
      const words = tokens.slice(parameter);
      if (!value || !words.some((word) => undeduced.has(word))) continue;
      pairs.push([index < parameters.length ? this.#withoutDefault(parameter) : "", value]);
      if (!words.includes("...")) for (const word of words) undeduced.delete(word);
    }
    return pairs;
  }

  /** A default may be on another declaration, so fewer arguments will do unless the name is overloaded. */
  #takes({ name }: Callee, parameters: readonly Span[], count: number): boolean {
    if (count <= parameters.length && this.#callees.get(name)?.length === 1) return true;
    const words = parameters.map((each) => this.#tokens.slice(each));
    return (
      words.at(-1)?.includes("...") ||
      (count <= words.length &&
        words.slice(count).every((each) => each.includes("=") || `${each}` === "void"))
    );
  }

  #withoutDefault({ start, end }: Span): string {
    const equals = this.#tokens.slice({ start, end }).indexOf("=");
    return this.#tokens
      .spell({ start, end: equals < 0 ? end : start + equals })
      .replace("__grid_constant__", "");
  }

  #withoutDefaults(list: Span): string[] {
    return this.#tokens.items(list).map((each) => this.#withoutDefault(each));
  }

  /** Only a template's first declaration may have its defaults. */
  #withDefaults(declaration: Declaration, head: Span): string {
    const bare = (span: Span): string => this.#withoutDefaults(span).join();
    const first = this.#sides
      .named(declaration.names[0])
      .find(({ templates: [each], body }) => each && !body && bare(each) === bare(head));
    return this.#tokens.spell(first && first.start < declaration.start ? first.templates[0] : head);
  }

  /** The template's own parameters, as arguments. Those from the first unnamed one on have defaults. */
  #argumentsFor(head: Span): string {
    const tokens = this.#tokens;
    const names: string[] = [];
    for (const item of tokens.items(head)) {
      const at = declaratorIn(tokens, item);
      const isNamed =
        at !== undefined &&
        at > item.start &&
        tokens.words[at - 1] !== "::" &&
        /^[,=>)]$/.test(tokens.words[at + 1]);
      if (!isNamed) break;
      names.push(tokens.words[at] + (tokens.words[at - 1] === "..." ? "..." : ""));
    }
    return names.join(", ");
  }
}

function twinName({ start }: Declaration): string {
  return `cuda_node_twin_${start}`;
}

function opening({ namespaces }: Declaration): string {
  return namespaces.map((head) => `${head} {`).join(" ");
}

function closing({ namespaces }: Declaration): string {
  return " }".repeat(namespaces.length);
}

function qualified({ namespaces }: Declaration): string {
  const names = namespaces.flatMap(
    (head) => head.replace(/__attribute__.*|\[\[.*\]\]/, "").match(/\w+/g) ?? [],
  );
  return ["", ...names.filter(isIdentifier), ""].join("::");
}
