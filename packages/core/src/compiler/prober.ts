import { CompileError } from "../checks/errors.ts";
import { groupBy } from "../platform/groups.ts";
import { together, type Work } from "../platform/work.ts";
import { enumeratorExpressions, scopeAliases, unmatchedInstances } from "../signature/aliases.ts";
import type { CParameter, CType } from "../signature/c-type.ts";
import type { Definition, Definitions } from "../signature/definition-scan.ts";
import { demangle, nameOfSymbol, pathOfSymbol } from "../signature/demangle.ts";
import { FieldNames } from "../signature/field-scan.ts";
import type { KernelInfo } from "../signature/kernel-info.ts";
import {
  keywordsIn,
  PROBE_FILE,
  Probe,
  type Question,
  readValue,
  structInParameter,
  takerOf,
  USUAL_DEPTH,
} from "../signature/probe.ts";
import { type Scanned, tokensOf } from "../signature/source-scan.ts";
import { type Root, StructTable } from "../signature/struct-table.ts";
import { spell, spellAll } from "../signature/term.ts";
import type { Image } from "./image.ts";
import { type NvrtcRequest, type NvrtcResult, runNvrtc } from "./nvrtc.ts";

/** Without one of these, every kernel's mangled name is likely to spell its whole signature. */
const NEEDS_PROBE = /\b(extern\s*"C"|struct|class|union|enum|CUtensorMap)/;

/** The files that the compiler's messages name when it is the probe that failed. */
const OUR_FILES = [PROBE_FILE, "__nv_name_map"];

/** Something to learn from one run: a question, a plain expression's symbol, or both. */
interface Errand {
  readonly question?: Question;
  readonly expression?: string;
  done(parameters: readonly Learnt[] | undefined, symbol: string): void;
}

type Learnt = CParameter & Root;

/**
 * Learns the types and names that symbols do not tell.
 *
 * Parsing is most of a compile's time, so what the source seems to define is probed in the same run.
 * Only what was missed, such as an `extern "C"` kernel made by a macro, costs more runs.
 */
export class Prober {
  readonly #request: NvrtcRequest;
  readonly #scanned: Scanned;
  readonly #definitions: Definitions;
  readonly #written: Map<string, Definition[]>;
  #fieldNames: FieldNames | undefined;
  #table: StructTable | undefined;
  /** By symbol. */
  readonly #parameters = new Map<string, readonly Learnt[]>();
  /** Pointers to the variables, by C++ name. */
  readonly #variables = new Map<string, Learnt>();
  /** An expression for the address of each symbol that has one. */
  readonly #addresses = new Map<string, string>();

  readonly #keywords = new Set<string>();

