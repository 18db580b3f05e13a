# A changed file stands for the apps that use it. One process takes all the files, so that an app
# is rendered once and no two processes mend one file.
- id: check
  name: postrender check
  description: Fail on a warning in the Kubernetes manifests, charts and kustomizations that changed.
  entry: postrender check
  language: python
  files: \.(ya?ml|json|tpl)$
  require_serial: true
- id: fix
  name: postrender fix
  description: Move misplaced resources into their container, in the source files.
  entry: postrender fix
  language: python
  files: \.(ya?ml|json|tpl)$
  require_serial: true
