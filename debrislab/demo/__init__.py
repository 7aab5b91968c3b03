"""The sample project: a generated scene, part-labelled by simulated annotators."""
