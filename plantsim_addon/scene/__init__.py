"""The scene around plants: stage, rendering, labels and overlays."""
