"""All marginals and loading, beside pyAgrum; a wide noisy-OR; a fit to many cases."""

import gzip
import random
import statistics
import tempfile
from pathlib import Path

import exactprob as ep
from benchmarks import peers
from benchmarks.common import (
    NETWORKS,
    heading,
    isolated,
    load,
    ms,
    network_names,
    queries,
    ratio,
    row,
    timed,
)

MARGINALS = [
    "child",
    "alarm",
    "insurance",
    "win95pts",
    "hailfinder",
    "hepar2",
    "andes",
    "pigs",
    "water",
    "pathfinder",
]


def _times(ask, name, model):
    """The first warms up, except on munin, where one takes long enough."""
    findings = queries(model, 9 if name in MARGINALS else 1, f"2027 {name}")
    times = [timed(ask, given)[0] for _, given in findings]
    return times[1:] or times


def _ours(name):
    model = load(name)
    return _times(model.marginals, name, model)


def _agrum(name):
    import pyagrum

    model = load(name)
    network = peers.agrum_network(model)
    engine = pyagrum.LazyPropagation(network)

    def ask(given):
        engine.setEvidence(given)
        engine.makeInference()
        return [engine.posterior(variable) for variable in model]

    return _times(ask, name, model)


def _loading(name):
    import pyagrum

    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, f"{name}.bif")
        path.write_bytes(gzip.decompress((NETWORKS / f"{name}.bif.gz").read_bytes()))
        try:
            return [
                min(timed(read, str(path))[0] for _ in range(3))
                for read in (ep.load, pyagrum.loadBN)
            ]
        except pyagrum.GumException:
            return None


def _noisy_or():
    causes = [ep.bernoulli(0.01) for _ in range(1000)]
    return ep.P(causes[0], given=ep.noisy_or(dict.fromkeys(causes, 0.3), 0.001))


def _fit():
    chance = random.Random(1)
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "cases.csv")
        rows = (",".join(chance.choices("xyz", k=10)) for _ in range(100_000))
        path.write_text("\n".join([",".join("ABCDEFGHIJ"), *rows]))
        return timed(ep.fit, path, "A")[0]


def run(names):
    heading("All marginals", "ms", "MB", "÷ pyAgrum")
    ratios = {}
    for name in names or [*MARGINALS, "munin"]:
        ours, peak = isolated(_ours, name)
        if name in MARGINALS:
            ratios[name] = ratio(ours, isolated(_agrum, name)[0])
        beside = f"{ratios[name]:.2f}" if name in ratios else ""
        row(name, ms(statistics.geometric_mean(ours)), f"{peak:.0f}", beside)
    if ratios:
        mean = statistics.geometric_mean(ratios.values())
        row("**Geometric mean, without munin**", "", "", f"**{mean:.2f}**")
    if names:
        return
    print()
    heading("Job", "Figure")
    loads = [pair for name in network_names() if (pair := isolated(_loading, name)[0])]
    row(
        f"Loading ÷ pyAgrum, over the {len(loads)} files that it reads",
        f"{ratio(*zip(*loads, strict=True)):.2f}",
    )
    row("Noisy-OR of 1,000 causes: ms", ms(isolated(timed, _noisy_or)[0][0]))
    row("Fit to 100,000 cases of 10 columns: ms", ms(isolated(_fit)[0]))
