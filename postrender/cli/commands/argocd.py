from msgspec.structs import replace

from postrender.cli.app import command
from postrender.cli.filtering import manifests
from postrender.cli.options import Options
from postrender.cli.reading import read_settings
from postrender.cli.running import Answer


@command(without=["files"])
def argocd(options: Options) -> Answer:
    """Argo CD's generate step: render this folder, then filter it."""
    from postrender.hosts.argocd import render_app

    platform = read_settings(options)
    app = render_app()
    inputs = replace(
        platform,
        sources=app.sources,
        layers=[*platform.layers, *app.layers],
        namespace=app.namespace or options.namespace,
        kube_version=app.kube_version or options.kube_version,
    )
    return manifests(inputs)
