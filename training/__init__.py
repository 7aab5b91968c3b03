"""Backbones, the feature cache, fine-tuning, evaluation and prediction."""

import os

# torch's threads otherwise spin while they wait, which is several times slower when the cores are shared, as
# they are with the web server. It is read once, when torch is first imported.
os.environ.setdefault("OMP_WAIT_POLICY", "PASSIVE")
# An operation that Apple's GPUs lack then runs on the CPU, where it would otherwise end the run.
os.environ.setdefault("PYTORCH_ENABLE_MPS_FALLBACK", "1")
