"""The Python side of the benchmarks, with NVIDIA's nvtx.

    peer.py plain|prepared mark|pair|pushpop THREADS CALLS

"plain" passes a message with each call, as gonvtx does. "prepared" is the
package's fastest way: a domain object, and attributes made once.
"""
import sys
import threading
import time

import nvtx

style, what, count, calls = sys.argv[1], sys.argv[2], int(sys.argv[3]), int(sys.argv[4])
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


loop = plain if style == "plain" else prepared
loop(1000)
threads = [threading.Thread(target=loop, args=(calls,)) for _ in range(count)]
start = time.perf_counter_ns()
for thread in threads:
    thread.start()
for thread in threads:
    thread.join()
print("RESULT", (time.perf_counter_ns() - start) / calls)
