"""The kinds that say what is deployed from a repository."""

APPLICATION = ("argoproj.io", "Application")  # Argo CD 3.4
FLUX_KUSTOMIZATION = ("kustomize.toolkit.fluxcd.io", "Kustomization")  # Flux 2.8
COMPONENT = "Component"  # Kustomize 5.8, which lets the apiVersion be left out
