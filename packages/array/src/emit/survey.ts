// A dry run of a kernel, to find its axes and how it moves through memory along each.
import type { Node } from "../graph/node.ts";
import { type Group, spansRow } from "../plan/groups.ts";
import { SHORT_AXIS } from "../plan/stores.ts";
import { Code } from "./code.ts";
import { add, dot, type Form, formOf, isAligned, type Name, type Variable, variable } from "./form.ts";
import { Values } from "./values.ts";

/** One axis of a kernel's domain. */
export interface Axis {
  readonly extent: number;
  /** Its stride among the elements of the domain. */
  readonly stride: number;
  /** Its stride among the rows or, for a reduced axis, within a row. */
  readonly ownStride: number;
}

/** One read or write, as the axes see it. */
export interface Stream {
  readonly elementSize: number;
  /** How many different bytes it touches. */
  readonly bytes: number;
  readonly isWritten: boolean;
  readonly strides: ReadonlyMap<Axis, number>;
  /** Whether so many neighbours along the axis can be moved in vectors. */
  fills(axis: Axis, width: number): boolean;
}

export interface Survey {
  readonly kept: readonly Axis[];
  readonly reduced: readonly Axis[];
  readonly streams: readonly Stream[];
  /** About the instructions for one element. */
  readonly work: number;
  /** Whether running past the end of an axis would only read, and write new blocks, a little further on. */
  readonly isStraight: boolean;
}

class Split {
  readonly axis: Axis;
  readonly inner: number;

  constructor(axis: Axis, inner: number) {
    this.axis = axis;
    this.inner = inner;
  }

  in(axes: readonly Axis[]): Axis[] {
    const { inner } = this;
    return axes.flatMap((axis) => {
      if (axis !== this.axis) return axis;
      const outer = {
        extent: axis.extent / inner,
        stride: axis.stride * inner,
        ownStride: axis.ownStride * inner,
      };
      return [outer, { ...axis, extent: inner }];
    });
  }
}

/** Starts with the fewest axes, and splits one wherever that spares the kernel a division. */
export function survey(group: Group, isInMemory: (node: Node) => boolean): Survey {
  const { outer, length, inner } = group.domain;
  const isLong = (axis: Axis): boolean => axis.extent > 1;
  let kept = [
    { extent: outer, stride: length * inner, ownStride: inner },
    { extent: inner, stride: 1, ownStride: 1 },
  ].filter(isLong);
  let reduced = [{ extent: length, stride: inner, ownStride: 1 }].filter(isLong);
  for (;;) {
    try {
      return surveyWith(kept, reduced, group, isInMemory);
    } catch (split) {
      if (!(split instanceof Split)) throw split;
      [kept, reduced] = [split.in(kept), split.in(reduced)];
    }
  }
}

function surveyWith(
  kept: readonly Axis[],
  reduced: readonly Axis[],
  { domain, members, hasFault }: Group,
  isInMemory: (node: Node) => boolean,
): Survey {
  const values = new Values(new Code(true), isInMemory);
  const variables = new Map(
    [...kept, ...reduced].map((axis, index) => [
      axis,
      variable({ text: `a${index}`, depth: 0 }, axis.extent),
    ]),
  );
  const axes = new Map([...variables].map(([axis, each]) => [each, axis]));
  let isStraight = !hasFault && members[0].node.kind !== "write";
  values.indices.onDivide = ({ terms }, divisor, inKernel) => {
    for (const [each, factor] of terms) {
      const axis = axes.get(each);
      if (axis === undefined) continue;
      isStraight = false;
      const inner = divisor / Math.abs(factor);
      if (inKernel && Number.isInteger(inner) && axis.extent > inner && axis.extent % inner === 0)
        throw new Split(axis, inner);
    }
  };

  const along = (list: readonly Axis[], stride: "stride" | "ownStride"): Form =>
    dot(
      list.map((axis) => formOf(variables.get(axis) as Variable)),
      list.map((axis) => axis[stride]),
    );
  const element = add(along(kept, "stride"), along(reduced, "stride"));
  const results = new Map<Node, Name>();
  values.reduced = results;
  for (const { node, written } of members) {
    if (node.kind === "reduce") {
      values.at(node.inputs[0], element);
      results.set(node, { text: `r${node.slot}`, depth: 0 });
    }
    const isElement = node.kind !== "reduce" && spansRow(node, domain);
    const { work } = values;
    if (written) values.store(node, isElement ? element : along(kept, "ownStride"), []);
    // What is done once for a long row is nothing to each of its elements.
    if (!isElement && domain.length > SHORT_AXIS) values.work = work;
  }

  const streams = values.accesses.map(({ node, index, widest, isWritten }): Stream => {
    const strides = new Map<Axis, number>();
    const hidden = new Set<Axis>();
    let count = 1;
    const visit = ({ terms }: Form, scale: number, isDirect: boolean): void => {
      for (const [each, factor] of terms) {
        const axis = axes.get(each);
        if (isDirect && (axis || each.lane || each.source)) count *= each.extent;
        if (each.source) visit(each.source.form, each.source.follows ? scale * factor : 0, false);
        if (axis === undefined) continue;
        strides.set(axis, (strides.get(axis) ?? 0) + scale * factor);
        if (!isDirect) hidden.add(axis);
      }
    };
    visit(index, 1, true);
    return {
      elementSize: node.type.size,
      bytes: Math.min(count, node.size) * node.type.size,
      isWritten,
      strides,
      fills: (axis, width) =>
        !strides.has(axis) ||
        (widest > 1 &&
          !hidden.has(axis) &&
          isAligned(index, variables.get(axis) as Variable, Math.min(width, widest))),
    };
  });
  return { kept, reduced, streams, work: values.work, isStraight: isStraight && !values.gathers };
}
