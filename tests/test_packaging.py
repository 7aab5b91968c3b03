"""What an installed debrislab has and does, where no checkout lies beside it."""

import json
import os
import re
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest
from PIL import Image
from transformers import Dinov2Config, Dinov2Model

from imagery.scene import generate_scene
from tests.mock_hub import serving_hub
from tests.projects import write_images
from training.backbones.weights import BACKBONES

ROOT = Path(__file__).parents[1]
PACKAGES = ("consensus", "imagery", "db", "training", "debrislab", "labeling_app")


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    source = tmp_path_factory.mktemp("source")
    for package in (*PACKAGES, "tests", "benchmarks"):
        shutil.copytree(ROOT / package, source / package, ignore=shutil.ignore_patterns("__pycache__"))
    for name in ("pyproject.toml", "README.md"):
        shutil.copy(ROOT / name, source)
    subprocess.run(
        [sys.executable, "-m", "build", "--wheel", "--no-isolation", source], check=True, capture_output=True
    )
    return next(source.glob("dist/*.whl"))


@pytest.fixture(scope="module")
def installed(wheel, tmp_path_factory):
    """Its dependencies are those of the checkout."""
    folder = tmp_path_factory.mktemp("installed")
    install = ["pip", "install", "--no-deps", "--no-index", "--no-compile", "--target", folder, wheel]
    subprocess.run([sys.executable, "-m", *install], check=True, capture_output=True)
    return folder


def run(installed, folder, *command, path=""):
    environment = os.environ | {"PYTHONPATH": f"{path}{installed}"}
    return subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True)


def test_the_wheel_holds_every_file_of_the_packages_and_no_other(wheel):
    files = (path for package in PACKAGES for path in (ROOT / package).rglob("*") if path.is_file())
    expected = {path.relative_to(ROOT).as_posix() for path in files if "__pycache__" not in path.parts}
    assert {name for name in zipfile.ZipFile(wheel).namelist() if ".dist-info/" not in name} == expected
    assert "debrislab/py.typed" in expected


def test_the_manuals_python_page_runs(installed, tmp_path):
    (tmp_path / "masks").mkdir()
    scene = generate_scene(tmp_path / "flight/ian.tif", columns=5, rows=4, meters_per_pixel=50 / 32)
    for column in scene.columns:
        for row in scene.rows:
            Image.fromarray(scene.truth(column, row, 32)).save(tmp_path / f"masks/Ian_e{column}_n{row}.png")
    page = (ROOT / "docs/python.md").read_text(encoding="utf-8")
    check = (
        f"assert all(sys.modules[name].__file__.startswith({str(installed)!r}) for name in {PACKAGES[:5]})"
    )
    blocks = re.findall(r"```python\n(.*?)```", page.replace("epochs=20", "epochs=1"), re.DOTALL)
    (tmp_path / "script.py").write_text("\n".join([*blocks, "import sys", check]))

    with serving_hub(tmp_path / "hub") as hub:
        hub.repos[BACKBONES["dinov2"].hub_repo] = tmp_path / "random-weights"
        config = Dinov2Config(hidden_size=32, num_hidden_layers=4, num_attention_heads=1, patch_size=56)
        Dinov2Model(config).save_pretrained(tmp_path / "random-weights")
        ended = run(installed, tmp_path, sys.executable, "script.py")
    assert (ended.returncode, ended.stderr) == (0, "")
    summary = json.loads((tmp_path / "map/summary.json").read_bytes())
    assert ended.stdout.startswith("20 tiles\n") and ended.stdout.endswith(
        f"{tmp_path / 'map/report.html'}\n"
    )
    assert summary["mapped_m2"] == pytest.approx(20 * 2500, rel=0.02)
    assert len(list(tmp_path.glob("dataset/masks/*"))) == 20


def test_importing_it_loads_nothing_heavy(installed, tmp_path):
    for name in PACKAGES:  # Folders of data, such as every project's imagery/, hide nothing.
        (tmp_path / name).mkdir()
    code = "import sys, debrislab; print(debrislab.Project, {'torch', 'streamlit'} & set(sys.modules))"
    assert run(installed, tmp_path, sys.executable, "-c", code).stdout.endswith("Project'> set()\n")


@pytest.mark.parametrize("before", ["", "import training;"])
@pytest.mark.parametrize("own", ["training.py", "training/__init__.py"])
def test_a_file_that_hides_one_of_our_packages_is_named(installed, tmp_path, own, before):
    (tmp_path / own).parent.mkdir(exist_ok=True)
    (tmp_path / own).touch()
    said = run(installed, tmp_path, sys.executable, "-c", f"{before}import debrislab").stderr.splitlines()[-1]
    assert said.startswith(f"ImportError: {tmp_path / own.partition('/')[0]} hides") and "Rename it" in said


def test_such_a_file_breaks_no_command_and_no_job(installed, tmp_path):
    for name in ("db", "training", "imagery", "consensus"):
        (tmp_path / f"{name}.py").write_text("raise SystemExit('the wrong one')")
    write_images(tmp_path / "in", 1)
    with_working_folder = {"path": os.pathsep}
    command = [sys.executable, installed / "bin/debrislab"]
    assert run(installed, tmp_path, *command, "init", "p", **with_working_folder).returncode == 0
    as_a_page_does = """if True:
        import time, labeling_app.cli.main, debrislab
        from debrislab.jobs import control, requests
        project = debrislab.Project("p")
        job = control.start_job(project, requests.Ingest(paths=["in"], options={"event": "Ian"}))
        while control.running_kinds(project):
            time.sleep(0.05)
        print(control.job_by_id(project, job).state)
    """
    ended = run(installed, tmp_path, sys.executable, "-P", "-c", as_a_page_does, **with_working_folder)
    assert ended.stdout == "done\n", ended.stderr
