"""The ridge head: a regression on the frozen encoder's patches. It needs seconds, and few labels."""
