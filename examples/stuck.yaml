# A saved cluster with 18 free GPUs, and three jobs that wait for some.
apiVersion: v1
kind: List
items:
  - {apiVersion: kueue.x-k8s.io/v1beta2, kind: ClusterQueueList, items: []}
  - kind: Node
    metadata: {name: h100-1, labels: &h100 {nvidia.com/gpu.product: NVIDIA-H100-80GB-HBM3}}
    status: &gpus
      capacity: &large {cpu: "96", memory: 1Ti, pods: "110", nvidia.com/gpu: "8"}
      allocatable: *large
      conditions: &ready [{type: Ready, status: "True"}]
  - kind: Node
    metadata: {name: h100-2, labels: *h100}
    status: *gpus
  - kind: Node
    metadata: {name: h100-3, labels: *h100}
    spec: {taints: [{key: team, value: vision, effect: NoSchedule}]}
    status: *gpus
  - kind: Node
    metadata: {name: cpu-1}
    status:
      capacity: &plain {cpu: "96", memory: 384Gi, pods: "110"}
      allocatable: *plain
      conditions: *ready
  - kind: Pod
    metadata: {name: llm-0, namespace: chat}
    spec:
      nodeName: h100-1
      containers: [{name: main, resources: {limits: {cpu: "16", nvidia.com/gpu: "6"}}}]
  - kind: Pod
    metadata:
      name: tokenize-7d9-x2
      namespace: batch
      labels: {pod-template-hash: 7d9}
      ownerReferences: [{kind: ReplicaSet, name: tokenize-7d9, controller: true}]
    spec:
      nodeName: h100-2
      containers: [{name: main, resources: {limits: {cpu: "90"}}}]
  - kind: Pod
    metadata:
      name: train-k8
      namespace: research
      ownerReferences: [{kind: Job, name: train, controller: true}]
    spec:
      containers: [{name: main, resources: {limits: {cpu: "32", nvidia.com/gpu: "8"}}}]
    status: {phase: Pending}
  - kind: Pod
    metadata: {name: giant, namespace: research}
    spec:
      containers: [{name: main, resources: {limits: {nvidia.com/gpu: "16"}}}]
    status: {phase: Pending}
  - kind: Job
    metadata: {name: sweep, namespace: research}
    spec:
      suspend: true
      parallelism: 4
      template:
        spec:
          containers: [{name: main, resources: {limits: {nvidia.com/gpu: "1"}}}]
  - kind: Deployment
    metadata: {name: tokenize, namespace: batch}
    spec:
      template:
        spec:
          containers: [{name: main, resources: {limits: {cpu: "90"}}}]
  - {kind: PodDisruptionBudgetList, items: []}
