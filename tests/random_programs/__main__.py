"""Ask any number of random questions, and count the right, refused and wrong answers."""

import argparse
import sys
from collections import Counter, defaultdict

from .trials import TOPICS, VERDICTS, trials


def counted(counts):
    return ", ".join(f"{counts[verdict]} {verdict}" for verdict in VERDICTS)


def main():
    parser = argparse.ArgumentParser(prog="python -m tests.random_programs", description=__doc__)
    parser.add_argument("questions", type=int)
    parser.add_argument("--seed", type=int, default=0, help="different seeds share no programs")
    parser.add_argument("--topic", choices=TOPICS, help="ask about this alone")
    parser.add_argument("--show", type=int, default=3, help="failures to print for each topic")
    options = parser.parse_args()
    counts = defaultdict(Counter)
    for trial in trials(options.questions, options.seed, options.topic):
        counts[trial.topic][trial.verdict] += 1
        if trial.verdict != "right" and counts[trial.topic][trial.verdict] <= options.show:
            print(trial, end="\n\n", flush=True)
    for topic in sorted(counts):
        print(f"{topic:12}{counted(counts[topic])}")
    total = sum(counts.values(), Counter())
    print(f"{'in all':12}{counted(total)}")
    return 1 if total["wrong"] else 0


if __name__ == "__main__":
    sys.exit(main())
