# The same handler as run_time.lua, for `perf script -s`.
since, ran = {}, {}


def sched__sched_switch(name, context, cpu, seconds, nanoseconds, pid, comm, callchain,
                        prev_comm, prev_pid, prev_prio, prev_state, next_comm, next_pid, next_prio):
    time = seconds * 1000000000 + nanoseconds
    start = since.get(prev_pid)
    if start:
        ran[prev_pid] = ran.get(prev_pid, 0) + time - start
        since[prev_pid] = False
    since[next_pid] = time


def trace_end():
    for tid, total in sorted(ran.items()):
        print(tid, total)
