"""Runs parts of tests in processes of their own."""

import multiprocessing
import os
import subprocess
import sys
from concurrent.futures import ProcessPoolExecutor


def forked(function, *arguments):
    """`function(x)` for each argument, all at once, each in a child."""
    context = multiprocessing.get_context("fork")
    pools = [ProcessPoolExecutor(1, context) for _ in arguments]
    try:
        calls = [pool.submit(function, each) for pool, each in zip(pools, arguments, strict=True)]
        return [call.result(timeout=120) for call in calls]
    finally:
        for pool in pools:
            for process in pool._processes.values():
                process.kill()
            pool.shutdown()


def python(*arguments, cwd=None, **variables):
    command = [sys.executable, *map(str, arguments)]
    path = os.pathsep.join(map(os.path.abspath, os.environ.get("PYTHONPATH", "").split(os.pathsep)))
    env = {
        **os.environ,
        **({"PYTHONPATH": path} if "PYTHONPATH" in os.environ else {}),
        **variables,
    }
    return subprocess.run(command, cwd=cwd, env=env, capture_output=True, text=True, timeout=300)
