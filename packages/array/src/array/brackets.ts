function noBrackets(): TypeError {
  return new TypeError("An array has no [index]. Write x.get(i), x.set(i, value), or await x.read().");
}

/**
 * Makes `x[i]` throw, since a write to it would be lost. Only a key that the prototype lacks reaches the proxy behind
 * it, so the prototype gets the instances' `fields` too, and setting those stays quick.
 */
export function refuseBrackets(prototype: object, fields: readonly string[]): void {
  for (const name of fields) Object.defineProperty(prototype, name, { writable: true });
  const handler: ProxyHandler<object> = {
    get(target, key, array) {
      // Libraries look for odd names of their own, so only what starts like an index or a slice is refused.
      if (typeof key === "string" && /^[-\d:.]/.test(key)) throw noBrackets();
      return Reflect.get(target, key, array);
    },
    set(target, key, value, array) {
      if (typeof key === "string" && !/^[a-z_$][\w$]*$/i.test(key)) throw noBrackets();
      return Reflect.set(target, key, value, array);
    },
  };
  Object.setPrototypeOf(prototype, new Proxy({}, handler));
}
