"""Imports run one way, as the map in docs/development.md says."""

import re

from support import ROOT

LAYERS = "cli api hosts reports pipeline rewriting journal stream rules config injectors kube"
LAYERS = [*LAYERS.split(), "yamltext", "findings", "errors"]


def test_no_module_imports_from_a_layer_above_it():
    for path in ROOT.glob("postrender/**/*.py"):
        layer = path.relative_to(ROOT / "postrender").parts[0].removesuffix(".py")
        if not layer.startswith("__"):
            imported = set(re.findall(r"from postrender\.(\w+)", path.read_text("utf-8")))
            assert imported <= set(LAYERS[LAYERS.index(layer) :]), path
