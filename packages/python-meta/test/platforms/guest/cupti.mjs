// Usage: cupti.mjs <major>. Asks CUPTI for a name through the bindings, and tries twice to collect with no driver.
const major = Number(process.argv[2]);
const cupti = await import(`@cuda-node/bindings-${major}/cupti`);
const { ActivityCollector } = await import(`@cuda-node/bindings-${major}/utils`);

function outcomeOf(action) {
  try {
    return action();
  } catch (error) {
    return `${error.name} from ${error.call}`;
  }
}

const name = () =>
  cupti.getCallbackName(
    cupti.CUpti_CallbackDomain.DRIVER_API,
    cupti.CUpti_driver_api_trace_cbid.cuLaunchKernel,
  );
const collect = () => new ActivityCollector(cupti, { kinds: [] });
console.log(JSON.stringify([name, collect, collect].map(outcomeOf)));
