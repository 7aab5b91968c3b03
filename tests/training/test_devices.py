"""DDP with two CPU processes, which talk over loopback."""

import os
import socket
import subprocess
import sys
from pathlib import Path

import psutil
import pytest
import torch
from safetensors.torch import load_file
from torch.distributed import TCPStore

from consensus.errors import DebrislabError
from training.backbones.clipseg import PromptedDecoder
from training.fitting.devices import Rank
from training.fitting.launching import in_step
from training.fitting.train import train_model
from training.model_card import DECODER_FILE, read_card

pytestmark = pytest.mark.usefixtures("without_bfloat16")
needs_linux = pytest.mark.skipif(sys.platform != "linux", reason="several devices need Linux")

TRAIN = """
import sys
sys.ps1 = ">>> "  # By which Lightning knows a notebook.
import torch
from pathlib import Path
from training.settings import TrainingSettings
from training.fitting.train import train_model

print("The script runs")
threads = torch.get_num_threads()
train_model(Path(sys.argv[1]), Path("shared"), TrainingSettings.model_validate_json(sys.argv[2]))
assert torch.get_num_threads() == threads
"""
IN_EVERY_PROCESS = """
from tests.training.test_devices import PromptedDecoder, loss_without_chance

PromptedDecoder.loss = loss_without_chance
"""


def loss_without_chance(decoder, features, masks):
    """A plain mean over tiles: shared out among processes, it must give the steps that one process takes."""
    return torch.nn.functional.cross_entropy(decoder(features), masks.long())


@pytest.fixture
def start(easy_dataset, tmp_path):
    (tmp_path / "train.py").write_text(TRAIN)
    (tmp_path / "sitecustomize.py").write_text(IN_EVERY_PROCESS)
    paths = os.pathsep.join(map(str, (Path(__file__).parents[2], tmp_path)))
    started = []

    def process(settings, **environment):
        command = [sys.executable, "train.py", easy_dataset, settings.model_dump_json()]
        environment = os.environ | {"PYTHONPATH": paths} | environment
        output = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
        started.append(subprocess.Popen(command, cwd=tmp_path, env=environment, **output))
        return started[-1]

    yield process
    for leftover in started:
        leftover.kill()


@pytest.fixture
def assert_as_one_process(easy_dataset, tmp_path, monkeypatch):
    def compare(settings):
        monkeypatch.setattr(PromptedDecoder, "loss", loss_without_chance)
        card = train_model(easy_dataset, tmp_path / "alone", settings)
        alone, shared = (load_file(tmp_path / name / DECODER_FILE) for name in ("alone", "shared"))
        torch.testing.assert_close(shared["decoder.reduces.0.weight"], alone["decoder.reduces.0.weight"])
        assert [check.val_score for check in read_card(tmp_path / "shared").history] == pytest.approx(
            [check.val_score for check in card.history], abs=1e-3
        )

    return compare


@needs_linux
def test_two_devices_take_the_steps_of_one_and_the_script_runs_once(start, quick, assert_as_one_process):
    script = start(quick(steps=3, batch_size=6, devices=2))
    assert (script.communicate(timeout=300)[0], script.returncode) == ("The script runs\n", 0)
    assert_as_one_process(quick(steps=3, batch_size=6))


def refuse(place):
    raise DebrislabError(f"Rank {place.rank} has no memory.")


@needs_linux
def test_a_followers_fault_reaches_the_caller_whose_process_is_left_as_it_was(monkeypatch, capfd):
    monkeypatch.setenv("PYTHONPATH", str(Path(__file__).parents[2]))
    lead, before = Rank(0, 2, 2), (dict(os.environ), sys.excepthook, psutil.Process().children())
    with pytest.raises(DebrislabError, match="Rank 1 has no memory"), in_step(lead, refuse):
        lead.summed(torch.ones(1))
    assert (dict(os.environ), sys.excepthook, psutil.Process().children()) == before
    assert capfd.readouterr() == ("", "")


@needs_linux
def test_two_nodes_take_the_steps_of_one(start, quick, assert_as_one_process):
    """Each has the variables that torchrun sets. The store is ours, as torchrun's listens beyond loopback."""
    listener = socket.create_server(("127.0.0.1", 0))
    port = listener.getsockname()[1]
    _store = TCPStore("127.0.0.1", port, is_master=True, master_listen_fd=listener.detach(), use_libuv=False)
    torchrun = {
        "MASTER_ADDR": "127.0.0.1",
        "MASTER_PORT": str(port),
        "GLOO_SOCKET_IFNAME": "lo",
        "WORLD_SIZE": "2",
        "LOCAL_WORLD_SIZE": "1",
        "TORCHELASTIC_RUN_ID": "test",
        "TORCHELASTIC_USE_AGENT_STORE": "True",
    }
    nodes = [start(quick(steps=3), RANK=rank, **torchrun) for rank in "01"]
    assert [node.wait(300) for node in nodes] == [0, 0]
    assert_as_one_process(quick(steps=3))


@needs_linux
def test_a_batch_must_divide_among_the_devices(easy_dataset, quick, tmp_path):
    with pytest.raises(DebrislabError, match="4 tiles can't be shared evenly by 3"):
        train_model(easy_dataset, tmp_path / "model", quick(devices=3))


def test_gpus_are_counted_unless_the_cpu_is_asked_for(monkeypatch):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    monkeypatch.setattr(torch.cuda, "device_count", lambda: 1)
    with pytest.raises(DebrislabError, match="torch sees only 1"):
        Rank(0, 2, 2).claim_gpu()
    Rank(0, 2, 2, "cpu").claim_gpu()
