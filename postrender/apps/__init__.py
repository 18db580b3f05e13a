"""Finding the apps in a folder, and rendering each as Argo CD 3.4 would."""
