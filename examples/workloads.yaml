# A config file that tells `fit` how to read model-server.yaml.
workloads:
  - group: example.com
    kind: ModelServer
    pods:
      - replicas: spec.instances
        resources: spec.engine.resources
        nodeSelector: spec.placement.nodeSelector
        tolerations: spec.placement.tolerations
