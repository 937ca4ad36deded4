// The types of the calls to the host's libraries that give a launch its arguments.

/** `v.data()`, `p.get()` and the ways to a pointer into one of Thrust's vectors, without their spaces. */
const INTO_CONTAINER =
  /^(?:(?:thrust::)?raw_pointer_cast\(&?)?(\w+)(?:(?:\.(?:data|get)\(\))+\)?|\[\w+\]\))(?:\+.*)?$/;
const CONTAINER =
  /<(const )?\s*(?:std::|thrust::)?((?:device_|host_|universal_)?vector|(?:device|unique|shared)_ptr) ?<([^,]*?)(?:\[\])? ?>[\s&]*>\(\);$/;

/** The type of one of PyTorch's ways into a tensor, such as `x.data_ptr<float>()`. */
export function typeFromTensor(expression: string): string | undefined {
  const [, method = "", types] =
    /(?:\.|->) ?(?:template )?(\w+) ?<([^()]*)> ?\( ?\)(?: ?\+.*)?$/.exec(expression) ?? [];
  if (/^(const_|mutable_)?data(_ptr)?$/.test(method))
    return `${method.startsWith("const_") ? "const " : ""}${types}*`;
  const bits = /^(?:generic_)?packed_accessor(32|64|)$/.exec(method)?.[1];
  return bits === undefined ? undefined : `at::PackedTensorAccessor${bits}<${types}>`;
}

/** `declarationOf` gives a variable's declaration as a twin has it. */
export function typeFromContainer(
  expression: string,
  declarationOf: (name: string) => string | undefined,
): string | undefined {
  const name = INTO_CONTAINER.exec(expression.replaceAll(" ", ""))?.[1];
  const [, constant, kind, element] = (name && CONTAINER.exec(declarationOf(name) ?? "")) || [];
  return element && `${element}${constant && kind.endsWith("vector") ? " const" : ""}*`;
}
