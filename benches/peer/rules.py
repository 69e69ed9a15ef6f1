"""The benchmark's heuristics for llm4ad. Each is scored as source, so it can name nothing but `np`.

A rule uses NumPy wherever llm4ad passes arrays or that is quicker, and plain Python on short lists and scalars.
"""

from typing import Any

import numpy as np

Array = np.ndarray[Any, Any]
Operation = tuple[int, int, int]
Item = tuple[float, float, int]


def tsp_trivial(current: int, destination: int, unvisited: Array, distance: Array) -> Any:
    return unvisited[0]


def tsp_realistic(current: int, destination: int, unvisited: Array, distance: Array) -> Any:
    cities = unvisited[:8]
    onward = distance[cities][:, unvisited]
    farthest, mean = onward.max(axis=1), onward.sum(axis=1) / (len(unvisited) - 1)
    np.fill_diagonal(onward, np.inf)
    home, progress = distance[cities, destination], 1 - len(unvisited) / len(distance)
    score = distance[current, cities] + 0.1 * (onward.min(axis=1) - mean - farthest - (1 - progress) * home)
    return cities[score.argmin()]


def tsp_gls_trivial(distance: Array, tour: Array, penalties: Array) -> Array:
    guided, after = distance.copy(), np.roll(tour, -1)
    guided[tour, after] = guided[after, tour] = distance[tour, after] * (1 + 1 / (1 + penalties[tour, after]))
    return guided


def tsp_gls_realistic(distance: Array, tour: Array, penalties: Array) -> Array:
    before, a, b, after = np.roll(tour, 1), tour, np.roll(tour, -1), np.roll(tour, -2)
    length, adjacent = distance[a, b], distance[before, a] + distance[b, after]
    bend = adjacent + length - distance[before, after]
    rise = (2 * length + 0.5 * length.mean() - 0.1 * adjacent + 0.2 * bend) / (1 + 0.5 * penalties[a, b])
    guided = distance.copy()
    guided[a, b] = guided[b, a] = length + rise
    return guided


def cvrp_trivial(current: int, depot: int, candidates: Array, room: int, demands: Array, distance: Array) -> Any:
    return candidates[(demands[candidates] / distance[current, candidates]).argmax()]


def cvrp_realistic(current: int, depot: int, candidates: Array, room: int, demands: Array, distance: Array) -> Any:
    rows = distance[candidates]
    home, fill, spread = rows[:, depot], demands[candidates] / room, rows[:, candidates].mean(axis=1)
    opening = home if current == depot else 0
    best = candidates[(rows[:, current] - 0.1 * (home + fill + spread - fill * home) - 0.5 * opening).argmin()]
    detour = distance[current, best] + distance[best, depot] - distance[current, depot]
    return depot if current != depot and detour > 1.8 * distance[depot, best] + 0.1 else best


def ovrp_trivial(current: int, depot: int, candidates: Array, *_: Any) -> Any:
    return candidates[0]


def ovrp_realistic(current: int, depot: int, candidates: Array, room: int, demands: Array, distance: Array) -> Any:
    onward = distance[candidates][:, candidates]
    np.fill_diagonal(onward, 1)
    outward, fill = distance[depot, candidates] - distance[depot, current], demands[candidates] / room
    best = candidates[(distance[current, candidates] - 0.1 * outward - 0.05 * fill + 0.1 * onward.min(axis=1)).argmin()]
    return depot if current != depot and distance[current, best] > 1.5 * distance[depot, best] + 0.05 else best


vrptw_trivial = ovrp_trivial


def vrptw_realistic(
    current: int, depot: int, candidates: Array, room: int, time: float, demands: Array, distance: Array, windows: Array
) -> Any:
    """llm4ad does not pass the service times, so their small term is left out."""
    step = distance[current, candidates]
    opens, closes = windows[candidates].T - (time + step)
    home, fill = distance[candidates, depot], demands[candidates] / room
    return candidates[(step + 0.3 * np.maximum(opens, 0) + 0.1 * closes - 0.1 * home - 0.05 * fill).argmin()]


def jssp_trivial(status: dict[str, list[int]], operations: list[Operation]) -> Operation:
    """llm4ad offers only operations that can start as soon as their machine is free."""
    machine_free = status["machine_status"]
    return min(operations, key=lambda operation: (machine_free[operation[1]], operation[2]))


def jssp_realistic(status: dict[str, list[int]], operations: list[Operation]) -> Operation:
    """llm4ad does not pass the work that remains, so those terms are left out. Making arrays first is slower."""
    machine_free, job_free = status["machine_status"], status["job_status"]
    scores = [0.99 * machine_free[machine] + 0.1 * time + 0.01 * job_free[job] for job, machine, time in operations]
    return operations[scores.index(min(scores))]


