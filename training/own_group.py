"""Starting a process out of reach of Ctrl+C."""

import subprocess
import sys
from typing import Any


def own_group() -> dict[str, Any]:
    """Keywords for `Popen`. A session of its own would do too, but Linux would then ignore its priority."""
    if sys.platform == "win32":
        return {"creationflags": subprocess.CREATE_NEW_PROCESS_GROUP}
    return {"process_group": 0}
