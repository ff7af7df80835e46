"""Drawing cases from the topics, and judging what exactprob says to each."""

import itertools
import random
from typing import NamedTuple

import exactprob as ep

from . import chains, counts, decisions, finite, samples, stated, symbols
from .cases import INCOHERENT, UNDEFINED, Case
from .routes import program, random_route

VERDICTS = ("right", "refused", "wrong")

# Each generator with its share of the programs. The costly ones get less.
TOPICS = {
    "finite": (finite.finite, 40),
    "networks": (finite.networks, 8),
    "sums": (finite.sums, 8),
    "statistics": (samples.statistics, 14),
    "samples": (samples.samples, 12),
    "hands": (samples.hands, 3),
    "decisions": (decisions.decisions, 6),
    "chains": (chains.chains, 5),
    "stated": (stated.stated, 4),
    "formulas": (symbols.formulas, 4),
    "solve": (symbols.solving, 4),
    "range": (symbols.ranges, 3),
    "general-n": (counts.general_n, 2),
    "searches": (counts.searches, 3),
    "far-search": (counts.far_searches, 0.3),
}


class Trial(NamedTuple):
    topic: str
    route: str
    case: Case
    verdict: str
    found: object

    def __str__(self):
        return (
            f"# {self.verdict} ({self.topic}, {self.route})\n{program(self.case)}\n"
            f"# expected {self.case.expected}\n# found    {self.found}"
        )


def judged(case, ask):
    """A crash is wrong, and so is calling a question undefined when it has an answer."""
    try:
        found = ask(case)
    except ep.IncoherentError as error:
        return "right" if case.expected == INCOHERENT else "wrong", error
    except (ep.InputError, ep.UndefinedError, ep.LimitError) as error:
        if type(error) is ep.UndefinedError:
            return "right" if case.expected == UNDEFINED else "wrong", error
        return "refused", error
    except Exception as error:
        return "wrong", repr(error)
    return "right" if found == case.expected else "wrong", found


def trials(questions, seed, topic=None):
    return itertools.islice(_endless_trials(seed, topic), questions)


def _endless_trials(seed, only):
    shares = [share for _, share in TOPICS.values()]
    for number in itertools.count():
        rng = random.Random(f"{seed}/{number}")
        topic = only or rng.choices(list(TOPICS), shares)[0]
        for generated in TOPICS[topic][0](rng):
            route, case, ask = random_route(generated, rng)
            yield Trial(topic, route, case, *judged(case, ask))
