"""Measures what --tune and --race do to the heuristics of a finished run.

No model is called: the run's own sources are fed back in their order. `wasm-ahd` must be on the PATH.
"""

import argparse
import json
import os
import random
import shlex
import sqlite3
import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import Any

CHILDREN = """SELECT source, fitness, failure, generation, (SELECT total(fuel) FROM trials WHERE evaluation = c.evaluation)
              AS fuel FROM candidates c WHERE generation > 0 AND model NOT NULL ORDER BY id"""


@dataclass
class Search:
    summary: dict[str, Any]
    children: list[sqlite3.Row]
    cpu_seconds: float


def read(run: Path, query: str) -> list[sqlite3.Row]:
    database = sqlite3.connect(f"{run.resolve().as_uri()}/run.sqlite?mode=ro", uri=True)
    database.row_factory = sqlite3.Row
    return database.execute(query).fetchall()


def evolve(sources: list[str], options: list[str], work: Path) -> Search:
    """Runs a search whose model answers with `sources`, one after the other."""
    replies = Path(tempfile.mkdtemp(dir=work))
    for number, source in enumerate(sources):
        (replies / f"{number:05}").write_text(f"```rust\n{source}\n```\n")
    answer = 'cat >/dev/null; set -- "$0"/*; cat "$1"; rm "$1"'
    model = "cmd:" + shlex.join(["sh", "-c", answer, str(replies)])
    out = tempfile.mkdtemp(dir=work)
    fixed = ["--model", model, "--concurrency=1", "--method=best-of-n", "--set=repairs=0", "--json", "--out", out]
    command = ["wasm-ahd", "evolve", *options, *fixed, f"--budget={len(sources)}"]
    before = os.times()
    summary = json.loads(subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout)
    after = os.times()
    seconds = after.children_user + after.children_system - before.children_user - before.children_system
    return Search(summary, read(Path(out), CHILDREN), round(seconds, 1))


def tuning(run: Path, options: list[str], seed: int, work: Path) -> dict[str, Any]:
    """The test scores of the run's best heuristic before and after it is tuned."""
    best = run / "best.rs"
    search = evolve(
        [best.read_text()], [*options, "--tune", "--set=brood=1", f"--start={best}", f"--seed={seed}"], work
    )
    before, after = (search.summary[entry]["test"] for entry in ("start", "best"))
    return {"kept": search.summary["best"]["id"] > 1, "before": before, "after": after, "cpu": search.cpu_seconds}


def racing(sources: list[str], options: list[str], whole: Search, work: Path) -> dict[str, Any]:
    """The share of the fuel of `whole` that a race needs, and in how many generations a fittest child finishes."""
    raced = evolve(sources, [*options, "--race"], work)
    generations: dict[int, list[tuple[float, bool]]] = {}
    for own, other in zip(whole.children, raced.children, strict=True):
        assert own["source"] == other["source"]
        generations.setdefault(own["generation"], []).append((own["fitness"], other["failure"] is None))
    return {
        "fuel_share": sum(it["fuel"] for it in raced.children) / sum(it["fuel"] for it in whole.children),
        "raced_out": raced.summary["failures"].get("raced_out", 0),
        "generations": len(generations),
        "winners_kept": sum(max(children)[1] for children in generations.values()),
        "cpu": raced.cpu_seconds,
    }


def shuffled(options: list[str], seed: int, work: Path) -> list[str]:
    """Options that give the generated training set in another order."""
    folder = Path(tempfile.mkdtemp(dir=work))
    subprocess.run(["wasm-ahd", "instances", *options, "--out", folder], check=True, capture_output=True)
    costs = folder / "best-known.json"
    files = sorted(str(file) for file in folder.iterdir() if file != costs)
    random.Random(seed).shuffle(files)
    return ["--train", *files, "--test", files[0], *([f"--best-known={costs}"] if costs.exists() else [])]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=1, help="how many times to tune")
    parser.add_argument("--shuffles", type=int, default=0, help="further races, with a generated set in other orders")
    parser.add_argument("run", type=Path)
    parser.add_argument("options", nargs=argparse.REMAINDER, help="the run's problem, and its instances and limits")
    arguments = parser.parse_args()
    run, options = arguments.run, arguments.options
    recipe = json.loads(read(run, "SELECT value FROM meta WHERE key = 'recipe'")[0]["value"])
    problem = [options[0], *(f"--set={key}={value}" for key, value in recipe["problem"]["settings"].items() if value)]
    sources = [child["source"] for child in read(run, CHILDREN) if child["failure"] is None]
    field = [*options, f"--population={recipe['method']['population']}"]
    with tempfile.TemporaryDirectory() as folder:
        work = Path(folder)
        tunings = [tuning(run, options, seed, work) for seed in range(arguments.seeds)]
        whole = evolve(sources, field, work)
        orders = [[], *(shuffled(problem, seed, work) for seed in range(arguments.shuffles))]
        races = [racing(sources, [*field, *order], whole, work) for order in orders]
    print(json.dumps({"tuning": tunings, "racing": races, "cpu_without_racing": whole.cpu_seconds}))


if __name__ == "__main__":
    main()
