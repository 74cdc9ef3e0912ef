import pytest

from plantsim.core.base.progress import finish
from plantsim.core.grow.wheat.grower import grow_wheat
from plantsim.core.grow.wheat.parameters import WheatParameters


@pytest.fixture(scope="session")
def grow():
    return lambda seed=1, **values: finish(grow_wheat(WheatParameters(**values), seed))
