"""A user's program. Its argument names the scene to run, which asserts what its sites say."""

import asyncio
import contextlib
import dataclasses
import functools
import multiprocessing
import os
import shutil
import sys
import threading

import gpulib
from gpulib import launch, words


def here(callers=0):
    """What Python itself says of the line that calls this, and of its callers in this file."""
    frame = sys._getframe(1 + callers)
    lines = []
    while frame:
        line = f"{os.path.basename(__file__)}:{frame.f_lineno}"
        if frame.f_code.co_filename == __file__ and line not in lines[-1:]:
            lines.append(line)
        frame = frame.f_back
    return "".join(joint + line for joint, line in zip(["", ", called from ", ", from "], lines, strict=False))


def check(site, expected=None):
    expected = expected or here(1)
    assert words(site) == expected, f"{words(site)}, not {expected}"


def launch_in(path, line=1):
    return eval(compile("\n" * (line - 1) + "launch()", path, "eval"))


def lines():
    check(launch())
    check(gpulib.launch_with_gil())
    check(gpulib.apply(lambda: launch()))
    gpulib.apply(lambda: check(launch()))
    sorted([1], key=lambda _: check(launch()))

    class Layer:
        def __init__(self):
            check(launch())

        def __del__(self):
            check(launch())

    @dataclasses.dataclass
    class Batch:
        def __post_init__(self):
            check(launch())

    @contextlib.contextmanager
    def timed():
        check(launch())
        yield

    async def serve():
        await asyncio.sleep(0)
        check(launch())

    for _ in range(200):  # Python rewrites code that runs often, and then adds frames of its own
        Layer()
        Batch()
        with timed():
            pass
    asyncio.run(serve())
    sys.settrace(lambda *_: sys.gettrace())
    gpulib.apply(lambda: check(launch()))


def identity():
    assert len({launch(), gpulib.launch_with_gil(), gpulib.apply(launch)}) == 1
    first = launch()
    assert launch() != first
    assert len({launch_in("/a/model.py"), launch_in("/b/model.py")}) == 2


def owners():
    generated = ["/tmp/torchinductor_me/ab/cab.py", f"/scratch/ab/c{'ab27' * 13}.py", "/home/me/.triton/cache/a/b.py"]
    installed = ["/usr/lib/python3/dist-packages/a.py", "/v/lib/python3.13t/site-packages/a/b.py", os.__file__]
    for path in [*generated, *installed, "<eval_with_key>.3", "<string>", "<frozen runpy>"]:
        assert words(launch_in(path)).startswith(os.path.basename(__file__)), path
    cells = ["/tmp/ipykernel_7/123.py", "<ipython-input-3-ab>", "<stdin>", "<python-input-0>"]
    for path in [*cells, "/home/me/lib/python/a.py", "/home/me/bin/run", "é 训练 🚀.py", os.fsdecode(b"\xff.py")]:
        assert words(launch_in(path, 7)).startswith(f"{os.path.basename(path)}:7, called from"), path


def reuse():
    """Each piece of code is freed before the next is made. There are more of them than the cache holds."""
    for i in range(20000):
        path = f"/site-packages/{i % 7}.py" if i % 3 else f"/users-own-one/{i % 7}.py"
        expected = os.path.basename(__file__) if i % 3 else f"{i % 7}.py:{i % 5 + 1},"
        assert words(launch_in(path, i % 5 + 1)).startswith(expected), i


def helpers():
    def hook():
        for _ in range(100):
            check(launch())
        return gpulib.probe.on_c_thread(gpulib.probe.light_site)

    def fetch():
        gpulib.on_thread(lambda: launch())

    def train():
        for _ in range(100):
            launch()
        return gpulib.backward(), here()

    check(gpulib.probe.on_c_thread(gpulib.probe.light_site), "no line")
    check(gpulib.backward())
    check(gpulib.backward(launch))
    check(gpulib.backward(hook))
    check(gpulib.backward(meanwhile=fetch))
    check(gpulib.on_thread(launch), "no line")
    check(*gpulib.on_thread(train))


def threads():
    def work(number):
        for i in range(2000):
            sites[number].add((launch_in(f"thread{number}.py", i % 50 + 1), i % 50 + 1))

    sites = [set() for _ in range(4)]
    workers = [threading.Thread(target=work, args=[number]) for number in range(4)]
    for worker in workers:
        worker.start()
    for worker in workers:
        worker.join()
    for number, seen in enumerate(sites):
        assert len(seen) == 50
        assert all(words(site).startswith(f"thread{number}.py:{line},") for site, line in seen)

    def work_past_the_end():
        while True:
            gpulib.probe.nanoseconds_a_site()

    threading.Thread(target=work_past_the_end, daemon=True).start()


def child():
    check(launch())


def children():
    for method in multiprocessing.get_all_start_methods():
        worker = multiprocessing.get_context(method).Process(target=child)
        worker.start()
        worker.join()
        assert worker.exitcode == 0, method


def libraries():
    paths = [shutil.copy(os.environ["BETWEEN"], f"./{name}.so") for name in ["libcublas", "libother"]]
    sites, line = [gpulib.launch_through(path) for path in paths * 50], here()
    assert [gpulib.probe.is_through(gpulib.Site(site), b"libcublas*") for site in sites] == [True, False] * 50
    assert {words(site) for site in sites} == {line}
    assert len(set(sites)) < 10  # a few for each library, since the C stack changes as Python rewrites its code
    check(gpulib.on_thread(functools.partial(gpulib.launch_through, paths[1])), "no line")


def cost():
    print(gpulib.nanoseconds_under(40))


if __name__ == "__main__":
    sys.unraisablehook = lambda failure: (print(failure.exc_value, flush=True), os._exit(1))
    globals()[sys.argv[1]]()
