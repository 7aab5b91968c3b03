"""Precisions and devices. No GPU is used: the CPU under another name stands in for one, and runs short."""

import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import torch
from safetensors.torch import load_file

from consensus.errors import DebrislabError
from tests.training.scenes import easy_picture
from training import compute as compute_module
from training.backbones.clipseg import PromptedDecoder
from training.backbones.interface import Backbone
from training.compute import CPU, Compute
from training.fitting.learners import Learner
from training.fitting.train import train_model
from training.model_card import DECODER_FILE
from training.scoring.predict import Predictor

STAND_IN = torch.device("cpu", 1)
PICTURES = [easy_picture(seed) for seed in range(9)]
FULL = [
    torch.OutOfMemoryError("CUDA out of memory. Tried to allocate 2.00 GiB."),
    RuntimeError("MPS backend out of memory (MPS allocated: 6.52 GB)"),
]
needs_no_gpu = pytest.mark.skipif(torch.cuda.is_available(), reason="the trial must fail")


def chances(model, compute, cache=None):
    return np.array(
        list(Predictor(model, cache, cached=bool(cache), compute=compute).probabilities(PICTURES))
    )


def run_short(monkeypatch, owner, method, compute, room, error=FULL[0]):
    """On the GPU, the method fails for more tiles than `room()`."""
    real = getattr(owner, method)

    def limited(self, batch, *rest):
        if compute.on_gpu and len(batch) > room():
            raise error
        return real(self, batch, *rest)

    monkeypatch.setattr(owner, method, limited)


@pytest.mark.parametrize(("flag", "one_dnn"), [(False, False), (False, True), (True, False), (True, True)])
def test_bfloat16_needs_the_cpus_own_instructions(flag, one_dnn, monkeypatch):
    monkeypatch.setattr(torch.cpu, "_is_avx512_bf16_supported", lambda: flag)
    monkeypatch.setattr(torch.backends.mkldnn, "is_available", lambda: True)
    monkeypatch.setattr(torch.ops.mkldnn, "_is_mkldnn_bf16_supported", lambda: one_dnn, raising=False)
    assert Compute.choose("cpu").precision == ("bfloat16" if flag and one_dnn else "float32")


def test_a_process_that_is_held_to_avx2_uses_float32():
    script = "from training.compute import Compute; print(*Compute.choose('cpu').precisions)"
    environment = os.environ | {"ONEDNN_MAX_CPU_ISA": "AVX2", "PYTHONPATH": str(Path(__file__).parents[2])}
    assert subprocess.check_output([sys.executable, "-c", script], env=environment).strip() == b"float32"


def test_each_precision_has_its_own_cache_entries_and_nearly_the_same_answers(kind, trained_models, tmp_path):
    model, answers = trained_models[kind], {}
    for precision in ("bfloat16", "float32", "bfloat16"):
        answers[precision] = chances(model, Compute(CPU, precision), tmp_path)
        assert np.array_equal(answers[precision], chances(model, Compute(CPU, precision)))
    assert len(list(tmp_path.rglob("*.npy"))) == 2 * len(PICTURES)
    assert 0 < np.abs(answers["bfloat16"] - answers["float32"]).max() < 0.03


@needs_no_gpu
def test_a_gpu_that_is_only_said_to_be_available_is_not_trusted(monkeypatch):
    monkeypatch.setattr(torch.backends.mps, "is_available", lambda: False)
    notes = []
    assert not Compute.choose("auto", notes.append).on_gpu
    with pytest.raises(DebrislabError, match="torch sees no such GPU"):
        Compute.choose("cuda")
    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    assert not Compute.choose("cpu", notes.append).on_gpu and not notes
    assert not Compute.choose("auto", notes.append).on_gpu
    assert len(notes) == 1 and "failed a trial" in notes[0]
    with pytest.raises(DebrislabError, match=r"cuda, which can't be used here.*cpu or auto"):
        Compute.choose("cuda")


def test_a_gpu_that_passes_the_trial_is_used_in_float32(monkeypatch, with_bfloat16):
    assert compute_module._trial_fault(STAND_IN) is None
    monkeypatch.setattr(compute_module, "_trial_fault", lambda device: None)
    monkeypatch.setattr(torch.backends.mps, "is_available", lambda: True)
    for has_cuda, kind in ((False, "mps"), (True, "cuda")):
        monkeypatch.setattr(torch.cuda, "is_available", lambda has_cuda=has_cuda: has_cuda)
        assert (Compute.choose().device.type, Compute.choose().precision) == (kind, "float32")
    assert Compute.choose("mps").device.type == "mps"


@pytest.mark.parametrize(("room", "error", "said"), [(3, FULL[0], "2 at a time"), (0, FULL[1], "on the CPU")])
def test_predicting_goes_on_when_memory_runs_out(
    room, error, said, trained_models, with_bfloat16, monkeypatch
):
    notes, model = [], trained_models["clipseg"]
    compute = Compute(STAND_IN, "float32", notes.append)
    roomy = chances(model, Compute(CPU, "float32"))
    run_short(monkeypatch, Backbone, "encode", compute, lambda: room, error)
    np.testing.assert_allclose(chances(model, compute), roomy, atol=1e-4)
    assert said in notes[-1] and len(notes) == len(set(notes))
    assert (compute.on_gpu, compute.precision) == (bool(room), "float32")


def test_another_fault_of_a_gpu_is_not_taken_for_lack_of_memory():
    with pytest.raises(RuntimeError, match="shapes cannot"):
        Compute(STAND_IN, "float32").in_parts(lambda batch: batch @ batch, torch.ones(2, 3))


@pytest.mark.parametrize(
    ("method", "room", "said"),
    [("loss", 3, "3 at a time"), ("loss", 0, "the CPU"), ("forward", 0, "the CPU")],
)
def test_training_takes_the_same_steps_when_memory_runs_out_midway(
    method, room, said, easy_dataset, quick, tmp_path, monkeypatch, without_bfloat16
):
    def loss_without_chance(decoder, features, masks):
        return torch.nn.functional.cross_entropy(decoder(features), masks.long())

    monkeypatch.setattr(PromptedDecoder, "loss", loss_without_chance)
    settings, notes, steps = quick(steps=4, batch_size=6, validations=2), [], [0]
    roomy = train_model(easy_dataset, tmp_path / "roomy", settings)
    compute = Compute(STAND_IN, "float32", notes.append)
    monkeypatch.setattr(Compute, "choose", lambda *_, **__: compute)
    run_short(monkeypatch, Learner, method, compute, lambda: room if steps[-1] >= 3 else 99)

    def progress(step, done, total):
        steps.append(done if step == "Training" else 0)

    short = train_model(easy_dataset, tmp_path / "short", settings, progress=progress)
    assert said in notes[-1]
    assert [check.step for check in short.history] == [check.step for check in roomy.history]
    weights = (load_file(tmp_path / name / DECODER_FILE) for name in ("roomy", "short"))
    torch.testing.assert_close(*(state["decoder.reduces.0.weight"] for state in weights))
