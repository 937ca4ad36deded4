// In device code, Thrust's algorithms run on the calling thread. NVRTC cannot read Thrust, but libcu++ has the same ones.

/** These take what the standard's do, after the policy. Thrust's other overloads then fail to compile. */
export const ALGORITHMS = new Set(
  `adjacent_find all_of any_of binary_search copy copy_if copy_n count count_if equal equal_range fill fill_n find find_if
  find_if_not for_each generate generate_n is_sorted lower_bound max_element merge min_element minmax_element mismatch
  none_of remove remove_copy remove_copy_if remove_if replace replace_if reverse reverse_copy set_difference
  set_intersection set_union swap_ranges transform unique unique_copy upper_bound`.split(/\s+/),
);
const NUMERIC = /^(reduce|inner_product|exclusive_scan|inclusive_scan)$/;

export const POLICY = "enum cuda_node_policy { seq, device };";

/** The declaration of one of Thrust's algorithms, and the header of libcu++ that it needs. */
export function thrustAlgorithm(name: string): { text: string; header: string } | undefined {
  const head = `template<class I, class... A> __device__ auto ${name}(cuda_node_policy, I first, A... rest)`;
  const forward = `${head} { return ::cuda::std::${name}(first, rest...); }`;
  if (ALGORITHMS.has(name)) return { text: forward, header: `cuda/std/__algorithm/${name}.h` };
  if (NUMERIC.test(name)) return { text: forward, header: "cuda/std/numeric" };
  if (name !== "sort") return undefined;
  return {
    text: `template<class I, class... A> __device__ void sort(cuda_node_policy, I first, I last, A... less) { ::cuda::std::partial_sort(first, last, last, less...); }`,
    header: "cuda/std/__algorithm/partial_sort.h",
  };
}
