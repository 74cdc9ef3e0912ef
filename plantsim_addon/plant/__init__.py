"""The plant as a Blender object, and what its mesh stores."""
