"""A generated storm scene with known classes, for the demo and for tests."""

from imagery.scene.generate import Scene, generate_scene

__all__ = ["Scene", "generate_scene"]
