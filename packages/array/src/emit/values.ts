import { loaded, stored } from "@cuda-node/kernels/internal";
import { VECTOR_BYTES } from "../graph/block.ts";
import { type Node, viewsStored } from "../graph/node.ts";
import type { Reducer } from "../graph/reducers.ts";
import { alignmentOf, type View } from "../graph/view.ts";
import { type Code, fillIn } from "./code.ts";
import { add, type Form, isAligned, keyOfForm, lanes, type Name, shift, type Term, ZERO } from "./form.ts";
import { Indices } from "./indices.ts";

/** A read or a write of memory. */
export interface Access {
  readonly node: Node;
  readonly index: Form;
  /** The most elements that it may move at once. */
  readonly widest: number;
  readonly isWritten: boolean;
}

/** An aligned run of elements, and which part of it an index is. */
interface Vector {
  readonly width: number;
  readonly first: Form;
  readonly part: number;
}

/** The widest vector around the index that a thread's lanes fill. */
function vectorIn(index: Form, widest: number): Vector {
  for (const [variable] of index.terms) {
    const { lane, extent } = variable;
    if (lane === undefined) continue;
    for (let width = Math.min(widest, extent & -extent); width > 1; width /= 2) {
      if (!isAligned(index, variable, width)) continue;
      const part = lane.number % width;
      const terms = index.terms.map(
        (term): Term => (term[0] === variable ? [lane.all[lane.number - part], 1] : term),
      );
      return { width, first: add(ZERO, { terms, constant: index.constant }), part };
    }
  }
  return { width: 1, first: index, part: 0 };
}

/** Writes the code for the value of a node at an index, and for storing one. */
export class Values {
  readonly code: Code;
  readonly indices: Indices;
  /** The results of the kernel's own reductions, for the row that is being written. */
  reduced: ReadonlyMap<Node, Name> = new Map();
  readonly accesses: Access[] = [];
  /** About how many instructions have been written. */
  work = 0;
  /** Whether any place in memory is itself a value. */
  gathers = false;
  readonly #isInMemory: (node: Node) => boolean;
  readonly #known = new Map<string, Name>();
  readonly #unrolled = new Map<number, Form[]>();
  readonly #vectors = new Map<string, string[]>();

  constructor(code: Code, isInMemory: (node: Node) => boolean) {
    this.code = code;
    this.indices = new Indices(code);
    this.#isInMemory = isInMemory;
  }

  at(node: Node, index: Form): Name {
    const key = `${node.slot} ${keyOfForm(index)}`;
    const name = this.reduced.get(node) ?? this.#known.get(key) ?? this.#create(node, index);
    this.#known.set(key, name);
    return name;
  }

  /** Works out a node and stores it, or carries out a write. */
  store(node: Node, index: Form, guard: readonly Name[]): void {
    if (node.kind !== "write") {
      this.#put(node, index, this.at(node, index), guard, true);
      return;
    }
    const { view, atomic } = node.detail;
    const [target, values] = node.inputs;
    const mask = node.inputs[view.step === 0 ? 2 : 3];
    const tests = mask === undefined ? guard : [...guard, this.at(mask, index)];
    const place = this.#place(node, view, node.inputs[2], index);
    const value = this.at(values, index);
    if (atomic === undefined) {
      this.#put(target, place, value, tests, mask === undefined);
      return;
    }
    const { code } = this;
    if (atomic.library) code.libraries.add(atomic.library);
    this.accesses.push({ node: target, index: place, widest: 1, isWritten: true });
    const address = { text: `(${code.memory(target, true).text} + ${code.index(place).text})`, depth: 0 };
    code.statement(`${when(tests)}${fillIn(atomic.code, [address, value])};`);
  }

  /** The reducer's state for one value. */
  start(reducer: Reducer, value: Name, position: Form): Name {
    if (!reducer.usesPosition) return value;
    const names = [value, this.code.index(position)];
    return this.code.define(reducer.state, fillIn(reducer.start, names), names);
  }

  /** Combines states in pairs, which loses less to rounding than a chain and leaves the GPU more to do at once. */
  combine(reducer: Reducer, states: readonly Name[]): Name {
    if (states.length === 1) return states[0];
    const half = states.length >> 1;
    const pair = [this.combine(reducer, states.slice(0, half)), this.combine(reducer, states.slice(half))];
    this.work++;
    return this.code.define(reducer.state, fillIn(reducer.combine, pair), pair);
  }

  finish(reducer: Reducer, state: Name): Name {
    return this.code.define(reducer.result.value, fillIn(reducer.finish, [state]), [state]);
  }

