import copy
import pickle
from fractions import Fraction

import pytest

import exactprob as ep
from tests.helpers import value


@pytest.mark.parametrize("field", ["kind", "states", "flags", "args", "name"])
def test_no_expression_can_be_changed(field):
    roll = ep.die(6)
    for node in (roll, roll + 1, ep.poisson(1), ep.draw(2, ep.deck), ep.decision("ab")):
        with pytest.raises(AttributeError):
            setattr(node, field, None)
        with pytest.raises(AttributeError):
            delattr(node, field)


def test_a_model_shows_a_nameless_variable_by_its_key_and_keeps_the_same_draw():
    rain = ep.bernoulli(Fraction(1, 3))
    model = ep.Model({"Rain": rain})
    assert model["Rain"] is rain
    for same in (rain, pickle.loads(pickle.dumps(rain)), copy.deepcopy(rain)):
        assert repr(same) == "Rain"


def test_a_name_for_a_member_is_the_same_draw():
    assert value("Counts ~ repeat(2, poisson(1))\nY = Counts[1]\nE(Y - Counts[1])?") == 0
    assert value("Counts ~ repeat(2, poisson(1))\nY = Counts[1]\nVar(Y + Counts[1])?") == 4
