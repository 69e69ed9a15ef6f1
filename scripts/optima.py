"""Computes the optima of the default facility location and knapsack sets, and writes each table beside its problem.

pip install scipy
python scripts/optima.py
"""

import sys
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import Bounds, LinearConstraint, milp  # type: ignore[import-untyped]

PROBLEMS = Path(__file__).parent.parent / "problems" / "src"
SEEDS = {"train": 2024, "test": 2025}


def least_cost(costs: NDArray[np.float64], constraints: list[LinearConstraint]) -> float:
    """Solves a problem of binary variables to optimality."""
    result = milp(costs, constraints=constraints, integrality=1, bounds=Bounds(0, 1), options={"mip_rel_gap": 0})
    if not result.success:
        sys.exit(result.message)
    return float(costs @ result.x.round())


def cflp(split: str) -> Iterator[str]:
    """The key of an instance is its range of capacities."""
    stream = np.random.RandomState(SEEDS[split])
    for index in range(16 if split == "train" else 64):
        capacities = stream.randint(5, 101, 50)
        demands = stream.randint(5, 21, 50)
        costs = stream.randint(5, 51, 50 * 50).astype(float)
        served_once = LinearConstraint(np.tile(np.eye(50), 50), 1, 1)
        within_capacity = LinearConstraint(np.kron(np.eye(50), demands), ub=capacities)
        yield f"{split}-50x50-{index} 5-100 {least_cost(costs, [served_once, within_capacity]):.0f}"


def mkp(split: str) -> Iterator[str]:
    """The key of an instance is the sum of all its numbers, rounded."""
    stream = np.random.RandomState(SEEDS[split])
    for index in range(32 if split == "train" else 64):
        profits = stream.random_sample(100)
        weights = stream.random_sample((100, 5))
        capacities = stream.uniform(weights.max(axis=0), weights.sum(axis=0))
        profit = -least_cost(-profits, [LinearConstraint(weights.T, ub=capacities)])
        key = profits.sum() + weights.sum() + capacities.sum()
        yield f"{split}-100x5-{index} {key:.0f} {np.ceil(profit * 1e9) / 1e9:.9f}"


if __name__ == "__main__":
    for folder, optima in [("cflp_construct", cflp), ("mkp", mkp)]:
        lines = [f"{line}\n" for split in SEEDS for line in optima(split)]
        (PROBLEMS / folder / "optima.txt").write_text(
            "# Written by scripts/optima.py: name, key, optimum.\n" + "".join(lines)
        )
