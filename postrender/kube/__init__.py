"""What Kubernetes and its operators make of a manifest. It knows no injector and no config."""
