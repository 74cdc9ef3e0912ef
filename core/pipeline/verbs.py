"""The command line's verbs and outputs, which the launcher must know without Blender."""

VERBS = {
    "demo": "build and render a scene of wheat and trees in the wind",
    "wheat": "grow a plot of wheat",
    "tree": "grow a tree from a species, a preset or a grammar",
    "scan": "reconstruct a tree or a plot from point clouds",
    "forest": "plant a forest",
    "field": "drill a field of wheat",
    "simulate": "fell, burn, rain on or tug at trees",
    "sway": "measure frequency and damping in a video or a table",
}

# The flags that name a file to write. A batch refuses two jobs that write the same one.
OUTPUTS = (
    "--output",
    "--render",
    "--report",
    "--organs",
    "--plot",
    "--inventory",
    "--cylinders",
    "--labelled",
    "--tracks",
    "--save-preset",
)
