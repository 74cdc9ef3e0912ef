"""Embree 4's C library, called for one ray at a time from compiled code on all cores."""

from __future__ import annotations

import ctypes
from collections.abc import Callable
from ctypes import c_size_t, c_uint, c_void_p
from typing import Any

import numba
import numpy as np
from bl_ext.user_default.plantsim.core.base.arrays import Floats, Ints

_LIBRARIES = ("libembree4.so.4", "libembree4.4.dylib", "embree4.dll")
_INDEX_BUFFER, _VERTEX_BUFFER, _UINT3, _FLOAT3 = 0, 1, 0x5003, 0x9003
# An RTCRayHit as 32-bit words, with room to spare.
_WORDS, _DIRECTION, _FAR, _MASK, _GEOMETRY = 32, 4, 8, 9, 18
_RUN, _CHUNKS = 256, 64  # as PlantSim shares out its rays


def tracer(vertices: Floats, triangles: Ints) -> Callable[[Floats, Floats], Floats] | None:
    """A function from origins and directions to distances, NaN for a miss; None without Embree."""
    for name in _LIBRARIES:
        try:
            library = ctypes.CDLL(name)
            break
        except OSError:
            continue
    else:
        return None

    def call(function: str, *arguments: Any) -> c_void_p:
        getattr(library, function).restype = c_void_p
        return c_void_p(getattr(library, function)(*arguments))

    device = call("rtcNewDevice", None)
    scene, mesh = call("rtcNewScene", device), call("rtcNewGeometry", device, 0)
    buffers = (_VERTEX_BUFFER, _FLOAT3, vertices.astype("f4")), (_INDEX_BUFFER, _UINT3, triangles)
    for kind, layout, rows in buffers:
        sizes = c_size_t(12), c_size_t(len(rows))
        memory = call("rtcSetNewGeometryBuffer", mesh, kind, c_uint(0), layout, *sizes)
        ctypes.memmove(memory, rows.tobytes(), rows.nbytes)
    call("rtcCommitGeometry", mesh)
    call("rtcAttachGeometry", scene, mesh)
    call("rtcCommitScene", scene)
    intersect, address = library.rtcIntersect1, scene.value
    intersect.restype, intersect.argtypes = None, [c_size_t] * 3

    def trace(origins: Floats, directions: Floats) -> Floats:
        distance = np.empty(len(origins))
        for chunk in numba.prange(_CHUNKS):
            ray = np.zeros(_WORDS, np.float32)
            words = ray.view(np.int32)
            for first in range(chunk * _RUN, len(origins), _CHUNKS * _RUN):
                for i in range(first, min(first + _RUN, len(origins))):
                    for axis in range(3):
                        ray[axis], ray[_DIRECTION + axis] = origins[i, axis], directions[i, axis]
                    ray[_FAR], words[_MASK], words[_GEOMETRY] = np.inf, -1, -1
                    intersect(address, ray.ctypes.data, 0)
                    distance[i] = ray[_FAR] if words[_GEOMETRY] >= 0 else np.nan
        return distance

    compiled: Callable[[Floats, Floats], Floats] = numba.njit(parallel=True)(trace)
    return compiled
