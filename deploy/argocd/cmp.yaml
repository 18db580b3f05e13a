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
      - name: source-type
        title: helm, kustomize or directory
        tooltip: By default the other parameters decide, and with none the app's files.
      - name: config-file
        title: Config file
        tooltip: Laid over the platform's config. By default postrender.yaml, if the app has one.
      - name: cluster-file
        title: Cluster file
        tooltip: What `postrender capture` printed for the destination cluster.
      - name: allow-empty
        title: Allow an app with no objects
        tooltip: With auto-prune, an empty app deletes all that it had.
        itemType: boolean

      - name: namespace
        title: Helm or Kustomize namespace
      - name: kube-version
        title: Kubernetes version for charts
        tooltip: By default the cluster's.
      - name: api-versions
        title: API versions for charts
        tooltip: They replace the cluster's.
        collectionType: array

      - name: release-name
        title: Helm release name
        tooltip: By default the Application's name.
      - name: value-files
        title: Helm value files
        tooltip: Paths or globs, from the app's folder, or with a leading / from the repository's root.
        collectionType: array
      - name: ignore-missing-value-files
        title: Pass over value files that are missing
        itemType: boolean
      - name: values
        title: Helm values
        tooltip: YAML, laid over the value files.
      - name: set
        title: Helm --set
        collectionType: map
      - name: set-string
        title: Helm --set-string
        collectionType: map
      - name: set-file
        title: Helm --set-file
        collectionType: map
      - name: skip-crds
        title: Leave out the chart's CRDs
        itemType: boolean
      - name: skip-tests
        title: Leave out the chart's tests
        itemType: boolean
      - name: skip-schema-validation
        title: Don't check the values against the chart's schema
        itemType: boolean

      - name: name-prefix
        title: Kustomize name prefix
      - name: name-suffix
        title: Kustomize name suffix
      - name: images
        title: Kustomize images
        tooltip: Each as `kustomize edit set image` takes it.
        collectionType: array
      - name: replicas
        title: Kustomize replicas
        collectionType: map
      - name: common-labels
        title: Kustomize labels
        collectionType: map
      - name: force-common-labels
        title: Overwrite the kustomization's own labels
        itemType: boolean
      - name: label-without-selector
        title: Keep the labels out of selectors
        itemType: boolean
      - name: label-include-templates
        title: Put the labels on pod templates all the same
        itemType: boolean
      - name: common-annotations
        title: Kustomize annotations
        collectionType: map
      - name: force-common-annotations
        title: Overwrite the kustomization's own annotations
        itemType: boolean
      - name: common-annotations-envsubst
        title: Expand build variables in the annotations
        itemType: boolean
      - name: patches
        title: Kustomize patches
        tooltip: A YAML list, added to the kustomization's own.
      - name: components
        title: Kustomize components
        collectionType: array
      - name: ignore-missing-components
        title: Pass over components that are missing
        itemType: boolean

      - name: recurse
        title: Read plain manifests in subfolders too
        itemType: boolean
      - name: include
        title: Read only the plain manifests that match this glob
      - name: exclude
        title: Leave out the plain manifests that match this glob
