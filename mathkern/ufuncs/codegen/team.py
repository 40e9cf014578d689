"""Sharing a large array among threads, which are started for one call and so survive a fork.

The caller works too, and waits only for blocks that a helper has begun. A helper that the system
is slow to start costs nothing more: it finds no work, and the last one to leave frees the record.
"""

from enum import IntEnum

from mathkern.compiler import tuning
from mathkern.compiler.abi import WORD
from mathkern.compiler.float_mode import default_float_mode
from mathkern.compiler.words import Code, Word
from mathkern.ufuncs.records import MAX_THREADS, Pool

_WAIT, _NO_THREAD = 1, 0xFFFFFFFF


class Team(IntEnum):
    """The record that the threads of one call share."""

    POOL = 0
    TASK = 1
    CONTEXT = 2  # the caller's, so it lasts only while elements are unfinished
    COUNT = 3
    THREADS = 4
    CLAIMED = 5  # the first element that no thread has taken
    UNFINISHED = 6
    FINISHED = 7  # a lock, held until UNFINISHED is 0
    RAISED = 8
    USERS = 9


def share(code: Code, pool: Word, task: Word, context: Word, count: Word) -> Word:
    """Run `task(context, start, stop)` over all the elements, and merge the flags that it returns.

    The time that the first elements take decides how many threads the rest justify.
    """
    with code.when((count < tuning.THREADS_FROM) | (pool.shared(Pool.LIMIT) == 1)):
        code.leave(task(context, 0, count))
    pool.atomic("add", Pool.BUSY, 1)
    probed = (count // tuning.PROBE_SHARE).min(tuning.PROBE_MOST).rounded_down(tuning.CHUNK)
    began = code.ticks()
    raised = code.variable(task(context, 0, probed))
    taken = code.ticks() - began
    per_microsecond = (code.word(code.target.ticks_per_second(code.builder)) // 10**6).max(1)
    work = taken * (count // probed - 1) // per_microsecond
    threads = (work // tuning.MICROSECONDS_PER_THREAD).min(pool.shared(Pool.LIMIT))

    team = code.variable(0)
    with code.when((threads > 1) & (pool.shared(Pool.BUSY) < pool.shared(Pool.LIMIT))):
        team.set(code.call(_new_team))
    with code.either(team) as (together, alone):
        with together:
            team[Team.POOL], team[Team.TASK], team[Team.CONTEXT] = pool, task, context
            team[Team.COUNT], team[Team.THREADS] = count, threads
            team[Team.CLAIMED], team[Team.UNFINISHED] = probed, count - probed
            code.call(_start_helpers, team, pool)
            code.call(_work, team)
            code.external("PyThread_acquire_lock", team[Team.FINISHED], _WAIT)
            raised.set(raised | team.shared(Team.RAISED))
            code.call(_leave, team)
        with alone:
            raised.set(raised | task(context, probed, count))
    pool.atomic("sub", Pool.BUSY, 1)
    return raised


def _new_team(code: Code) -> Word:
    """A record with one user and its lock held, or 0 if there is no memory for one."""
    team = code.external("calloc", len(Team), WORD)
    with code.when(team == 0):
        code.leave(0)
    team[Team.USERS], team[Team.FINISHED] = 1, code.external("PyThread_allocate_lock")
    with code.when(team[Team.FINISHED] == 0):
        code.external("free", team)
        code.leave(0)
    code.external("PyThread_acquire_lock", team[Team.FINISHED], _WAIT)
    return team


def _start_helpers(code: Code, team: Word, pool: Word) -> None:
    with code.range(1, team[Team.THREADS]):
        has_room = pool.atomic("add", Pool.BUSY, 1) < pool.shared(Pool.LIMIT)
        team.atomic("add", Team.USERS, 1)
        thread = code.variable(_NO_THREAD)
        with code.when(has_room & (team.shared(Team.CLAIMED) < team[Team.COUNT])):
            thread.set(code.external("PyThread_start_new_thread", code.address(_help), team))
        with code.when(thread & _NO_THREAD == _NO_THREAD):
            pool.atomic("sub", Pool.BUSY, 1)
            team.atomic("sub", Team.USERS, 1)
            code.leave()
        pool.atomic("add", Pool.STARTED, 1)


def _help(code: Code, team: Word) -> None:
    with default_float_mode(code):
        code.call(_work, team)
    pool, native_id = team[Team.POOL], code.external("PyThread_get_thread_native_id")
    pool[pool.atomic("add", Pool.ENDED, 1) % MAX_THREADS + Pool.NATIVE_IDS] = native_id
    pool.atomic("sub", Pool.BUSY, 1)
    code.call(_leave, team)


def _work(code: Code, team: Word) -> None:
    count = team[Team.COUNT]
    with code.repeat(lambda: team.shared(Team.CLAIMED) < count):
        portion = (count - team.shared(Team.CLAIMED)) // (2 * team[Team.THREADS])
        size = portion.min(tuning.BLOCK_MOST).max(tuning.BLOCK_LEAST).rounded_down(tuning.CHUNK)
        start = team.atomic("add", Team.CLAIMED, size)
        stop = (start + size).min(count)
        with code.when(start < stop):
            team.atomic("or", Team.RAISED, team[Team.TASK](team[Team.CONTEXT], start, stop))
            with code.when(team.atomic("sub", Team.UNFINISHED, stop - start) == stop - start):
                code.external("PyThread_release_lock", team[Team.FINISHED])


def _leave(code: Code, team: Word) -> None:
    with code.when(team.atomic("sub", Team.USERS, 1) == 1):
        code.external("PyThread_release_lock", team[Team.FINISHED])
        code.external("PyThread_free_lock", team[Team.FINISHED])
        code.external("free", team)
