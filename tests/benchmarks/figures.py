import statistics
import time


def say(what, figure, met=None):
    verdict = {None: "", True: "  target met", False: "  TARGET MISSED"}[met]
    print(f"  {what:<59} {figure}{verdict}", flush=True)


def seconds(work):
    started = time.perf_counter()
    work()
    return time.perf_counter() - started


def p95(samples):
    return statistics.quantiles(samples, n=20)[-1]
