import numpy as np
import pytest

from plantsim.core.air.parameters import WindParameters
from plantsim.core.base.progress import finish
from plantsim.core.grow.wheat.grower import grow_wheat
from plantsim.core.grow.wheat.parameters import WheatParameters
from plantsim.core.measure.branches import branches_of, with_branches
from plantsim.core.mechanics.modes import main_mode
from plantsim.core.plant.organs import OrganKind


def test_an_ear_stands_for_its_shoot_and_each_blade_for_itself():
    plant = finish(grow_wheat(WheatParameters().updated(rows=1, columns=1, tillers=1), 0))
    shoot = branches_of(plant, np.flatnonzero(plant.organs.kind == OrganKind.EAR))
    blades = np.flatnonzero(plant.organs.kind == OrganKind.LEAF)
    assert len(set(branches_of(plant, blades)) - set(shoot)) == len(blades)
    table = with_branches(None, plant, shoot, 3.1, 0)
    table = with_branches(table, plant, shoot, 0, 0.2)
    assert main_mode(plant, WindParameters(branch_sway=table)) == pytest.approx((3.1, 0.2))
