// Tells the errors that are in code which no kernel needs from those that are real, and words the real ones.
import type { Declaration } from "./declarations.ts";
import type { Extract } from "./extract.ts";
import { LAUNCHES_FILE } from "./launch-code.ts";
import { SPOILT } from "./stand-ins.ts";
import type { Tokens } from "./tokens.ts";

export interface Failure {
  readonly log: string;
  readonly advice: string;
  /** The headers that were not found, and may be the cause. */
  readonly missing: readonly string[];
}

export type Cause = Omit<Failure, "missing">;

interface Message {
  readonly file: string;
  readonly line: number;
  /** With the line of code, and the instantiations that led there. */
  readonly text: string;
}

const HEAD = /^(\S.*?)\((\d+)\): (?:catastrophic |internal )?(error|warning|remark)\b/;
const IN_LAUNCH = new RegExp(`at\\s+line\\s+(\\d+)\\s+of\\s+"?${LAUNCHES_FILE}`, "g");
/** The run that asks for signatures fails too when the source does. */
const OF_PROBE = "cuda-node-probe";
/** Files that compile in the end take a few runs. A real error can spread to one more declaration in each. */
const MOST_RUNS = 12;

export const UNDECLARED =
  /is undefined|has no member|must be a class or namespace|is not a template|qualified name is not allowed/;

export function errorsIn(log: string): Message[] {
  return log
    .split(/^(?=\S.*?\(\d+\): |\d+ (?:catastrophic )?errors? |Remark: |Error limit)/m)
    .flatMap((text) => {
      const [, file, line, severity] = HEAD.exec(text) ?? [];
      return severity === "error" && file !== OF_PROBE ? { file, line: Number(line), text } : [];
    });
}

/** The lines of the twins that an error is in or comes through, the innermost first. */
function launchLinesOf({ file, line, text }: Message): number[] {
  const through = Array.from(text.matchAll(IN_LAUNCH), (found) => Number(found[1]));
  return file === LAUNCHES_FILE ? [line, ...through] : through;
}

export class Recovery {
  readonly #tokens: Tokens;
  readonly #extract: Extract;
  /** Why each declaration was spoilt. */
  readonly #causes = new Map<Declaration, Message>();
  /** The instances that were asked for and do not compile, by the token that asks. */
  readonly #lost = new Map<number, Message>();
  #runs = 0;

  constructor(tokens: Tokens, extract: Extract) {
    this.#tokens = tokens;
    this.#extract = extract;
  }