  /** `request` parses the source and makes no code. */
  constructor(request: NvrtcRequest, scanned: Scanned, definitions: Definitions) {
    this.#request = request;
    this.#scanned = scanned;
    this.#definitions = definitions;
    this.#written = groupBy(
      [...definitions.kernels, ...definitions.variables],
      ({ path }) => path.at(-1) as string,
    );
  }

  /** Compiles, probing on the way if that is likely to be of use. */
  *compile(request: NvrtcRequest): Work<NvrtcResult> {
    const kernels = [...groupBy(this.#definitions.kernels, nameOf).values()]
      .filter(([first, overload]) => first.isPlain && !overload)
      .map(([first]) => first);
    const variables = this.#definitions.variables.filter(({ isPlain }) => isPlain);
    const probed = request.unit.codes.some((code) => NEEDS_PROBE.test(code))
      ? [...request.expressions, ...kernels.map((kernel) => `&::${nameOf(kernel)}`)]
      : [];
    const errands = [
      ...probed.map((expression) => this.#kernelErrand(expression)),
      ...variables.map((each) =>
        this.#variableErrand(each.isExternC ? (each.path.at(-1) as string) : nameOf(each), each),
      ),
    ];
    const absent = this.#scanned.hasConditions ? [...kernels, ...variables].map(({ path }) => path) : [];
    let result: NvrtcResult | undefined;
    try {
      if (errands.length > 0) result = yield* this.#run(request, errands, absent);
    } catch (error) {
      // What a wrong guess lost is asked for in `complete`.
      if (!(error instanceof CompileError && OUR_FILES.some((file) => error.log.includes(file)))) throw error;
    }
    return result ?? (yield* runNvrtc(request));
  }

  /** All that the compiler can be made to tell of these kernels and variables. `instances` are `instantiate`'s. */
  *complete(
    kernels: readonly KernelInfo[],
    globals: readonly string[],
    instances: Image["symbols"],
  ): Work<Pick<Image, "variables" | "symbols" | "enumerators"> & { kernels: KernelInfo[] }> {
    for (const [expression, symbol] of Object.entries(instances))
      this.#addresses.set(symbol, addressOf(expression));
    const unknown = kernels.filter(({ parameters }) => !parameters);
    const emitted = [...kernels.map(({ symbol }) => symbol), ...globals];
    const { errands, symbols, enumerators } = this.#aliasErrands(emitted);
    yield* this.#ask([
      ...unknown
        .filter(({ symbol }) => !this.#parameters.has(symbol))
        .map((kernel) => this.#missedKernelErrand(kernel)),
      ...this.#missedVariables(globals),
      ...errands,
    ]);
    const roots = [
      ...unknown.flatMap(({ symbol }) => this.#parameters.get(symbol) ?? []),
      ...this.#variables.values(),
    ];
    for (
      let questions = this.#table?.questions(roots);
      questions?.length;
      questions = this.#table?.questions(roots)
    )
      yield* this.#ask(questions.map((question) => ({ question, done() {} })));

    const whole = ({ type }: Learnt): CType => this.#structs.whole(type);
    const parametersOf = (symbol: string): CParameter[] | null =>
      this.#parameters.get(symbol)?.map((each) => ({ spelling: each.spelling, type: whole(each) })) ?? null;
    const variables = [...this.#variables].flatMap(([name, pointer]) => {
      const type = whole(pointer);
      return type.kind === "pointer" && type.target ? [[name, type.target]] : [];
    });
    return {
      kernels: kernels.map((kernel) => ({
        ...kernel,
        parameters: kernel.parameters ?? parametersOf(kernel.symbol),
      })),
      variables: Object.fromEntries(variables),
      symbols: { ...scopeAliases(emitted, this.#definitions), ...symbols, ...instances },
      enumerators,
    };
  }

  get #names(): FieldNames {
    this.#fieldNames ??= new FieldNames(this.#scanned);
    return this.#fieldNames;
  }

  get #structs(): StructTable {
    this.#table ??= new StructTable(this.#names);
    return this.#table;
  }

  /** The question about a function pointer, with the field names that its words and their definitions lead to. */
  #question(pointer: string): Question {
    const words = tokensOf(pointer);
    const heads = words.flatMap((word) => this.#written.get(word) ?? []).flatMap(({ head }) => head);
    return { pointer, names: this.#names.near(new Set([...words, ...heads])), depth: USUAL_DEPTH };
  }

  #kernelErrand(expression: string): Errand {
    return {
      question: this.#question(addressOf(expression)),
      expression,
      done: (parameters, symbol) => parameters && this.#parameters.set(symbol, parameters),
    };
  }

  #missedKernelErrand({ symbol, name }: KernelInfo): Errand {
    const demangled = demangle(symbol);
    const pointer =
      this.#addresses.get(symbol) ?? (demangled?.parameters && takerOf(spellAll(demangled.parameters)));
    const learn: Errand["done"] = (parameters) => parameters && this.#parameters.set(symbol, parameters);
    if (pointer) return { question: this.#question(pointer), done: learn };
    const definition = this.#externC(symbol);
    return {
      ...this.#kernelErrand(`&::${definition ? nameOf(definition) : name}`),
      // The name may lead to another kernel, and a symbol's hashes differ from run to run.
      done: (parameters, found) =>
        (found === symbol || (demangled && JSON.stringify(demangle(found)) === JSON.stringify(demangled))) &&
        learn(parameters, found),
    };
  }

  #variableErrand(name: string, definition: Definition | undefined): Errand {
    return {
      question: this.#question(takerOf(`decltype(&::${definition ? nameOf(definition) : name})`)),
      done: (parameters) => parameters && this.#variables.set(name, parameters[0]),
    };
  }

  /** A function's variables cannot be named. The toolkit's, and the constants of classes, are not worth a run. */
  #missedVariables(globals: readonly string[]): Errand[] {
    const missed = globals.filter(
      (symbol) => !symbol.startsWith("_ZZ") && !this.#variables.has(nameOfSymbol(symbol)),
    );
    if (missed.length === 0) return [];
    const bodies = [...this.#scanned.macros.values()].flat();
    const words = new Set([...this.#scanned.files, ...bodies].flat());
    const hidesWords = this.#request.unit.hasComputedInclude || bodies.some((body) => body.includes("#"));
    return missed
      .filter((symbol) => {
        const [name, scope] = pathOfSymbol(symbol).reverse();
        return (hidesWords || words.has(name)) && !this.#names.ownOf(scope).includes(name);
      })
      .map((symbol) => this.#variableErrand(nameOfSymbol(symbol), this.#externC(symbol)));
  }

  #externC(symbol: string): Definition | undefined {
    return this.#written.get(symbol)?.find(({ isExternC }) => isExternC);
  }

  /** The errands fill the two records. What `instantiate` names needs no other name. */
  #aliasErrands(emitted: readonly string[]): Pick<Image, "symbols" | "enumerators"> & { errands: Errand[] } {
    const unnamed = emitted.filter((symbol) => !this.#addresses.has(symbol));
    const symbols: Record<string, string> = {};
    const enumerators: Record<string, string> = {};
    const byTerm = groupBy(unnamed, (symbol) => JSON.stringify(demangle(symbol)));
    const instances = unmatchedInstances(unnamed, this.#definitions).map(
      (name): Errand => ({
        expression: `&::${name}`,
        done(_, found) {
          const symbol = byTerm.get(JSON.stringify(demangle(found)))?.[0];
          if (symbol) symbols[name] = symbol;
        },
      }),
    );
    const values = Array.from(
      enumeratorExpressions(unnamed, () => this.#names),
      ([name, expression]): Errand => ({
        expression,
        done(_, found) {
          enumerators[name] = readValue(found) ?? name;
        },
      }),
    );
    return { symbols, enumerators, errands: [...instances, ...values] };
  }

  /** An errand that the compiler refuses is never done, and costs the others nothing. */
  *#ask(errands: readonly Errand[]): Work<void> {
    if (errands.length === 0) return;
    try {
      yield* this.#run({ ...this.#request, expressions: [] }, errands, []);
    } catch (error) {
      if (!(error instanceof CompileError)) throw error;
      const quoted = new Set(
        Array.from(error.log.matchAll(/nv_mangled_name (.*)/g), (found) => found[1].trim()),
      );
      const rest = errands.filter(({ expression }) => !quoted.has(expression as string));
      const half = errands.length >> 1;
      if (rest.length < errands.length) yield* this.#ask(rest);
      else if (half > 0) yield* together([this.#ask(errands.slice(0, half)), this.#ask(errands.slice(half))]);
    }
  }

  *#run(
    request: NvrtcRequest,
    errands: readonly Errand[],
    absent: readonly (readonly string[])[],
  ): Work<NvrtcResult> {
    const probe = new Probe(
      errands.flatMap(({ question }) => question ?? []),
      absent,
      this.#keywords,
    );
    const plain = errands.flatMap(({ expression }) => expression ?? []);
    const expressions = [...new Set([...request.expressions, ...plain, ...probe.expressions.values()])];
    let result: NvrtcResult;
    try {
      result = yield* runNvrtc({ ...request, appendix: probe.appendix, expressions });
    } catch (error) {
      const keywords = error instanceof CompileError ? keywordsIn(error.log) : [];
      if (keywords.length === 0) throw error;
      for (const keyword of keywords) this.#keywords.add(keyword);
      return yield* this.#run(request, errands, absent);
    }
    for (const { question, expression, done } of errands) {
      const parameters = question && this.#learn(probe, question, result);
      done(parameters, result.lowered.get(expression ?? "") ?? "");
    }
    return result;
  }

  #learn(probe: Probe, question: Question, { lowered }: NvrtcResult): Learnt[] | undefined {
    const parameters = probe.answer(question, lowered)?.map(({ type, shape }, index) => ({
      spelling: spell(type),
      type: this.#structs.learn(shape, question.names),
      struct: structInParameter(question.pointer, index),
    }));
    return parameters?.every(({ type }) => type) ? (parameters as Learnt[]) : undefined;
  }
}

function nameOf({ path }: Definition): string {
  return path.join("::");
}

function addressOf(expression: string): string {
  return /^\s*[&(]/.test(expression) ? expression : `&${expression}`;
}
