"""Ask any number of random questions of the calculus, and count the verdicts."""

import argparse
import sys
from collections import Counter, defaultdict

from .trials import TOPICS, VERDICTS, trials


def counted(counts):
    return ", ".join(f"{counts[verdict]} {verdict}" for verdict in VERDICTS)


def main():
    parser = argparse.ArgumentParser(prog="python -m tests.calculus", description=__doc__)
    parser.add_argument("questions", type=int)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--topic", choices=TOPICS, help="ask about this alone")
    parser.add_argument("--seconds", type=float, default=3, help="the limit for each question")
    options = parser.parse_args()
    counts = defaultdict(Counter)
    for trial in trials(options.questions, options.seed, options.topic, options.seconds):
        counts[trial.topic][trial.verdict] += 1
        if trial.verdict not in ("right", "unjudged"):
            print(trial, flush=True)
    for topic in counts:
        print(f"{topic:16}{counted(counts[topic])}")
    total = sum(counts.values(), Counter())
    print(f"{'in all':16}{counted(total)}")
    return 1 if total["wrong"] or total["crashed"] else 0


if __name__ == "__main__":
    sys.exit(main())
