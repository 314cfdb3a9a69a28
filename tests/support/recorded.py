"""Scenes that record what a real controller did with a job."""

import json
import os
from pathlib import Path

import pytest
import yaml

from tests.support.cases import CASES


def every_scene(controller):
    """KARPENTER_SCENES or KUEUE_SCENES may name a whole recording, with one scene a line."""
    if recording := os.environ.get(f"{controller.upper()}_SCENES"):
        lines = map(json.loads, Path(recording).read_text().splitlines())
        scenes = {line["name"]: line | {"cluster": line["cluster"]["items"]} for line in lines}
    else:
        paths = sorted((CASES / "recorded" / controller).glob("*.yaml"))
        scenes = {path.stem: yaml.load(path.read_text(), yaml.CSafeLoader) for path in paths}
    assert scenes
    return pytest.mark.parametrize("scene", scenes.values(), ids=scenes)
