# A saved cluster in which the Deployment `llm` runs two pods, which hold all 8 of its GPUs.
apiVersion: v1
kind: List
items:
  - {apiVersion: kueue.x-k8s.io/v1beta2, kind: ClusterQueueList, items: []}
  - kind: Node
    metadata: {name: h100-1, labels: {nvidia.com/gpu.product: NVIDIA-H100-80GB-HBM3}}
    status:
      capacity: &large {cpu: "96", memory: 1Ti, pods: "110", nvidia.com/gpu: "8"}
      allocatable: *large
      conditions: [{type: Ready, status: "True"}]
  - kind: Deployment
    metadata: {name: llm, namespace: chat}
    spec:
      replicas: 2
      template:
        metadata: {labels: {app: llm}}
        spec:
          containers: &containers
            - {name: main, image: registry.example/llm:1, resources: {limits: {nvidia.com/gpu: "4"}}}
  - kind: Pod
    metadata:
      name: llm-5c8-a1
      namespace: chat
      labels: &labels {app: llm, pod-template-hash: 5c8}
      ownerReferences: &owners [{kind: ReplicaSet, name: llm-5c8, controller: true}]
    spec: &running {nodeName: h100-1, containers: *containers}
  - kind: Pod
    metadata: {name: llm-5c8-b2, namespace: chat, labels: *labels, ownerReferences: *owners}
    spec: *running
  - kind: Pod
    metadata: {name: dns, namespace: kube-system}
    spec: {nodeName: h100-1, containers: [{name: main}]}
  - {kind: ResourceQuotaList, items: []}
  - {kind: LimitRangeList, items: []}
  - {kind: PriorityClassList, items: []}
