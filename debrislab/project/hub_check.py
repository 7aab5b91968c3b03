"""Whether a backbone's weights could be fetched, found out without fetching them."""

from imagery.progress import silent
from training.backbones.hub import HubFailure, download
from training.backbones.weights import BACKBONES


def hub_refusal(backbone: str) -> str | None:
    """Why the hub does not give even their small config.json. A backbone in a folder needs no hub."""
    try:
        if backbone in BACKBONES:
            download(BACKBONES[backbone].hub_repo, None, ["config.json"], [], backbone, silent)
    except HubFailure as error:
        reason = str(error).removesuffix(": None")  # The client's words for a refusal that gives no cause.
        return f"Hugging Face did not give {BACKBONES[backbone].hub_repo}: {reason}."
    return None
