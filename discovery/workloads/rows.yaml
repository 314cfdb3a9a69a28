# The kinds that are read as data. These rows have the same form as `workloads` in the config file.
# Where a row has a runtime, it describes the least that the pods ask for, so that a No holds.

- group: serving.kserve.io
  kind: InferenceService
  runtime: KServe's serving runtime
  suspend: metadata.annotations.serving\.kserve\.io/stop
  pods:
    - &component
      name: predictor
      each: spec.predictor
      replicas: minReplicas
      defaultReplicas: 1
      scalesToZero: true
      podSpec: .
      labels: labels
      nameLabels: [serving.kserve.io/inferenceservice]
      resources:
        - model.resources
        - huggingface.resources
        - lightgbm.resources
        - onnx.resources
        - paddle.resources
        - pmml.resources
        - pytorch.resources
        - sklearn.resources
        - tensorflow.resources
        - triton.resources
        - xgboost.resources
    - {<<: *component, name: transformer, each: spec.transformer, resources: []}
    - {<<: *component, name: explainer, each: spec.explainer, resources: art.resources}
  unknownIf:
    # With workers, KServe works out the number of pods and even the GPUs of the head.
    - spec.predictor.workerSpec
    - spec.canary
    # ModelMesh loads the model into pods that it shares with other models.
    - metadata.annotations.serving\.kserve\.io/deploymentMode=ModelMesh

- group: serving.kserve.io
  kind: LLMInferenceService
  runtime: KServe's LLMInferenceServiceConfig
  suspend: metadata.annotations.serving\.kserve\.io/stop
  pods:
    - &leader
      name: main
      each: spec
      replicas: [replicas, scaling.minReplicas]
      defaultReplicas: 1
      podSpec: template
      labels: labels
    - &workers
      <<: *leader
      name: worker
      when: worker
      podSpec: worker
      podsPerReplica:
        path: [parallelism.data, parallelism.pipeline]
        dividedBy: parallelism.dataLocal
        minus: 1
    - {<<: *leader, name: prefill, each: spec.prefill}
    - {<<: *workers, name: prefill-worker, each: spec.prefill}

- group: apps.nvidia.com
  kind: NIMService
  runtime: &nim the NIM operator  # It adds the model's volume, and GPUs from the model's profile.
  runtimeAddsTolerations: false
  pods:
    - &fixed
      each: spec
      unless: scale.enabled
      replicas: replicas
      defaultReplicas: 1
      podsPerReplica: {path: multiNode.parallelism.pipeline}
      resources: resources
      labels: labels
      nodeSelector: nodeSelector
      tolerations: tolerations
      affinity: affinity
      priorityClassName: priorityClassName
      runtimeClassName: runtimeClassName
      schedulerName: schedulerName
    - &autoscaled
      <<: *fixed
      when: scale.enabled
      unless: []
      replicas: scale.hpa.minReplicas

- group: apps.nvidia.com
  kind: NIMPipeline
  runtime: *nim
  runtimeAddsTolerations: false
  pods:
    - {<<: *fixed, each: spec.services.enabled=true.spec}
    - {<<: *autoscaled, each: spec.services.enabled=true.spec}

- group: trainer.kubeflow.org
  kind: TrainJob
  runtime: the training runtime
  runsTogether: true
  suspend: spec.suspend
  pods:
    - name: node
      each: spec
      when: runtimeRef
      replicas: trainer.numNodes
      resources: trainer.resourcesPerNode
      nodeSelector: runtimePatches.trainingRuntimeSpec.template.spec.replicatedJobs.name=node.template.spec.template.spec.nodeSelector
      tolerations: runtimePatches.trainingRuntimeSpec.template.spec.replicatedJobs.name=node.template.spec.template.spec.tolerations
      affinity: runtimePatches.trainingRuntimeSpec.template.spec.replicatedJobs.name=node.template.spec.template.spec.affinity

- group: kubeflow.org
  kind: Notebook
  suspend: metadata.annotations.kubeflow-resource-stopped
  pods:
    - when: spec.template
      podSpec: spec.template.spec
      labels: metadata.labels
      nameLabels: [notebook-name, statefulset]

- group: serving.knative.dev
  kind: Service
  runtime: Knative  # It adds the queue-proxy container, and the cluster's default resources.
  runtimeAddsTolerations: false
  pods:
    - each: spec.template
      template: .
      replicas:
        - metadata.annotations.autoscaling\.knative\.dev/min-scale
        - metadata.annotations.autoscaling\.knative\.dev/minScale
        - metadata.annotations.autoscaling\.knative\.dev/initial-scale
        - metadata.annotations.autoscaling\.knative\.dev/initialScale
      defaultReplicas: 1
      scalesToZero: true
      nameLabels: [serving.knative.dev/service, serving.knative.dev/configuration]
