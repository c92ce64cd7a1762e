import tomllib
from pathlib import Path

import yaml
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

CHECKOUT = Path(__file__).parents[1]


def test_pip_and_conda_pins_match_dependencies():
    pins = dict(line.split("==") for line in (CHECKOUT / "envs/requirements.txt").read_text().splitlines()[1:])
    project = tomllib.loads((CHECKOUT / "pyproject.toml").read_text())["project"]
    required = {
        canonicalize_name(requirement.name): requirement.specifier
        for requirement in map(Requirement, project["dependencies"])
    }
    assert all(pins[name] in specifier for name, specifier in required.items())
    conda = yaml.safe_load((CHECKOUT / "envs/uptake.yaml").read_text())["dependencies"][-1]["pip"]
    assert set(conda) == {f"{name}=={pins[name]}" for name in required}
