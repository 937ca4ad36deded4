// Chooses the declarations that device code reaches, and writes them with the rest blanked, so that lines stay.
import { addTo } from "../../platform/groups.ts";
import type { ByteText } from "../text.ts";
import { type Declaration, withMembers } from "./declarations.ts";
import type { Sides } from "./sides.ts";
import { type Replacement, replacing, StandIns } from "./stand-ins.ts";
import { isWord, type Span, type Tokens } from "./tokens.ts";

/** Their templates may use what the user's code adds to them. */
const TOOLKIT_NAMESPACE = /\b(cub|cuda|thrust|cooperative_groups|nvcuda)\b/;
/** What loops over a range and structured bindings use. */
const USED_UNNAMED = /^(begin|end|get|tuple_size|tuple_element)$/;

export class Selection {
  readonly #tokens: Tokens;
  readonly #sides: Sides;
  readonly #relocatable: boolean;
  readonly #standIns: StandIns;
  readonly #replaced = new Map<Declaration, Replacement>();
  /** Those at namespace scope, by the names that reach them. */
  readonly #reachedBy = new Map<string, Declaration[]>();
  readonly #roots: Declaration[] = [];
  readonly #spoilt = new Set<Declaration>();
  #namespaces: Set<string> | undefined;

  constructor(tokens: Tokens, sides: Sides, relocatable: boolean) {
    this.#tokens = tokens;
    this.#sides = sides;
    this.#relocatable = relocatable;
    this.#standIns = new StandIns(tokens, sides);
    for (const each of sides.all) {
      const isLeftOut = sides.isHost(each) && !sides.isInspected(each);
      if (each.owner && isLeftOut) this.#replaced.set(each, replacing(each, this.#standIns.forMember(each)));
      else if (each.kind === "class") this.#dropHostVariables(each);
      if (each.owner || isLeftOut || this.#isSuperseded(each)) continue;
      const names = this.#namesReaching(each);
      if (names.length === 0 || this.#isRequired(each) || this.#isDeviceVariable(each))
        this.#roots.push(each);
      for (const name of names) addTo(this.#reachedBy, name, each);
    }
  }

  /** What the module is for, which must compile as it is. */
  #isRequired(declaration: Declaration): boolean {
    const { kind, body, specifiers, templates, isInstance } = declaration;
    if (this.#sides.isKernel(declaration))
      return kind !== "function" || body !== undefined || (isInstance && !specifiers.includes("extern"));
    if (!this.#relocatable || declaration.owner || templates.length > 0 || !this.#sides.isMarked(declaration))
      return false;
    return (
      !specifiers.some((word) => /^(static|constexpr|(__)?(force)?inline(__)?)$/.test(word)) &&
      (kind !== "function" || body !== undefined)
    );
  }

  #isDeviceVariable(declaration: Declaration): boolean {
    const { kind, specifiers } = declaration;
    return kind !== "function" && this.#sides.isMarked(declaration) && !specifiers.includes("extern");
  }

  /** What stands in for a library's header gives way to the user's own. */
  #isSuperseded(declaration: Declaration): boolean {
    const {
      start,
      names: [name],
      kind,
      namespaces,
      templates,
    } = declaration;
    // Overloads are told apart by the type of their first parameter.
    const subjectOf = ({ parameters }: Declaration): string | undefined =>
      parameters === undefined
        ? undefined
        : this.#tokens
            .slice(this.#tokens.inside(parameters))
            .find((word) => isWord(word) && !/^(const|at|c10|torch)$/.test(word));
    const isOurs = (at: number): boolean => this.#tokens.files[at].startsWith("cuda-node/");
    const isRival = (other: Declaration): boolean =>
      !isOurs(other.start) &&
      !other.owner &&
      other.kind === kind &&
      `${other.namespaces}` === `${namespaces}` &&
      (templates.length > 0 || subjectOf(other) === subjectOf(declaration));
    return (
      isOurs(start) && name !== "operator" && !declaration.isInstance && this.#sides.named(name).some(isRival)
    );
  }

  /** None for what is used without being named. */
  #namesReaching(declaration: Declaration): readonly string[] {
    const { kind, names, qualifier, namespaces, isInstance, parameters, start, body, end } = declaration;
    if (qualifier && kind !== "alias" && this.#sides.isClass(qualifier)) return [qualifier];
    if (kind === "assertion") return [""];
    if (kind === "using namespace") return this.#hasNamespace(names[0]) ? [] : [""];
    const classesIn = (span: Span): string[] =>
      this.#tokens.slice(span).filter((word) => this.#sides.isClass(word));
    if (names[0] === "operator") return classesIn(this.#tokens.inside(parameters as number));
    if (USED_UNNAMED.test(names[0]) && (kind === "function" || isInstance))
      return [names[0], ...classesIn({ start, end: body?.start ?? end })];
    if (isInstance && TOOLKIT_NAMESPACE.test(`${namespaces} ${qualifier}`)) return [];
    return names.length > 0 ? names : [""];
  }

  #hasNamespace(name: string): boolean {
    if (this.#namespaces === undefined) {
      const texts = [this.#tokens.words.join(" "), ...this.#tokens.toolkit.values()];
      const heads = texts.flatMap((text) => text.match(/(?<!using )\bnamespace\s[\w\s:]+/g) ?? []);
      this.#namespaces = new Set(["std", ...heads.flatMap((head) => head.split(/\W+/))]);
    }
    return this.#namespaces.has(name);
  }

  /** `struct Options { ... } options;` */
  #dropHostVariables(declaration: Declaration): void {
    const { body, end, specifiers, owner } = declaration;
    const isShared = specifiers.some((word) => /^(typedef|const|constexpr)$/.test(word));
    if (!body || owner || isShared || this.#sides.isMarked(declaration) || body.end >= end - 1) return;
    const rest = { start: body.end, end: end - 1 };
    if (declaration.names.some((name) => this.#tokens.slice(rest).includes(name)))
      this.#replaced.set(declaration, replacing(rest, ""));
  }

  /** The declarations at namespace scope that these words, or the kernels, lead to. */
  reach(seeds: Iterable<string>): Set<Declaration> {
    const kept = new Set<Declaration>();
    const words = new Set<string>(seeds);
    const keep = (declaration: Declaration): void => {
      if (kept.has(declaration)) return;
      kept.add(declaration);
      const { words: all } = this.#tokens;
      for (const { start, end } of this.spansOf(declaration)) {
        for (let at = start; at < end; at++) if (all[at - 1] !== ".") words.add(all[at]);
      }
    };
    this.#roots.forEach(keep);
    for (const word of words) this.#reachedBy.get(word)?.forEach(keep);
    for (const each of this.#sides.all) {
      if (each.kind !== "assertion" || each.owner) continue;
      const names = this.#tokens.slice(each).filter((word) => isWord(word) && this.#sides.byName.has(word));
      if (names.every((name) => words.has(name))) keep(each);
    }
    return kept;
  }

  /** The parts of a declaration that are written as they are. */
  spansOf(declaration: Declaration): Span[] {
    const holes = [...withMembers(declaration)].flatMap((each) => this.#replaced.get(each) ?? []);
    const spans: Span[] = [];
    let { start } = declaration;
    for (const hole of holes.sort((a, b) => a.start - b.start)) {
      if (hole.start > start) spans.push({ start, end: hole.start });
      start = Math.max(start, hole.end);
    }
    return start < declaration.end ? [...spans, { start, end: declaration.end }] : spans;
  }

  /** The innermost of what is written on a line. A macro can put many declarations on one. `recent` have just been spoilt. */
  at(
    kept: Iterable<Declaration>,
    file: string,
    line: number,
    recent?: ReadonlySet<Declaration>,
  ): Declaration[] {
    const { files, lines } = this.#tokens;
    const covers = ({ start, end }: Span): boolean =>
      files[start] === file && lines[start] <= line && line <= lines[end - 1];
    return [...kept].filter(covers).flatMap((each) => {
      const members = each.members.filter(
        ({ kind, specifiers }) => kind !== "variable" || specifiers.includes("static"),
      );
      const inner = this.at(members, file, line, recent);
      return inner.length > 0 ? inner : recent?.has(each) || this.spansOf(each).length > 0 ? [each] : [];
    });
  }

  /** Drops a class's `using Base::member` that names only the host's members, if nothing could then take their place. */
  dropUsing(kept: Iterable<Declaration>, file: string, line: number): Declaration | undefined {
    const [member] = this.at(kept, file, line);
    if (member?.kind !== "alias" || member.specifiers[0] !== "using" || !member.owner) return undefined;
    const words = this.#tokens.slice(member);
    const name = words.slice(words.lastIndexOf("::") + 1, -1).join("");
    const isOperator = member.names[0] === "operator";
    const isRival = (other: Declaration): boolean =>
      other.kind === "function" &&
      !this.#sides.isHost(other) &&
      (other.owner ? other.owner === member.owner : !isOperator) &&
      this.#tokens
        .slice({ start: other.start, end: other.parameters as number })
        .join("")
        .endsWith(name);
    if ((!isOperator && words.includes("=")) || this.#sides.named(member.names[0]).some(isRival))
      return undefined;
    this.#replaced.set(member, replacing(member, ""));
    return member;
  }

  /** Whether there was a way to. `line` is where its error is, and `message` what that says. */
  spoil(declaration: Declaration, line: number, message: string): boolean {
    // `template __global__ void fill<at::Tensor>(...)` asks for one more instance, and the others may do.
    const isExplicit = declaration.isInstance && declaration.templates.length === 0;
    if (!isExplicit && this.#isRequired(declaration)) return false;
    const replacement = isExplicit
      ? replacing(declaration, "")
      : this.#standIns.spoiling(declaration, { line, message, isRepeated: this.#spoilt.has(declaration) });
    if (replacement === undefined) return false;
    this.#replaced.set(declaration, replacement);
    this.#spoilt.add(declaration);
    return true;
  }

  /** The translation unit with only `kept` in it. */
  write(kept: ReadonlySet<Declaration>): ByteText {
    const words = [...this.#tokens.words];
    const gaps = [...this.#tokens.gaps];
    const blank = ({ start, end, text }: Replacement): void => {
      words.fill("", start, end);
      words[start] = text;
      for (let at = start + 1; at < end; at++) gaps[at] = linesIn(gaps[at]);
    };
    for (const each of this.#sides.all) {
      if (each.owner) continue;
      if (!kept.has(each)) {
        blank(replacing(each, ""));
        // It would bind to the next function instead.
        gaps[each.start] = gaps[each.start].replace(
          /^#pragma (nv_exec_check_disable|hd_warning_disable|omp).*/gm,
          "",
        );
        continue;
      }
      for (const part of [...withMembers(each)].reverse()) {
        this.#markForDevice(part, words);
        const replacement = this.#replaced.get(part);
        if (replacement) blank(replacement);
      }
    }
    return gaps.map((gap, at) => gap + (words[at] ?? "")).join("");
  }

  /** Device code may call any constexpr function, as with nvcc's --expt-relaxed-constexpr, and inspect any function. */
  #markForDevice(declaration: Declaration, words: string[]): void {
    const { kind, start, templates, parameters } = declaration;
    if (kind !== "function" || this.#sides.isMarked(declaration)) return;
    if (this.#sides.isInspected(declaration)) {
      let at = templates.length > 0 ? (templates.at(-1) as Span).end + 1 : start;
      while (/^(extern|template|\[|".*)$/.test(words[at])) at = this.#tokens.after(at);
      words[at] = `__device__ ${words[at]}`;
    }
    for (let at = start; at < (parameters as number); at++)
      if (/^const(expr|eval)$/.test(words[at])) words[at] = `__device__ ${words[at]}`;
  }
}

/** A gap without its spaces and pragmas. */
function linesIn(gap: ByteText): ByteText {
  return gap.includes("\n") ? gap.replace(/^(?!#(line|include) ).+/gm, "") : "";
}
