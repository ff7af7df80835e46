"""How long the working takes beyond the answer, and how many answers have none.

python -m benchmarks working [--list]
"""

import gc
import json
import statistics
import sys
import time
from pathlib import Path

import exactprob as ep
from benchmarks.common import heading, row
from exactprob.api.sources import Source

ROOT = Path(__file__).resolve().parents[1]
GOAL = 0.3  # seconds
# These answers are their own working: a proof, a counterexample, a path, or a list.
SELF_EVIDENT = ("prove", "coherent", "separated", "parameters", "blanket")


def programs():
    """The worked problems, and the reference cases if they are there."""
    for path in sorted((ROOT / "problems").rglob("*.prob")):
        yield (
            path.stem,
            lambda path=path: [
                posed.answer(60) for posed in Source.read(str(path), None).questions()
            ],
        )
    for path in sorted((ROOT.parent / "shared" / "cases").glob("*.json")):
        for case in json.loads(path.read_text(encoding="utf-8")):
            if "program" in case:
                yield case["id"], lambda case=case: ep.solve(case["program"])


def depth_of(answer, steps):
    """Whether the working is "full", has an "outline" in it, or is "none"."""
    if any("method" in step for step in steps):
        return "outline"
    is_bare = all(step.get("rule") == "" and "general" not in step for step in steps) and not any(
        step["numbers"] != step["value"] for step in steps
    )
    return "none" if is_bare and not answer.question.startswith(SELF_EVIDENT) else "full"


def run(arguments):
    repr(ep.solve("X ~ uniform([0, a])\nE(X^3)?")[0].steps)  # the imports
    found = []
    for name, solve in programs():
        for answer in (answer for answer in solve() if answer.error is None):
            gc.freeze()  # or one answer would pay for sweeping the heap of hundreds before it
            start = time.process_time()
            steps = answer.steps.to_json()
            found.append(
                (name, answer.question, depth_of(answer, steps), time.process_time() - start)
            )
    seconds = sorted(spent for *_, spent in found)
    heading(
        "Answers", "In full", "In outline", "No working", "Median s", "Longest s", f"Over {GOAL} s"
    )
    depths = [
        sum(depth == kind for _, _, depth, _ in found) for kind in ("full", "outline", "none")
    ]
    row(
        len(found),
        *depths,
        f"{statistics.median(seconds):.3f}",
        f"{seconds[-1]:.2f}",
        sum(s > GOAL for s in seconds),
    )
    for name, question, depth, spent in found if "--list" in arguments else ():
        if depth != "full" or spent > GOAL:
            print(f"{depth} {spent:.2f} {name}: {question}")


if __name__ == "__main__":
    run(sys.argv[1:])
