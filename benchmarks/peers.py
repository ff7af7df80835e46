"""The same networks in other tools, filled from our tables so that all answer one question."""

import logging
import warnings

from benchmarks.common import floats


def agrum_network(model):
    import pyagrum

    network = pyagrum.BayesNet()
    for name in model:
        network.add(pyagrum.LabelizedVariable(name, name, list(model[name].states)))
    for name in model:
        for parent in reversed(model[name].args):  # its first parent changes fastest
            network.addArc(parent.name, name)
        network.cpt(name).fillWith(floats(model[name]).ravel().tolist())
    return network


def agrum_engines(model):
    """A function for each of pyAgrum's exact engines, which is built once and reused."""
    import pyagrum

    network = agrum_network(model)

    def asker(engine):
        def ask(target, given):
            engine.setEvidence(given)
            engine.setTargets({target})
            return engine.posterior(target).tolist()

        ask.network = network  # the engine does not keep it alive
        return ask

    return [asker(kind(network)) for kind in (pyagrum.VariableElimination, pyagrum.LazyPropagation)]


def pgmpy_engine(model):
    warnings.simplefilter("ignore")
    from pgmpy.factors.discrete import TabularCPD
    from pgmpy.inference import VariableElimination
    from pgmpy.models import DiscreteBayesianNetwork

    logging.getLogger("pgmpy").setLevel(logging.ERROR)
    network = DiscreteBayesianNetwork()
    network.add_nodes_from(model)
    for name, table in model.variables.items():
        network.add_edges_from((parent.name, name) for parent in table.args)
        network.add_cpds(
            TabularCPD(
                name,
                len(table.states),
                floats(table).reshape(-1, len(table.states)).T,
                [parent.name for parent in table.args] or None,
                [len(parent.states) for parent in table.args] or None,
                state_names={t.name: list(t.states) for t in (table, *table.args)},
            )
        )
    engine = VariableElimination(network)
    return lambda target, given: engine.query([target], given, show_progress=False).values


def lea_engine(model, number=lambda value: value):
    """Lea with fractions. `number` turns one of our probabilities into one of its."""
    import lea

    lea.set_prob_type("x")
    variables = {}
    for table in sorted(model.variables.values(), key=lambda table: table.key):
        rows = {
            key: lea.pmf(dict(zip(table.states, map(number, table.row(key)), strict=True)))
            for key in table.rows()
        }
        parents = [variables[parent.name] for parent in table.args]
        variables[table.name] = lea.joint(*parents).switch(rows) if parents else rows[()]

    def ask(target, given):
        findings = (variables[name] == state for name, state in given.items())
        return variables[target].given(*findings).pmf_dict()

    return ask
