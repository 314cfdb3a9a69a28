apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - base/namespace.yaml
  - base/nodecensus.yaml
images:
  # No image is published: build the Dockerfile, push it, and put its name here.
  - name: nodecensus
    newName: nodecensus
