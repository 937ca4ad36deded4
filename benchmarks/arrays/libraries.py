"""The twins of libraries.ts. One that a peer cannot run gives None."""


def product(first, second, dtype="float32", only=None, step=lambda xp: lambda a, b: a @ b):
    high = 10 if dtype == "int32" else 1

    def build(xp):
        if only in (None, xp.peer):
            return step(xp), [xp.uniform(0, high, first, dtype), xp.uniform(0, high, second, dtype)]
    return build


def in_tf32(torch):
    def step(a, b):
        torch.set_float32_matmul_precision("high")
        result = a @ b
        torch.set_float32_matmul_precision("highest")
        return result
    return step


def linear(xp):
    step = xp.nn.functional.linear if xp.peer == "torch" else lambda x, weights, bias: x @ weights.T + bias
    return step, [xp.uniform(0, 1, (256, 128, 384)), xp.uniform(0, 1, (1536, 384)), xp.uniform(0, 1, 1536)]


def transform(name, shape, dtype="complex64"):
    return lambda xp: (getattr(xp.fft, name), [xp.uniform(-1, 1, shape, dtype)])


def definite(xp, shape, dtype):
    x, index = xp.uniform(-1, 1, shape, dtype), xp.count(shape[-1])
    return x + x.swapaxes(-1, -2) + xp.cast(index == index[:, None], dtype) * (4 * shape[-1] ** 0.5)


def factoring(name, shape, dtype="float32"):
    return lambda xp: (getattr(xp.linalg, name), [definite(xp, shape, dtype)])


def system(shape, columns, dtype="float32"):
    return lambda xp: (xp.linalg.solve, [definite(xp, shape, dtype), xp.uniform(-1, 1, (*shape[:-1], columns), dtype)])


def decomposition(shape, dtype="float32"):
    return lambda xp: (lambda a: xp.linalg.svd(a, full_matrices=False), [xp.uniform(0, 1, shape, dtype)])


def compressed(xp, n, data, row, col):
    """Both peers get 32-bit indices, which are the faster."""
    if xp.peer == "cupy":
        import cupyx.scipy.sparse

        return cupyx.scipy.sparse.coo_matrix((data, (row, col)), shape=(n, n)).tocsr()
    a = xp.sparse_coo_tensor(xp.stack([row, col]), data, (n, n)).to_sparse_csr()
    return xp.sparse_csr_tensor(a.crow_indices().int(), a.col_indices().int(), a.values(), (n, n))


def sparse(n, each, kind, width=None):
    def build(xp):
        def anywhere(power):
            return xp.cast(xp.uniform(0, 1, n * each, "float64") ** power * n, "int64")

        index = xp.count(n * each)
        row = anywhere(4) if kind == "skewed" else index // each
        col = (row + index % each) % n if kind == "band" else anywhere(1)
        a = compressed(xp, n, xp.uniform(0, 1, n * each), row, col)
        if width == "itself":
            return lambda ones: (a @ a) @ ones, [xp.cast(index[:n] >= 0, "float32")]
        return lambda x: a @ x, [xp.uniform(0, 1, n if width is None else (n, width))]
    return build


LARGE = {
    "matmul_f32": product((4096, 4096), (4096, 4096)),
    "matmul_tf32": product((8192, 4096), (4096, 8192), only="torch", step=in_tf32),
    "matmul_f16": product((8192, 8192), (8192, 8192), "float16"),
    "matmul_bf16": product((8192, 8192), (8192, 8192), "bfloat16", only="torch"),
    "matmul_f64": product((4096, 4096), (4096, 4096), "float64"),
    "matmul_i32": product((4096, 4096), (4096, 4096), "int32", only="cupy"),
    "matmul_odd": product((4099, 3001), (3001, 5003)),
    "matmul_stack": product((256, 512, 512), (256, 512, 512)),
    "matmul_vector": product((16384, 16384), 16384),
    "matmul_row": product(16384, (16384, 16384)),
    "matmul_points": product((1 << 24, 3), (3, 3)),
    "matmul_linear": linear,
    "einsum_heads": product(
        (32, 512, 12, 64), (32, 512, 12, 64), step=lambda xp: lambda q, k: xp.einsum("bqhd,bkhd->bhqk", q, k)
    ),
    "fft_long": transform("fft", 1 << 25),
    "fft_rows": transform("fft", (16384, 4096)),
    "fft_inverse_2d": transform("ifft2", (8192, 8192)),
    "fft_real_3d": transform("rfftn", (256, 256, 512), "float64"),
    "fft_to_real": transform("irfft", (16384, 2049)),
    "solve_f32": system((4096, 4096), 64),
    "solve_f64": system((4096, 4096), 64, "float64"),
    "solve_stack": system((16384, 16, 16), 1),
    "cholesky_f32": factoring("cholesky", (4096, 4096)),
    "cholesky_f64": factoring("cholesky", (4096, 4096), "float64"),
    "cholesky_stack": factoring("cholesky", (16384, 16, 16)),
    "svd_f32": decomposition((1024, 1024)),
    "eigh_f64": factoring("eigh", (2048, 2048), "float64"),
    "sparse_band": sparse(1 << 20, 27, "band"),
    "sparse_random": sparse(1 << 20, 32, "random"),
    "sparse_skewed": sparse(1 << 20, 32, "skewed"),
    "sparse_dense": sparse(1 << 18, 32, "random", 64),
    "sparse_sparse": sparse(1 << 18, 8, "random", "itself"),
}

SMALL = {
    "matmul_64": product((64, 64), (64, 64)),
    "matmul_256": product((256, 256), (256, 256)),
    "fft_1024": transform("fft", 1024),
    "solve_64": system((64, 64), 64),
    "cholesky_64": factoring("cholesky", (64, 64)),
    "svd_64": decomposition((64, 64)),
    "eigh_64": factoring("eigh", (64, 64)),
    "sparse_1024": sparse(1024, 8, "random"),
}
