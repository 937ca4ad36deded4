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
}

SMALL = {
    "matmul_64": product((64, 64), (64, 64)),
    "matmul_256": product((256, 256), (256, 256)),
}
