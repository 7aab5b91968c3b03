import io
import json
import socket
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest
from PIL import Image
from typer.main import get_command

from labeling_app.cli.main import app, main
from tests.projects import box, write_images


@pytest.fixture
def debrislab(capsys, monkeypatch, tmp_path):
    """Runs a command line in a scratch folder. Gives its output, or its errors if it should fail."""
    monkeypatch.chdir(tmp_path)

    def run(*words, fails=False):
        monkeypatch.setattr(sys, "argv", ["debrislab", *map(str, words)])
        with pytest.raises(SystemExit) as ended:
            main()
        out, errors = capsys.readouterr()
        assert bool(ended.value.code) is fails, errors
        return errors if fails else out

    return run


def test_from_images_to_a_dataset(debrislab, tmp_path):
    debrislab("init", "p", "--annotators-per-tile", 1)
    assert "Added 3 tiles" in debrislab("ingest", "p", write_images(tmp_path / "in", 3), "--event", "Ian")
    Image.fromarray(box()).save("t01.png")
    assert "Imported 1 mask" in debrislab(
        "import-labels", "p", "t01.png", "--annotator", "A", "--format", "masks"
    )
    status = json.loads(debrislab("status", "p", "--json"))
    assert (status["tiles"], status["complete"], status["held"]) == (3, 1, 0)
    assert "Left out 2 tiles" in debrislab(
        "export", "p", "out", "--rule", "ceiling-mean", "--format", "dataset"
    )
    assert "complete" in debrislab("status", "p")


def test_people(debrislab):
    debrislab("init", "p")
    link = debrislab("user", "add", "p", "[bold]Lead :smile:", "--role", "lead")
    assert link.startswith("http://localhost:8501/invite/") and link.count("\n") == 1
    assert "already" in debrislab("user", "add", "p", "[BOLD]lead :smile:", fails=True)
    debrislab("user", "disable", "p", "[bold]Lead :smile:")
    assert "[bold]Lead :smile:" in debrislab("user", "list", "p")
    assert "disabled" in debrislab("user", "link", "p", "[bold]Lead :smile:", fails=True)
    assert "/invite/" in debrislab("user", "enable", "p", "[bold]Lead :smile:")


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("status nowhere", "debrislab init"),
        ("init p", "a project already"),
        ("init q --annotators-per-tile 0", "annotators_per_tile"),
        ("init q --backbone resnet", "dinov2"),
        ("ingest p absent.tif --event Ian", "absent.tif"),
        ("ingest p p --event Ian --tile-meters nan", "--tile-meters"),
        ("user link p Nobody", "user list"),
        ("export p out --rule mean", "ceiling-mean"),
        ("import-labels p absent --annotator A", "does not exist"),
        ("serve p --public-url laptop", "https://"),
        ("demo --folder p", "a project of your own"),
        ("init p/debrislab.toml/q", "Check the path"),
    ],
)
def test_an_error_names_its_cause_without_a_traceback(debrislab, tmp_path, words, cause):
    debrislab("init", "p")
    errors = debrislab(*words.split(), fails=True)
    assert cause in errors and "Traceback" not in errors
    assert not (tmp_path / "q").exists()


def test_a_taken_port_is_named(debrislab):
    debrislab("init", "p")
    with socket.create_server(("127.0.0.1", 0)) as taken:
        assert "--port" in debrislab("serve", "p", "--port", taken.getsockname()[1], fails=True)


def test_neither_the_command_line_nor_the_server_loads_torch():
    code = "import sys, labeling_app.cli.main, labeling_app.server.app; sys.exit('torch' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


def test_the_version_is_that_of_the_package(debrislab):
    declared = tomllib.loads((Path(__file__).parents[3] / "pyproject.toml").read_text())["project"]["version"]
    assert debrislab("--version") == f"debrislab {declared}\n"


def test_every_command_and_option_is_documented():
    manual = (Path(__file__).parents[3] / "docs/commands.md").read_text()

    def check(command, name):
        if hasattr(command, "commands"):
            for word, subcommand in command.commands.items():
                check(subcommand, f"{name} {word}")
            return
        (row,) = [line for line in manual.splitlines() if line.startswith((f"| `{name} ", f"| `{name}`"))]
        for option in (word for param in command.params for word in param.opts if word.startswith("--")):
            assert option in row or option.replace("--", "--no-") in row, (name, option)

    check(get_command(app), "debrislab")


def test_output_is_utf_8_whatever_the_code_page(debrislab, monkeypatch):
    debrislab("init", "p")
    debrislab("user", "add", "p", "Łucja")
    monkeypatch.setattr(sys, "stdout", redirected := io.TextIOWrapper(io.BytesIO(), encoding="cp1252"))
    debrislab("user", "list", "p")
    assert "Łucja".encode() in redirected.detach().getvalue()