  /** Takes out what failed. `undefined` if another run may succeed. */
  after(log: string): Cause | undefined {
    const errors = errorsIn(log);
    if (errors.length === 0) return this.#explained(log);
    if (++this.#runs === MOST_RUNS) return this.#explained(errors.map(({ text }) => text).join(""));
    const handled = new Set<Declaration>();
    const real = errors.filter(
      (error) => launchLinesOf(error).length === 0 && !this.#takeOut(error, handled),
    );
    // An instance may fail only for a declaration that has just been spoilt, and that it does not need.
    const inLaunches = [...handled].some((each) => this.#causes.has(each))
      ? []
      : errors.filter((error) => launchLinesOf(error).length > 0);
    const stuck = inLaunches.filter((error) => !this.#dropLaunch(error, handled));
    this.#extract.update();
    if (handled.size > 0 || stuck.length < inLaunches.length) return undefined;
    real.push(...stuck);
    // With an unknown type among its parameters, a kernel is taken for a variable.
    const first = real[0].text.includes("does not apply here")
      ? real.findIndex(({ text }) => UNDECLARED.test(text))
      : 0;
    const shown = real.slice(Math.max(first, 0));
    // An error about a class with no body need not name it.
    const { selection, kept } = this.#extract;
    const around = shown
      .filter(({ text }) => /\b(in)?complete\b/.test(text))
      .flatMap(({ file, line }) => selection.at(kept, file, line));
    return this.#explained(
      shown.map(({ text }) => text).join(""),
      [...new Set(around)].flatMap((each) => this.#tokens.slice(each)),
    );
  }

  /** Whether code that compiled is all that it should be. */
  check(ptx: string): Cause | undefined {
    const spoilt = ptx.match(new RegExp(`${SPOILT}\\d+`, "g"));
    if (spoilt) return this.#explained(spoilt.join(" "));
    if (this.#lost.size === 0 || ptx.includes(".entry")) return undefined;
    return this.#explained([...this.#lost.values()].map(({ text }) => text).join(""));
  }

  warnings(): string {
    const { files, lines } = this.#tokens;
    const variables = [...this.#causes].filter(
      ([each]) => each.kind === "variable" && this.#extract.sides.isMarked(each),
    );
    return [
      ...Array.from(
        this.#lost,
        ([at, error]) => ["a kernel that this line instantiates", at, error] as const,
      ),
      ...variables.map(([{ names, start }, error]) => [names[0], start, error] as const),
    ]
      .map(([what, at, error]) => {
        const [cause] = errorsIn(this.#explained(error.text).log);
        const reason = cause.text
          .split("\n")[0]
          .replace(HEAD, "")
          .replace(/^.*?: /, "");
        return `${files[at]}(${lines[at]}): warning: ${what} is left out, as line ${cause.line} of ${cause.file} does not compile: ${reason}\n`;
      })
      .join("");
  }

  #dropUsing({ file, line, text }: Message, handled: Set<Declaration>): boolean {
    const { selection, kept } = this.#extract;
    const idle = text.includes("has no member") && selection.dropUsing(kept, file, line);
    if (idle) handled.add(idle);
    return Boolean(idle);
  }

  #dropLaunch(error: Message, handled: Set<Declaration>): boolean {
    if (this.#dropUsing(error, handled)) return true;
    const { launches } = this.#extract;
    const lines = launchLinesOf(error).flatMap((number) => launches.line(number) ?? []);
    const launch = lines.find(({ site }) => site !== undefined);
    // A twin's own errors mean only that the arguments are not known before the program runs.
    if (error.file !== LAUNCHES_FILE && launch?.site !== undefined && !this.#lost.has(launch.site))
      this.#lost.set(launch.site, error);
    if (lines.length === 0) return false;
    // A name that is missing is so for every instance, unless it is a class's.
    const [head] = error.text.split("\n");
    if (UNDECLARED.test(head) && !/: class "/.test(head)) launches.drop(lines[0]);
    // Ending a recursion only where the compiler gave up would keep every instance on the way.
    else launches.drop(launch ?? lines[0], /excessive recursion/.test(head) ? "" : error.text);
    return true;
  }

  /** `handled` is what this run's earlier errors took out. */
  #takeOut(error: Message, handled: Set<Declaration>): boolean {
    if (this.#dropUsing(error, handled)) return true;
    const { selection, kept, keepsAll, sides } = this.#extract;
    if (keepsAll || error.text.includes("static assertion failed")) return false;
    // A template is not at fault for its arguments, and what asks for the instance may be of no use.
    const asker = Array.from(error.text.matchAll(/at\s+line\s+(\d+)(?:\s+of\s+"?(.*?)"?$)?/gm)).at(-1);
    const isInstantiation = asker && error.text.includes("detected during");
    const [file, line] = isInstantiation
      ? [asker[2] ?? error.file, Number(asker[1])]
      : [error.file, error.line];
    const declarations = this.#blamed(selection.at(kept, file, line, handled), error);
    for (const first of declarations) {
      // Where a member cannot be spoilt, its class may be of no use either.
      let each: Declaration | undefined = first;
      while (each && !handled.has(each) && !selection.spoil(each, line, error.text)) each = each.owner;
      if (each === undefined) continue;
      handled.add(first).add(each);
      if (error.line < (this.#causes.get(each)?.line ?? Infinity)) this.#causes.set(each, error);
      if (sides.isKernel(each) && each.isInstance) this.#lost.set(each.start, error);
    }
    return declarations.some((each) => handled.has(each));
  }

  /** A macro can put many declarations on a line. These have the code that the error points at, or a name that it quotes. */
  #blamed(onLine: readonly Declaration[], { text }: Message): readonly Declaration[] {
    const [, code = "", indent = ""] = /\n(.*)\n([ \t]*)\^/.exec(text) ?? [];
    const pointed = code.slice(indent.length).split(/[;{}]/, 1)[0].replace(/\s/g, "");
    const quoted = /"(\w+)"[^"\n]*$/m.exec(text)?.[1];
    const tests: ((words: string[]) => boolean)[] = [
      (words) => words.includes(quoted as string),
      (words) => words.join("").includes(pointed),
    ];
    return tests.reduce((left, test) => {
      const passing = left.filter((each) => test(this.#tokens.slice(each)));
      return passing.length > 0 ? passing : left;
    }, onLine);
  }

  /** A use of what was spoilt is an error of our making. The real one is why it was spoilt. */
  #explained(log: string, nearby: readonly string[] = []): Cause {
    const texts = new Set([log]);
    for (const text of texts) {
      const words = new Set([...(text.match(/\w+/g) ?? []), ...(text === log ? nearby : [])]);
      for (const [{ names, start }, cause] of this.#causes) {
        if (
          text.includes(SPOILT)
            ? new RegExp(`${SPOILT}${start}(?!\\d)`).test(text)
            : names.some((name) => words.has(name))
        )
          texts.add(cause.text);
      }
    }
    const whole = [...texts]
      .reverse()
      .filter((text) => texts.size === 1 || !text.includes(SPOILT))
      .join("");
    const { sides } = this.#extract;
    const names = Array.from(whole.matchAll(/(?:identifier|has no member) "(\w+)"/g), (found) => found[1]);
    const onHost = [...new Set(names)].filter((name) => sides.named(name).some((each) => sides.isHost(each)));
    const advice = [
      onHost.length > 0 &&
        `Device code cannot use the host's ${onHost.join(", ")}. Add __device__, or pass the option { defaultDevice: true }. `,
      names.some((name) =>
        sides
          .named(name)
          .some(({ specifiers }) => specifiers.some((word) => /^(texture|surface)$/.test(word))),
      ) && "CUDA 12 removed texture and surface references: use texture objects. ",
    ];
    return {
      log: whole
        .replace(/^ +instantiation of .*cuda_node_(twin|deduce).*\n/gm, "")
        .replaceAll(` of ${LAUNCHES_FILE}`, " of a launch"),
      advice: advice.filter(Boolean).join(""),
    };
  }
}
