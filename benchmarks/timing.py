"""Timing rivals side by side, in turns, so that a drift in the machine harms both alike."""

import statistics
import time
from collections.abc import Callable

import torch


def seconds(work: Callable[[], object]) -> float:
    time.sleep(0.2)  # The threads of the last library to work spin for a while, and steal cores.
    started = time.perf_counter()
    work()
    if torch.cuda.is_available():
        torch.cuda.synchronize()
    return time.perf_counter() - started


def compare(
    title: str, ours: Callable[[], object], theirs: Callable[[], object], rounds: int, warm=True
) -> float:
    """Print how many times as fast `ours` is, and return its median seconds."""
    if warm:
        ours(), theirs()
    pairs = [(seconds(ours), seconds(theirs)) for _ in range(rounds)]
    ratios = [rival / own for own, rival in pairs]
    own, rival = (statistics.median(each) for each in zip(*pairs, strict=True))
    print(
        f"{title}: {statistics.median(ratios):.3f}x ({min(ratios):.3f} to {max(ratios):.3f},"
        f" {rounds} rounds); frame {own:.4f} s, the other {rival:.4f} s",
        flush=True,
    )
    return own


def profile(title: str, work: Callable[[], object]) -> None:
    """Print where torch spends its time, by operator."""
    with torch.profiler.profile() as profiler:
        work()
    times = {each.key: each.self_cpu_time_total / 1e6 for each in profiler.key_averages()}
    longest = sorted(times, key=times.get, reverse=True)[:8]
    listed = ", ".join(f"{key.removeprefix('aten::')} {times[key]:.2f}" for key in longest)
    print(f"{title}: {sum(times.values()):.2f} s in torch; {listed}")
