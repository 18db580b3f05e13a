"""Which renderer an app gets: Helm, Kustomize or the directory reader."""

import os
from pathlib import Path

from postrender.apps.charts import CHART
from postrender.apps.kustomizations import kustomization_in
from postrender.messages import Error


def source_type(folder: Path, chosen: set[str]) -> str:
    """The one that the settings chose. Only with none do the files decide, as in Argo CD."""
    if len(chosen) > 1:
        message = f"the app has settings for {' and for '.join(sorted(chosen))}"
        raise Error("bad-parameter", message, "Keep those of one type of source")
    at_hand = {
        "kustomize": kustomization_in(folder) is not None,
        "helm": os.path.exists(folder / CHART),
        "directory": True,
    }
    for name, is_there in at_hand.items():
        if is_there and chosen <= {name}:
            return name
    missing = CHART if "helm" in chosen else "kustomization"
    message = f"the app has settings for {min(chosen)}, but its folder has no {missing}"
    raise Error("bad-parameter", message, "Check the app's path, or remove them")
