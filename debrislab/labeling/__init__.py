"""An annotator's tasks, answers and guidelines."""
