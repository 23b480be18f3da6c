"""The README's first example, against what pip installs."""

import os
import subprocess
import sys

import pytest
from checkout import ROOT, first_example


def pip(*args):
    subprocess.run([sys.executable, "-m", "pip", "-q", *args, "--no-deps"], check=True)


@pytest.mark.slow
@pytest.mark.parametrize("source", ["wheel", "git"])
def test_an_installation_runs_the_readme(source, tmp_path):
    if source == "wheel":
        pip("wheel", ROOT, "--no-build-isolation", "--wheel-dir", tmp_path)
        (requirement,) = tmp_path.glob("motif_gpu-*-cp311-abi3-*.whl")
        assert requirement.stat().st_size <= 3_000_000
        what = [requirement]
    else:
        # This shows that the committed files are enough, which needs no optimised build.
        what = [f"git+{ROOT.as_uri()}", "-Ccmake.build-type=None"]
    pip("install", *what, "--no-build-isolation", "--target", tmp_path / "site")
    example = first_example("README.md")
    (tmp_path / "first.py").write_text(f"{example}\nimport motif\nprint(motif.__file__)\n")
    env = os.environ | {"PYTHONPATH": str(tmp_path / "site")}
    output = subprocess.check_output([sys.executable, "first.py"], cwd=tmp_path, env=env, text=True)
    assert output.splitlines() == ["[0. 2. 4. 6.]", str(tmp_path / "site/motif/__init__.py")]
