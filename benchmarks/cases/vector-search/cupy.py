"""The example's index and service on CuPy, with its kernels, chunks and number of streams."""

import asyncio
import base64
import collections
import functools
import itertools
import json
import pathlib
import re
import subprocess
import time
import types

import cupy
import cupyx
import numpy
from bench import defer

HERE = pathlib.Path(__file__).parent
EXAMPLE = HERE.parents[2] / "examples/vector-search"
MATCH = numpy.dtype([("id", "i4"), ("score", "f4")])


def example_constant(name):
    return int(re.search(rf"const {name} = (\d+);", (EXAMPLE / "vector-index.ts").read_text())[1])


CHUNK, STREAMS = map(example_constant, ["CHUNK", "STREAMS"])


@functools.cache
def workload():
    fields = json.loads(subprocess.check_output(["node", HERE / "workload.js"]))
    fields["vectors"] = numpy.frombuffer(base64.b64decode(fields["vectors"]), "f4").reshape(-1, fields["width"])
    return types.SimpleNamespace(**fields)


class Search:
    """What one search in flight needs. It is reused, so a search allocates nothing and never blocks in a copy."""

    def __init__(self, index, k):
        rows, width = index.vectors.shape
        self.k = k
        self.done = cupy.cuda.Event(disable_timing=True)
        self.host_query = cupyx.empty_pinned(width, "f4")
        self.host_best = cupyx.empty_pinned(k, "i8")
        self.matches = self.host_best.view(MATCH)
        self.query = cupy.empty(width, "f4")
        self.best = cupy.empty(rows, "i8")
        i32 = numpy.int32
        self.launches = [
            (index.score, (-(-rows // 8),), (256,), (index.vectors, i32(rows), i32(width), self.query, self.best))
        ]
        chunks = None
        while chunks != 1:
            candidates, count = self.best, self.best.size
            chunks, block = -(-count // CHUNK), min(CHUNK, -(-count // 32) * 32)
            self.best = cupy.empty(chunks * k, "i8")
            self.launches.append((index.shortlist, (chunks,), (block,), (candidates, i32(count), i32(k), self.best)))


class VectorIndex:
    def __init__(self, vectors):
        names = ["score", "shortlist"]
        self.module = cupy.RawModule(code=(HERE / "search.cu").read_text(), name_expressions=names)
        self.score, self.shortlist = map(self.module.get_function, names)
        self.vectors = cupy.asarray(vectors)
        self.streams = itertools.cycle([cupy.cuda.Stream(non_blocking=True) for _ in range(STREAMS)])
        self.idle = collections.defaultdict(list)
        cupy.cuda.Device().synchronize()

    def start(self, vector, k):
        search = self.idle[k].pop() if self.idle[k] else Search(self, k)
        search.host_query[:] = vector / vector.dot(vector) ** 0.5
        with next(self.streams) as stream:
            search.query.set(search.host_query, stream)
            for kernel, grid, block, arguments in search.launches:
                kernel(grid, block, arguments)
            search.best.get(stream, out=search.host_best, blocking=False)
            search.done.record(stream)
        return search

    def finish(self, search):
        search.done.synchronize()
        self.idle[search.k].append(search)
        return [{"id": id, "score": score} for id, score in search.matches.tolist() if id >= 0]


def check_matches(matches, nearest):
    for match, expected in zip(matches, nearest, strict=True):
        if match["id"] != expected["id"] or not abs(match["score"] - expected["score"]) < 1e-5:
            raise RuntimeError("A search disagrees with the CPU.")


def warmed_up(turn):
    for _ in range(workload().warmUps):
        turn()
    return lambda count: turn()


def in_process(in_flight):
    """A plain pipeline that blocks on its oldest search, which costs less than threads or asyncio."""
    work = workload()
    index = VectorIndex(work.vectors)
    vectors = [numpy.array(query["vector"]) for query in work.queries]

    def turn():
        pending, answers = collections.deque(), []
        start = time.perf_counter()
        for vector in itertools.islice(itertools.cycle(vectors), work.searches):
            pending.append(index.start(vector, work.k))
            if len(pending) == in_flight:
                answers.append(index.finish(pending.popleft()))
        answers.extend(map(index.finish, pending))
        seconds = time.perf_counter() - start
        for matches, query in zip(answers, itertools.cycle(work.queries)):
            check_matches(matches, query["nearest"])
        return seconds / work.searches

    return warmed_up(turn)


async def answer(index, request):
    """The status and body of a response, after the example's checks and within its timeout."""
    body = json.loads(await request.read())
    vector, k = numpy.array(body["vector"], "f8"), body.get("k", 10)
    if vector.shape != index.vectors.shape[1:] or not 0 < vector.dot(vector) < numpy.inf:
        return 400, {"error": "The vector has the wrong length or no direction."}
    if not isinstance(k, int) or not 1 <= k <= 100:
        return 400, {"error": "k is out of range."}
    search, deadline = index.start(vector, k), time.monotonic() + 5
    while not search.done.done:
        if time.monotonic() > deadline:
            return 504, {"error": "The search took too long."}
        await asyncio.sleep(0)
    return 200, {"matches": index.finish(search)}


def over_http(in_flight):
    try:
        import uvloop
        from aiohttp import web
    except ModuleNotFoundError:
        return None
    work = workload()
    index = VectorIndex(work.vectors)

    async def handle(request):
        status, body = await answer(index, request)
        return web.json_response(body, status=status)

    async def listen():
        # aiohttp's low-level server has no router or middleware, as node:http has none.
        runner = web.ServerRunner(web.Server(handle, access_log=None))
        await runner.setup()
        await web.TCPSite(runner, "127.0.0.1", 0).start()
        return runner

    loop = uvloop.new_event_loop()
    defer(loop.close)
    runner = loop.run_until_complete(listen())
    defer(lambda: loop.run_until_complete(runner.cleanup()))
    arguments = map(str, [HERE / "client.js", runner.addresses[0][1], in_flight])
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    client = loop.run_until_complete(asyncio.create_subprocess_exec("node", *arguments, **pipes))
    defer(lambda: loop.run_until_complete(client.wait()))
    defer(client.stdin.close)

    def turn():
        load = {"queries": work.queries, "k": work.k, "searches": work.searches}
        client.stdin.write(f"{json.dumps(load)}\n".encode())
        figure = loop.run_until_complete(client.stdout.readline())
        if not figure:
            raise RuntimeError("The client failed.")
        return float(figure)

    return warmed_up(turn)
