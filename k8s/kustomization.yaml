apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
# Add no namePrefix or nameSuffix: the admission policy knows the service account by its name.
resources:
  - base/namespace.yaml
  - base/nodecensus.yaml
images:
  # No image is published: build the Dockerfile, push it, and put its name here.
  - name: nodecensus
    newName: nodecensus
