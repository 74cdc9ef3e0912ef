"""The colours in which absorbed light is shown. They are fixed, so that pictures compare."""

# An organ's `relative_absorbed`, and its display colour. Most leaves are in shade, so steps double.
SCALE = (
    (0.0, (0.05, 0.03, 0.25)),
    (0.05, (0.35, 0.08, 0.55)),
    (0.1, (0.70, 0.18, 0.50)),
    (0.2, (0.93, 0.42, 0.27)),
    (0.4, (0.99, 0.75, 0.15)),
    (0.8, (1.00, 1.00, 0.70)),
)
