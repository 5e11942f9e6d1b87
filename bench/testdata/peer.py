"""The Python side of the benchmarks, with NVIDIA's nvtx.

    peer.py PEER.so mark|pair|pushpop THREADS CALLS

It takes turns with C, and prints how many times as long as C each of two styles
takes. "plain" passes a message with each call, as gonvtx does. "prepared" is
the package's fastest way: a domain object, and attributes made once.
"""
import ctypes
import statistics
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import nvtx

TURNS = 21

peer, what, count, calls = ctypes.CDLL(sys.argv[1]), sys.argv[2], int(sys.argv[3]), int(sys.argv[4])
peer.peer_start()
pool = ThreadPoolExecutor(count)
domain = nvtx.get_domain("bench")
event = domain.get_event_attributes(message="message", color=0x5B9A68)


def plain(n):
    if what == "mark":
        for _ in range(n):
            nvtx.mark("message", domain="bench")
    elif what == "pair":
        for _ in range(n):
            nvtx.end_range(nvtx.start_range("message", domain="bench"))
    else:
        for _ in range(n):
            nvtx.push_range("message", domain="bench")
            nvtx.pop_range(domain="bench")


def prepared(n):
    if what == "mark":
        for _ in range(n):
            domain.mark(event)
    elif what == "pair":
        for _ in range(n):
            domain.end_range(domain.start_range(event))
    else:
        for _ in range(n):
            domain.push_range(event)
            domain.pop_range()


def in_c(n):
    peer.peer_loop(["mark", "pair", "pushpop"].index(what), ctypes.c_long(n))


def timed(loop, n):
    start = time.perf_counter_ns()
    list(pool.map(loop, [n] * count))
    return time.perf_counter_ns() - start


# The lengths differ, so that the tool's flushes do not keep step with one side.
turns = [[timed(loop, calls + turn * calls // TURNS) for loop in (in_c, plain, prepared)] for turn in range(TURNS)]
print("RESULT", *(statistics.median(turn[style] / turn[0] for turn in turns) for style in (1, 2)))
