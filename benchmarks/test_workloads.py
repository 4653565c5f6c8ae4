"""Each workload as one group, with a test for each implementation. `riskbounds bench` times the same calls."""

import pytest

from riskbounds.bench.suite import all_workloads
from riskbounds.bench.timings import OURS

CASES = [
    pytest.param(workload, name, id=f"{workload.name}-{name}")
    for workload in all_workloads("auto")
    for name in workload.implementations
]


@pytest.mark.filterwarnings("ignore::DeprecationWarning:torch")
@pytest.mark.benchmark(max_time=0.4, min_rounds=3)
@pytest.mark.parametrize(("workload", "implementation"), CASES)
def test_workload(benchmark, workload, implementation):
    if implementation not in workload.installed():
        pytest.skip(f"{implementation} needs the [bench] extra")
    call, result, first = workload.first_call(implementation)
    if workload.tolerance is not None:
        workload.check(implementation, result, workload.first_call(OURS)[1])
    benchmark.group = workload.name
    benchmark.extra_info.update(implementation=implementation, first_call_seconds=first)
    if not workload.seeds:
        benchmark(call)
        return
    found = []
    benchmark.pedantic(lambda: found.append(call()), rounds=workload.seeds)
    benchmark.extra_info["found"] = sum(found) / len(found)
