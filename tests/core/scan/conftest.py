import numpy as np
import pytest

from plantsim.core.base.progress import finish
from plantsim.core.grow.scan.parameters import ScanOptions
from plantsim.core.grow.scan.reconstruction import reconstruct

# Start, end and radius of each limb of a 10 m tree.
LIMBS = [
    ((0, 0, 0), (0, 0, 4), 0.2),
    ((0, 0, 4), (-1.5, 0, 10), 0.13),
    ((0, 0, 4), (2.5, 1, 8.5), 0.1),
    ((-0.5, 0, 6), (-1, -3, 7.5), 0.05),
]


@pytest.fixture(scope="session")
def limbs():
    return [(np.array(start, float), np.array(end, float), r) for start, end, r in LIMBS]


@pytest.fixture(scope="session")
def bark(limbs):
    """Points on the limbs with 2 mm of noise, and their normals."""
    random, points, normals = np.random.default_rng(0), [], []
    for start, end, radius in limbs:
        count = int(5000 * radius * np.linalg.norm(end - start))
        normal = np.cross(end - start, random.normal(size=(count, 3)))
        normal /= np.linalg.norm(normal, axis=1, keepdims=True)
        points.append(start + random.random((count, 1)) * (end - start) + radius * normal)
        normals.append(normal)
    points = np.concatenate(points)
    return points + random.normal(0, 0.002, points.shape), np.concatenate(normals)


@pytest.fixture(scope="session")
def scan():
    return lambda points, **options: finish(reconstruct(points, ScanOptions(**options)))


@pytest.fixture(scope="session")
def wood(bark, scan):
    return scan(bark[0])
