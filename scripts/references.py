"""Computes the reference costs of the default routing sets, and writes each table beside its problem.

Tours come from LKH and routes from PyVRP. Both have fixed seeds and count iterations, not seconds. They solve a copy
of the instance in integers; the stored cost is that of their solution under the exact distances.

    pip install elkai==2.0.1 numpy pyvrp==0.14.1
    python scripts/references.py [tsp] [cvrp] [ovrp] [vrptw]
"""

import sys
from collections.abc import Callable
from dataclasses import dataclass
from itertools import pairwise
from math import ceil, floor
from pathlib import Path

import elkai  # type: ignore[import-untyped]
import numpy as np
from numpy.random import RandomState
from numpy.typing import NDArray
from pyvrp import Model
from pyvrp.stop import MaxIterations

Reals = NDArray[np.float64]

PROBLEMS = Path(__file__).parent.parent / "problems" / "src"
SEEDS = {"train": 2024, "test": 2025}
CAPACITY = 40
HORIZON = 4.6
LKH_RUNS = 1
PYVRP_ITERATIONS = 2000
# Integer units in a unit of distance or time, and in a unit of load, whose penalty has to compete with distance.
TICKS = 1_000_000
LOAD_TICKS = 1000


@dataclass
class Fleet:
    """An instance of vehicle routing. Node 0 is the depot."""

    distance: Reals
    demands: list[int]
    opens: Reals
    closes: Reals
    services: Reals


def draw_distances(stream: RandomState, nodes: int) -> Reals:
    points = stream.rand(nodes, 2)
    distance: Reals = np.sqrt(((points[:, None] - points[None]) ** 2).sum(axis=2))
    return distance


def draw_fleet(stream: RandomState, customers: int) -> Fleet:
    nodes = customers + 1
    distance = draw_distances(stream, nodes)
    demands = stream.randint(1, 10, nodes).tolist()
    return Fleet(distance, demands, np.zeros(nodes), np.full(nodes, 2.0 * nodes), np.zeros(nodes))


def draw_timed_fleet(stream: RandomState, customers: int) -> Fleet:
    drawn, nodes = customers + 1, customers + 1  # One customer too many is drawn, and dropped.
    distance = draw_distances(stream, drawn + 1)
    demands = [0, *stream.randint(1, 10, drawn).tolist()]
    services = 0.15 + 0.05 * stream.rand(drawn)
    widths = 0.15 + 0.05 * stream.rand(drawn)
    away = distance[0, 1:]
    opens = away + stream.rand(drawn) * (HORIZON - services - widths - 2 * away)
    return Fleet(
        distance[:nodes, :nodes],
        demands[:nodes],
        np.append(0, opens[:customers]),
        np.append(HORIZON, (opens + widths)[:customers]),
        np.append(0, services[:customers]),
    )


def length(distance: Reals, path: list[int]) -> float:
    return float(sum(distance[a, b] for a, b in pairwise(path)))


def solve_fleet(fleet: Fleet) -> float:
    """Times are rounded against the vehicle, so that what is feasible in integers is feasible."""
    model = Model()
    places = [model.add_location(0, 0) for _ in fleet.demands]
    model.add_depot(places[0], tw_late=floor(fleet.closes[0] * TICKS))
    model.add_vehicle_type(len(places), CAPACITY * LOAD_TICKS, tw_late=floor(fleet.closes[0] * TICKS))
    for node in range(1, len(places)):
        model.add_client(
            places[node],
            delivery=fleet.demands[node] * LOAD_TICKS,
            service_duration=ceil(fleet.services[node] * TICKS),
            tw_early=ceil(fleet.opens[node] * TICKS),
            tw_late=floor(fleet.closes[node] * TICKS),
        )
    for (a, b), distance in np.ndenumerate(fleet.distance):
        model.add_edge(places[a], places[b], round(distance * TICKS), ceil(distance * TICKS))
    best = model.solve(MaxIterations(PYVRP_ITERATIONS), seed=0, collect_stats=False, display=False).best
    if not best.is_feasible():
        raise RuntimeError("PyVRP found no feasible solution")
    routes = ([visit.idx + 1 for visit in route if visit.is_client()] for route in best.routes())
    return sum(length(fleet.distance, [0, *route, 0]) for route in routes)


def tsp(stream: RandomState, size: int) -> float:
    distance = draw_distances(stream, size)
    integers = np.rint(distance * TICKS).astype(int).tolist()
    return length(distance, elkai.DistanceMatrix(integers).solve_tsp(runs=LKH_RUNS))


def cvrp(stream: RandomState, size: int) -> float:
    return solve_fleet(draw_fleet(stream, size))


def ovrp(stream: RandomState, size: int) -> float:
    fleet = draw_fleet(stream, size)
    fleet.distance[:, 0] = 0
    return solve_fleet(fleet)


def vrptw(stream: RandomState, size: int) -> float:
    return solve_fleet(draw_timed_fleet(stream, size))


@dataclass
class Table:
    """The references of one family of problems."""

    path: str
    cost_of_next: Callable[[RandomState, int], float]
    sets: list[tuple[str, int, int]]  # Name, size and count.

    def write(self) -> None:
        lines = ["# Written by scripts/references.py: name, size, cost"]
        for name, size, count in self.sets:
            stream = RandomState(SEEDS[name])
            lines += [f"{name}-{size}-{index} {size} {self.cost_of_next(stream, size):.9f}" for index in range(count)]
        (PROBLEMS / self.path).write_text("\n".join(lines) + "\n")


TSP_SETS = [("train", 50, 256), ("test", 50, 1000), ("train", 100, 256), ("test", 100, 1000)]
VRP_SETS = [("train", 50, 16), ("test", 50, 64)]
TABLES = {
    "tsp": Table("tsp/references.txt", tsp, TSP_SETS),
    "cvrp": Table("vrp/references.txt", cvrp, VRP_SETS),
    "ovrp": Table("ovrp_construct/references.txt", ovrp, VRP_SETS),
    "vrptw": Table("vrptw_construct/references.txt", vrptw, VRP_SETS),
}

if __name__ == "__main__":
    for family in sys.argv[1:] or TABLES:
        TABLES[family].write()
