from msgspec.structs import replace

from postrender.cli.answer import Answer, manifests
from postrender.cli.app import command
from postrender.cli.options import Options
from postrender.cli.reading import read_clusters, read_settings
from postrender.kube.cluster_file import ClusterFile


@command(without=["files"])
def argocd(options: Options) -> Answer:
    """Argo CD's generate step: render this folder, then filter it."""
    from postrender.hosts.argocd import render_app

    platform = read_settings(replace(options, clusters=()))
    app = render_app()
    inputs = replace(
        platform,
        sources=app.sources,
        layers=[*platform.layers, *app.layers],
        cluster_file=ClusterFile([*read_clusters(options), *app.clusters]),
        namespace=app.namespace or options.namespace,
        kube_version=app.kube_version or options.kube_version,
    )
    return manifests(inputs)
