"""Scores one rule with llm4ad, and prints its cost and milliseconds of CPU time as JSON.

Usage: peer.py TASK trivial|realistic INSTANCES, where INSTANCES has one instance of wasm-ahd a line.
"""

import importlib
import importlib.util
import inspect
import json
import resource
import sys
from pathlib import Path
from typing import Any

import numpy as np
import rules

# An empty package stands in for the root, whose own code imports every method and torch. That only helps llm4ad.
ROOT = importlib.util.find_spec("llm4ad")
assert ROOT, "llm4ad is not installed"
sys.modules["llm4ad"] = importlib.util.module_from_spec(ROOT)

TASKS = {
    "tsp": "optimization.tsp_construct.TSPEvaluation",
    "tsp_gls": "optimization.tsp_gls_2O.TSP_GLS_2O_Evaluation",
    "cvrp": "optimization.cvrp_construct.CVRPEvaluation",
    "ovrp": "optimization.ovrp_construct.OVRPEvaluation",
    "vrptw": "optimization.vrptw_construct.VRPTWEvaluation",
    "jssp": "optimization.jssp_construct.JSSPEvaluation",
    "cflp": "optimization.cflp_construct.CFLPEvaluation",
    "knapsack": "optimization.knapsack_construct.KnapsackEvaluation",
    "bin_packing": "optimization.online_bin_packing.OBPEvaluation",
    "admissible_set": "optimization.admissible_set.ASPEvaluation",
    "acrobot": "machine_learning.acrobot.AcrobotEvaluation",
    "mountain_car": "machine_learning.car_mountain.CarMountainEvaluation",
    "bactgrow": "science_discovery.bactgrow.BGEvaluation",
    "oscillator1": "science_discovery.oscillator1.OscillatorEvaluation1",
    "oscillator2": "science_discovery.oscillator2.OscillatorEvaluation2",
    "feynman": "science_discovery.feynman_srsd.FeynmanEvaluation",
}
BEST_ADMISSIBLE_SET = 3003


class FixedStart:
    """A Gym environment whose episodes all start in one state."""

    def __init__(self, env: Any, state: list[float]) -> None:
        self.env, self.state = env, state
        self._max_episode_steps = env._max_episode_steps

    def reset(self) -> tuple[Any, None]:
        self.env.reset()
        system = self.env.unwrapped
        system.state = np.array(self.state)
        return system._get_ob() if hasattr(system, "_get_ob") else system.state, None

    def step(self, action: int) -> Any:
        return self.env.step(action)


def evaluation(task: str, instances: list[Any]) -> Any:
    """The task on these instances. Where none are put in, its own generator makes the same ones."""
    package, name = TASKS[task].rsplit(".", 1)
    made = getattr(importlib.import_module(f"llm4ad.task.{package}.evaluation"), name)(n_instance=len(instances))
    made.timeout_seconds = None
    if task == "jssp":
        by_machine = [[sorted(job, key=lambda step: step["machine"]) for job in shop["jobs"]] for shop in instances]
        times = [[[step["duration"] for step in job] for job in jobs] for jobs in by_machine]
        made._datasets = [(jobs, len(jobs), len(jobs[0])) for jobs in times]
    elif task == "knapsack":
        made._datasets = [([row[0] for row in it["weights"]], it["profits"], it["capacities"][0]) for it in instances]
    elif package.startswith("machine_learning"):
        made.env = FixedStart(made.env, list(instances[0].values()))
    elif package.startswith("science_discovery"):
        # Otherwise each forked process would import it again.
        importlib.import_module("scipy.optimize")
        inputs = np.asfortranarray(instances[0]["train"]["inputs"])
        targets = np.array(instances[0]["train"]["targets"])
        made._datasets = {"inputs": inputs.T if task == "feynman" else inputs, "outputs": targets}
        vars(made).pop("func", None)
    return made


def cpu_time() -> float:
    """Milliseconds, of this process and of its children that have ended."""
    usages = [resource.getrusage(who) for who in (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN)]
    return 1000 * sum(usage.ru_utime + usage.ru_stime for usage in usages)


def measure(made: Any, source: str, fork: bool, tries: int) -> tuple[float, float]:
    """The score, and the least time of so many tries or of as many as start within a second of CPU time."""
    evaluator = importlib.import_module("llm4ad.base").SecureEvaluator(made, fork_proc=fork)
    times: list[float] = []
    while len(times) < tries and sum(times) < 1000:
        start = cpu_time()
        score = evaluator.evaluate_program(source)
        times.append(cpu_time() - start)
    assert score is not None, "the rule failed"
    return float(np.ravel(score)[0]), min(times)


def main(task: str, rule: str, path: str) -> None:
    lines = [json.loads(line) for line in Path(path).read_text().splitlines()]
    made = evaluation(task, [line.get("wasm_ahd_instance", line) for line in lines])
    source = f"import numpy as np\n\n{inspect.getsource(getattr(rules, f'{task}_{rule}'))}"
    source = f"from __future__ import annotations\n{source}"
    score, fork = measure(made, source, fork=True, tries=5)
    _, spawn = measure(made, source, fork=False, tries=1)
    cost = BEST_ADMISSIBLE_SET + score if task == "admissible_set" else -score
    print(json.dumps({"fork": fork, "spawn": spawn, "cost": cost}))


if __name__ == "__main__":
    main(*sys.argv[1:])