  #create(node: Node, index: Form): Name {
    const { code } = this;
    const { type, inputs } = node;
    if (node.kind === "stored" || node.kind === "product" || node.kind === "write" || this.#isInMemory(node))
      return this.#load(node, index);
    switch (node.kind) {
      case "constant":
        return code.constant(node);
      case "index": {
        // Written so, the compiler sees that the lanes' high bits are equal, and random values share their work.
        const { first, part } = vectorIn(index, VECTOR_BYTES);
        const name = code.index(first);
        return code.define(type.value, `(${type.value})${name.text} | ${part}`, [name]);
      }
      case "apply": {
        const { code: template, cost, fault, library } = node.detail;
        const names = inputs.map((input) => this.at(input, index));
        const text = fillIn(template, names);
        this.work += cost;
        if (library !== undefined) code.libraries.add(library);
        // Equal texts are one name, so its place among the loops may depend only on what the text mentions.
        const uses = names.filter((_, place) => template.includes(`$${place}`));
        return code.define(type.value, fault ? text.replaceAll("$fault", code.fault(fault)) : text, uses);
      }
      case "view":
        return this.at(inputs[0], this.#place(node, node.detail, inputs[1], index));
      case "embed": {
        const [background, patch] = inputs;
        const { index: inPatch, test } = this.indices.inside(node.detail, index);
        const names = [
          test,
          this.at(patch, inPatch),
          // Under a large patch, reading the background too would double the traffic.
          this.#isInMemory(background) ? this.#load(background, index, test) : this.at(background, index),
        ];
        this.work += 2;
        return code.define(type.value, fillIn("$0 ? $1 : $2", names), names);
      }
      case "reduce": {
        const { reducer, length } = node.detail;
        // A reduction inside this one has other lanes, even if it has as many.
        const positions = this.#unrolled.get(length) ?? lanes(length);
        this.#unrolled.delete(length);
        const states = positions.map((position) =>
          this.start(reducer, this.at(inputs[0], add(position, index, length)), position),
        );
        this.#unrolled.set(length, positions);
        return this.finish(reducer, this.combine(reducer, states));
      }
    }
  }

  #place(node: Node, view: View, positions: Node, index: Form): Form {
    const { indices, code } = this;
    const { size } = node.inputs[0];
    let place = indices.through(view, index);
    if (view.step !== 0) {
      const position = this.at(positions, index);
      this.gathers = true;
      place = add(place, indices.named(code.define("I", position.text, [position]), size), view.step);
      const [source] = node.inputs;
      // Only the whole place has a known range, which a recipe needs if it is to divide it.
      if (!this.#isInMemory(source)) return indices.named(code.index(shift(place, view.offset)), size);
    }
    if (view.offset === 0 || (node.kind === "view" && !viewsStored(node))) return shift(place, view.offset);
    return add(place, indices.named(code.offset(node), size, { multiple: alignmentOf(view.offset) }));
  }

  #load(node: Node, index: Form, unless?: Name): Name {
    const { code } = this;
    const { type } = node;
    const memory = code.memory(node, false).text;
    const { width, first, part } = this.#vectorFor(node, index, unless === undefined, false);
    const at = code.index(first);
    this.work += 2;
    if (unless !== undefined)
      return code.define(type.value, loaded(type, `cn_load_if(!${unless.text}, ${memory} + ${at.text})`), [
        at,
        unless,
      ]);
    if (width === 1) return code.define(type.value, loaded(type, `${memory}[${at.text}]`), [at]);
    const pack = `cn_pack<${type.element}, ${width}>`;
    const vector = code.define(pack, `*(const ${pack}*)(${memory} + ${at.text})`, [at]);
    return code.define(type.value, loaded(type, `${vector.text}.at[${part}]`), [vector]);
  }

  #put(node: Node, index: Form, value: Name, guard: readonly Name[], inVectors: boolean): void {
    const { code } = this;
    const { type } = node;
    const memory = code.memory(node, true).text;
    const { width, first, part } = this.#vectorFor(node, index, inVectors, true);
    const at = code.index(first).text;
    const parts = this.#vectors.get(memory + at) ?? [];
    this.#vectors.set(memory + at, parts);
    parts[part] = stored(type, value.text);
    if (width === 1) code.statement(`${when(guard)}${memory}[${at}] = ${parts[0]};`);
    else if (part === width - 1)
      code.statement(
        `${when(guard)}*(cn_pack<${type.element}, ${width}>*)(${memory} + ${at}) = {{${parts.join(", ")}}};`,
      );
  }

  #vectorFor(node: Node, index: Form, allowed: boolean, isWritten: boolean): Vector {
    const widest =
      allowed && (node.kind !== "stored" || node.detail.aligned) ? VECTOR_BYTES / node.type.size : 1;
    this.accesses.push({ node, index, widest, isWritten });
    return vectorIn(index, widest);
  }
}

export function when(tests: readonly Name[]): string {
  return tests.length === 0 ? "" : `if (${tests.map(({ text }) => text).join(" && ")}) `;
}