def cflp_trivial(_: Any, unassigned: list[int], room: list[int], demands: list[int], costs: list[list[int]]) -> Any:
    customer = unassigned[0]
    fitting = (facility for facility, left in enumerate(room) if left >= demands[customer])
    return customer, min(fitting, key=lambda facility: costs[facility][customer])


def cflp_realistic(_: Any, unassigned: list[int], room: list[int], demands: list[int], costs: list[list[int]]) -> Any:
    demand, left = np.array(demands)[unassigned], np.array(room)[:, None]
    prices = np.where(left >= demand, np.array(costs)[:, unassigned] + 0.5 * (demand / (left + 1)), 1e300)
    least, second = np.partition(prices, 1, axis=0)[:2]
    place = len(unassigned) - 1 - (second - least + 0.05 * demand - 0.1 * least)[::-1].argmax()
    return unassigned[place], prices[:, place].argmin()


def knapsack_trivial(room: float, items: list[Item]) -> Item | None:
    return max((item for item in items if item[0] <= room), key=lambda item: item[1] / item[0], default=None)


def knapsack_realistic(room: float, items: list[Item]) -> Item | None:
    factor = 1 + 1 / (room + 0.05)
    fitting = (item for item in items if item[0] <= room)
    return max(fitting, key=lambda item: item[1] / (factor * item[0] + 0.001), default=None)


def bin_packing_trivial(item: int, bins: Array) -> Any:
    return item - bins


def bin_packing_realistic(item: int, bins: Array) -> Array:
    capacity = bins[-1]
    scores = np.empty(len(bins))
    used = np.flatnonzero(bins != capacity)
    room = np.append(bins[used], capacity)
    left = (room - item) / capacity
    values = 0.5 * (left < 0.03) - left - 4 * left * (left < 0.15) - 0.1 * (room == capacity)
    scores[:], scores[used] = values[-1], values[:-1]
    return scores


def admissible_set_trivial(*_: Any) -> float:
    return 0.0


def admissible_set_realistic(vector: tuple[int, ...], dimension: int, weight: int) -> float:
    score = 0.0
    for index, entry in enumerate(vector):
        two = entry == 2
        like_next, like_triple = entry == vector[(index + 1) % dimension], entry == vector[(index + 3) % dimension]
        like_mirror = entry == vector[-1 - index]
        score += -0.5 * two - 0.3 * two * (index / dimension) - 0.2 * like_next + 0.1 * like_triple + 0.1 * like_mirror
    return score


def acrobot_trivial(*observation: float) -> int:
    return 2 if observation[5] > 0 else 0


def acrobot_realistic(*observation: float) -> int:
    _, lean, _, bend, omega1, omega2, last_action = observation
    return 2 if omega2 - 0.2 * omega1 + 0.2 * lean + 0.2 * bend + 0.05 * (last_action - 1) > 0 else 0


def mountain_car_trivial(position: float, velocity: float, last_action: int) -> int:
    return 2 if velocity > 0 else 0


def mountain_car_realistic(position: float, velocity: float, last_action: int) -> int:
    offset = position + 0.5
    return 2 if velocity / 0.07 - 0.05 * offset + 0.1 * offset * offset + 0.01 * (last_action - 1) - 0.01 > 0 else 0


def bactgrow_trivial(*columns: Array) -> Any:
    *inputs, p = columns
    return sum((column * weight for column, weight in zip(inputs, p, strict=False)), p[len(inputs)])


oscillator1_trivial = oscillator2_trivial = bactgrow_trivial


def bactgrow_realistic(density: Array, substrate: Array, temperature: Array, ph: Array, p: Array) -> Any:
    heat, acidity = (temperature - 30 * p[1]) / 10, (ph - 6 * p[2]) / 2
    return (p[0] * density + 0.1 * p[3] * substrate) / (1 + 0.5 * heat * heat + 0.5 * acidity * acidity) + 0.1 * p[4]


def oscillator1_realistic(*columns: Array) -> Any:
    *_, position, velocity, p = columns
    spring, damping = p[0] * position + p[1] * position * position, p[2] * velocity + p[3] * velocity * abs(velocity)
    return p[4] * np.sin(columns[0]) - spring - damping + p[5]


oscillator2_realistic = oscillator1_realistic


def feynman_trivial(x: Array, p: Array) -> Any:
    return p[: len(x)] @ x + p[len(x)]


def feynman_realistic(x: Array, p: Array) -> Any:
    ratio = x[0] / (abs(x[-1]) + 0.5)
    linear = p[0] * x[0] + p[1] * x[-1] + p[2] * x.sum(axis=0) + p[6]
    return linear + p[3] * x.prod(axis=0) + p[4] * ratio + p[5] * np.exp(-ratio * ratio)
