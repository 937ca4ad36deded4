"""The twins of survey.ts, in PyTorch."""

import torch

SHAPES = {"small": (37, 53), "tall": (1_000_003, 7), "square": (2003, 3001), "wide": (5, 1_200_007)}


def on(step, dtype="float32", high=1):
    return lambda xp, *shape: (step, [xp.uniform(0, high, shape, dtype)])


def with_places(axis, step):
    return lambda xp, *shape: (step, [xp.uniform(0, 1, shape), xp.uniform(0, shape[axis] - 1, shape[axis], "int64")])


def with_keys(count, step):
    return lambda xp, rows, columns: (
        step, [xp.uniform(0, 1, rows * columns, "float64"), xp.uniform(0, count, rows * columns, "int64")])


def drawing(draw):
    return lambda xp, *shape: (lambda: draw(shape), [])


def along_both(name, step):
    return {f"{name}_columns": on(lambda a: step(a, 0)), f"{name}_rows": on(lambda a: step(a, 1))}


def set_rows(a, places):
    copy = a.clone()
    copy[places] = 2
    return copy


def group_sum(values, keys):
    unique, inverse = torch.unique(keys, return_inverse=True)
    return torch.bincount(inverse, values, len(unique))


CALLS = {
    **along_both("sum", torch.sum),
    **along_both("var", lambda a, axis: a.var(axis, correction=0)),
    **along_both("argmax", torch.argmax),
    **along_both("softmax", torch.softmax),
    **along_both("cumulative_sum", torch.cumsum),
    **along_both("sort", lambda a, axis: a.sort(axis).values),
    **along_both("median", lambda a, axis: a.median(axis).values),
    **along_both("top_3", lambda a, axis: a.topk(3, axis).values),
    **along_both("concat", lambda a, axis: torch.cat([a, a, a], axis)),
    **along_both("repeat", lambda a, axis: a.repeat_interleave(3, axis)),
    "take_rows": with_places(0, lambda a, places: a.index_select(0, places)),
    "take_columns": with_places(1, lambda a, places: a.index_select(1, places)),
    "scatter_add_rows": with_places(0, lambda a, places: a.index_add(0, places, a)),
    "set_rows": with_places(0, set_rows),
    "filter_rows": on(lambda a: a[a[:, 0] > 0.3]),
    "nonzero": on(lambda a: (a > 0.9).nonzero(as_tuple=True)[1]),
    "transpose": on(lambda a: a.T.contiguous()),
    "transpose_bytes": on(lambda a: a.T.contiguous(), "uint8", 256),
    "every_other": on(lambda a: a[::2, 1::2].contiguous()),
    "pad": on(lambda a: torch.nn.functional.pad(a, (2, 2, 2, 2))),
    "roll": on(lambda a: a.roll((1, 2), (0, 1))),
    "tril": on(torch.tril),
    "to_half": on(lambda a: a.half()),
    "pow_f64": on(lambda a: a**1.7, "float64"),
    "remainder_i64": on(lambda a: a % 1009, "int64", 1e9),
    "argsort_i64": on(lambda a: a.ravel().argsort(stable=True), "int64", 1e9),
    "quantile": on(lambda a: a.quantile(0.9)),
    "unique": on(torch.unique, "int32", 1e5),
    "isin": on(lambda a: torch.isin(a, a.ravel()[:1000]), "int32", 1e5),
    "histogram": on(lambda a: torch.histc(a, 100, 0, 1)),
    "searchsorted": lambda xp, rows, columns: (
        torch.searchsorted, [xp.uniform(0, 1, columns).sort().values, xp.uniform(0, 1, (rows, columns))]),
    "convolve": lambda xp, rows, columns: (
        lambda a, taps: torch.nn.functional.conv1d(a[None, None], taps.flip(0)[None, None]),
        [xp.uniform(0, 1, rows * columns), xp.uniform(0, 1, 101)]),
    "group_sum_10": with_keys(10, group_sum),
    "group_sum_1e6": with_keys(1e6, group_sum),
    "gram": on(lambda a: a.T @ a if a.shape[0] > a.shape[1] else a @ a.T),
    "random_normal": drawing(lambda shape: torch.randn(shape, device="cuda")),
    "random_integers": drawing(lambda shape: torch.randint(1000, shape, device="cuda")),
    "random_permutation": drawing(lambda shape: torch.randperm(shape[0] * shape[1], device="cuda")),
}

SURVEY = {
    f"survey/{name}/{size}": lambda xp, call=call, shape=shape: call(xp, *shape)
    for name, call in CALLS.items()
    for size, shape in SHAPES.items()
}
