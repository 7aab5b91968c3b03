"""Stops an install that would otherwise end in a compiler's errors. Any Python 3 can run it."""

import platform
import sys

if not (3, 11) <= sys.version_info[:2] <= (3, 14):
    sys.exit("debrislab needs Python 3.11 to 3.14. Install one, and name it: make demo PYTHON=python3.13")
if (sys.platform, platform.machine()) == ("darwin", "x86_64"):
    sys.exit(
        "PyTorch has no build for Intel Macs, so debrislab can't be installed on one. Its browser can still "
        "label on a project that another computer serves. On Apple silicon, use a Python built for arm64."
    )
