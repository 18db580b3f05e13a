# The sidecar reads this as plugin.yaml. Here it can't have that name: Helm would take it for its own.
# There is no `discover`, so the plugin runs only for an Application that names it.
apiVersion: argoproj.io/v1alpha1
kind: ConfigManagementPlugin
metadata:
  name: postrender
spec:
  generate:
    command: [postrender, argocd]
  parameters:
    static:
      - name: config-file
        title: Config file
        tooltip: Laid over the platform's config. By default postrender.yaml, if the app has one.
      - name: release-name
        title: Helm release name
        tooltip: By default the Application's name.
      - name: value-files
        title: Helm value files
        tooltip: From the app's folder, or with a leading / from the repository's root.
        collectionType: array
      - name: values
        title: Helm values
        tooltip: YAML, laid over the value files.
      - name: set
        title: Helm --set
        collectionType: map
      - name: set-string
        title: Helm --set-string
        collectionType: map
      - name: skip-crds
        title: Leave out the chart's CRDs
        itemType: boolean
      - name: skip-tests
        title: Leave out the chart's tests
        itemType: boolean
      - name: recurse
        title: Read plain manifests in subfolders too
        itemType: boolean
      - name: allow-empty
        title: Allow an app with no objects
        tooltip: With auto-prune, an empty app deletes all that it had.
        itemType: boolean
