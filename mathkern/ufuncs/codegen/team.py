"""Sharing a large array among threads, which are started for one call and so survive a fork.

The caller works too, and waits only for blocks that a helper has begun. A helper that the system
is slow to start costs nothing more: it finds no work, and the last one to leave frees the job.
"""

from enum import IntEnum

from mathkern.compiler import tuning
from mathkern.compiler.abi import MAX_OPERANDS, WORD
from mathkern.compiler.float_mode import default_float_mode
from mathkern.compiler.words import Code, Word
from mathkern.ufuncs.codegen.strides import run_part
from mathkern.ufuncs.records import MAX_THREADS, Pool, Slot

_WAIT, _NO_THREAD = 1, 0xFFFFFFFF


class Job(IntEnum):
    SLOT = 0
    COUNT = 1
    STREAM = 2
    THREADS = 3
    CLAIMED = 4  # the first element that no thread has taken
    UNFINISHED = 5
    FINISHED = 6  # a lock, held until UNFINISHED is 0
    RAISED = 7
    USERS = 8
    OPERANDS = 9
    STEPS = OPERANDS + MAX_OPERANDS
    END = STEPS + MAX_OPERANDS


def run_shared(
    code: Code, slot: Word, operands: Word, steps: Word, count: Word, stream: Word
) -> Word:
    """Time the start of the array, and run the rest on as many threads as that justifies."""
    pool = slot[Slot.POOL]
    pool.atomic("add", Pool.BUSY, 1)
    probed = (count // tuning.PROBE_SHARE).min(tuning.PROBE_MOST) & -tuning.CHUNK
    began = code.word(code.target.ticks(code.builder))
    raised = code.variable(code.call(run_part, slot, operands, steps, 0, probed, stream))
    taken = code.word(code.target.ticks(code.builder)) - began
    per_microsecond = (code.word(code.target.ticks_per_second(code.builder)) // 10**6).max(1)
    work = taken * (count // probed - 1) // per_microsecond
    threads = (work // tuning.MICROSECONDS_PER_THREAD).min(pool.shared(Pool.LIMIT))

    job = code.variable(0)
    with code.when((threads > 1) & (pool.shared(Pool.BUSY) < pool.shared(Pool.LIMIT))):
        job.set(code.call(_new_job))
    with code.either(job) as (together, alone):
        with together:
            job[Job.SLOT], job[Job.COUNT], job[Job.STREAM] = slot, count, stream
            job[Job.THREADS], job[Job.CLAIMED], job[Job.UNFINISHED] = (
                threads,
                probed,
                count - probed,
            )
            with code.range(0, slot[Slot.OPERANDS]) as k:
                job[Job.OPERANDS + k], job[Job.STEPS + k] = operands[k], steps[k]
            code.call(_start_helpers, job, pool)
            code.call(_work, job)
            code.external("PyThread_acquire_lock", job[Job.FINISHED], _WAIT)
            raised.set(raised | job.shared(Job.RAISED))
            code.call(_leave, job)
        with alone:
            raised.set(raised | code.call(run_part, slot, operands, steps, probed, count, stream))
    pool.atomic("sub", Pool.BUSY, 1)
    return raised


def _new_job(code: Code) -> Word:
    """A job with one user and its lock held, or 0 if there is no memory for one."""
    job = code.external("calloc", Job.END, WORD)
    with code.when(job == 0):
        code.leave(0)
    job[Job.USERS], job[Job.FINISHED] = 1, code.external("PyThread_allocate_lock")
    with code.when(job[Job.FINISHED] == 0):
        code.external("free", job)
        code.leave(0)
    code.external("PyThread_acquire_lock", job[Job.FINISHED], _WAIT)
    return job


def _start_helpers(code: Code, job: Word, pool: Word) -> None:
    with code.range(1, job[Job.THREADS]):
        has_room = pool.atomic("add", Pool.BUSY, 1) < pool.shared(Pool.LIMIT)
        job.atomic("add", Job.USERS, 1)
        thread = code.variable(_NO_THREAD)
        with code.when(has_room & (job.shared(Job.CLAIMED) < job[Job.COUNT])):
            thread.set(code.external("PyThread_start_new_thread", code.address(_help), job))
        with code.when(thread & _NO_THREAD == _NO_THREAD):
            pool.atomic("sub", Pool.BUSY, 1)
            job.atomic("sub", Job.USERS, 1)
            code.leave()
        pool.atomic("add", Pool.STARTED, 1)


def _help(code: Code, job: Word) -> None:
    with default_float_mode(code):
        code.call(_work, job)
    pool, native_id = job[Job.SLOT][Slot.POOL], code.external("PyThread_get_thread_native_id")
    pool[pool.atomic("add", Pool.ENDED, 1) % MAX_THREADS + Pool.NATIVE_IDS] = native_id
    pool.atomic("sub", Pool.BUSY, 1)
    code.call(_leave, job)


def _work(code: Code, job: Word) -> None:
    count = job[Job.COUNT]
    with code.repeat(lambda: job.shared(Job.CLAIMED) < count):
        share = (count - job.shared(Job.CLAIMED)) // (2 * job[Job.THREADS])
        size = share.min(tuning.BLOCK_MOST).max(tuning.BLOCK_LEAST) & -tuning.CHUNK
        start = job.atomic("add", Job.CLAIMED, size)
        stop = (start + size).min(count)
        with code.when(start < stop):
            arrays = job[Job.SLOT], job.field(Job.OPERANDS), job.field(Job.STEPS)
            job.atomic("or", Job.RAISED, code.call(run_part, *arrays, start, stop, job[Job.STREAM]))
            with code.when(job.atomic("sub", Job.UNFINISHED, stop - start) == stop - start):
                code.external("PyThread_release_lock", job[Job.FINISHED])


def _leave(code: Code, job: Word) -> None:
    with code.when(job.atomic("sub", Job.USERS, 1) == 1):
        code.external("PyThread_release_lock", job[Job.FINISHED])
        code.external("PyThread_free_lock", job[Job.FINISHED])
        code.external("free", job)
