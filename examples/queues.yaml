# Two teams share a quota of 16 GPUs, although the one node has 8.
# `speech` has borrowed half of what `vision` owns.
apiVersion: v1
kind: List
items:
  - {apiVersion: v1, kind: ResourceQuotaList, items: []}
  - {apiVersion: v1, kind: LimitRangeList, items: []}
  - {apiVersion: scheduling.k8s.io/v1, kind: PriorityClassList, items: []}
  - {apiVersion: kueue.x-k8s.io/v1beta2, kind: CohortList, items: []}
  - apiVersion: v1
    kind: Node
    metadata: {name: h100-1, labels: {nvidia.com/gpu.product: NVIDIA-H100-80GB-HBM3}}
    status:
      capacity: {cpu: 96, memory: 768Gi, pods: 110, nvidia.com/gpu: 8}
      allocatable: {cpu: 96, memory: 768Gi, pods: 110, nvidia.com/gpu: 8}
      conditions: [{type: Ready, status: "True"}]
  - {apiVersion: v1, kind: Pod, metadata: {name: dns, namespace: kube-system}, spec: {nodeName: h100-1}}
  - apiVersion: v1
    kind: Pod
    metadata: {name: pretrain-0, namespace: speech}
    spec: {nodeName: h100-1, containers: [{resources: {limits: {nvidia.com/gpu: 4}}}]}
  - apiVersion: v1
    kind: Pod
    metadata: {name: pretrain-1, namespace: speech}
    spec: {nodeName: h100-1, containers: [{resources: {limits: {nvidia.com/gpu: 4}}}]}
  - {apiVersion: kueue.x-k8s.io/v1beta2, kind: ResourceFlavor, metadata: {name: h100}}
  - apiVersion: kueue.x-k8s.io/v1beta2
    kind: ClusterQueue
    metadata: {name: vision}
    spec:
      cohortName: research
      namespaceSelector: {}
      resourceGroups:
        - coveredResources: [nvidia.com/gpu]
          flavors: [{name: h100, resources: [{name: nvidia.com/gpu, nominalQuota: 8}]}]
  - apiVersion: kueue.x-k8s.io/v1beta2
    kind: LocalQueue
    metadata: {name: gpus, namespace: vision}
    spec: {clusterQueue: vision}
  - apiVersion: kueue.x-k8s.io/v1beta2
    kind: ClusterQueue
    metadata: {name: speech}
    spec:
      cohortName: research
      namespaceSelector: {}
      resourceGroups:
        - coveredResources: [nvidia.com/gpu]
          flavors: [{name: h100, resources: [{name: nvidia.com/gpu, nominalQuota: 8}]}]
  - apiVersion: kueue.x-k8s.io/v1beta2
    kind: LocalQueue
    metadata: {name: gpus, namespace: speech}
    spec: {clusterQueue: speech}
  - apiVersion: kueue.x-k8s.io/v1beta2
    kind: Workload
    metadata:
      name: job-pretrain
      namespace: speech
      ownerReferences: [{apiVersion: batch/v1, kind: Job, name: pretrain, controller: true}]
    spec:
      queueName: gpus
      podSets:
        - {name: main, count: 3, template: {spec: {containers: [{resources: {limits: {nvidia.com/gpu: 4}}}]}}}
    status:
      conditions: [{type: Admitted, status: "True"}]
      admission:
        clusterQueue: speech
        podSetAssignments:
          - {name: main, count: 3, flavors: {nvidia.com/gpu: h100}, resourceUsage: {nvidia.com/gpu: 12}}
  - apiVersion: kueue.x-k8s.io/v1beta2
    kind: Workload
    metadata:
      name: job-train
      namespace: vision
      ownerReferences: [{apiVersion: batch/v1, kind: Job, name: train, controller: true}]
    spec:
      queueName: gpus
      podSets:
        - {name: main, count: 1, template: {spec: {containers: [{resources: {limits: {nvidia.com/gpu: 8}}}]}}}
