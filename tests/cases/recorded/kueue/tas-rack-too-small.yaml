features: ['Three whole nodes in one rack, where racks have two.']
kueue:
  state: [never]
  flavors: {}
  preempted: []
  message: 'couldn''t assign flavors to pod set main: topology "h13-racks" allows to fit only 2 out of 3 pod(s)'
job:
  apiVersion: batch/v1
  kind: Job
  metadata:
    name: probe
    namespace: h13-a
    labels: {kueue.x-k8s.io/queue-name: gpus}
  spec:
    parallelism: 3
    completions: 3
    template:
      metadata:
        annotations: {kueue.x-k8s.io/podset-required-topology: example.com/rack}
      spec:
        containers:
        - name: main
          resources:
            requests: {cpu: '4', memory: 32Gi}
            limits: {nvidia.com/gpu: '8'}
cluster:
- apiVersion: v1
  kind: Node
  metadata:
    name: h13-h100-0
    uid: 812e3cbc-a7a3-4f61-b8f4-e916b4665dca
    creationTimestamp: '2026-12-29T04:59:19Z'
    labels: {example.com/pool: h13-h100, example.com/rack: rack-0, kubernetes.io/hostname: h13-h100-0, nvidia.com/gpu.product: NVIDIA-H100-80GB-HBM3}
  spec: {}
  status:
    capacity: {cpu: '96', memory: 768Gi, nvidia.com/gpu: '8', pods: '110'}
    allocatable: {cpu: '96', memory: 768Gi, nvidia.com/gpu: '8', pods: '110'}
    conditions:
    - {type: Ready, status: 'True'}
- apiVersion: v1
  kind: Node
  metadata:
    name: h13-h100-1
    uid: 17ee9089-6b7a-4e99-a08b-60c07c77369e
    creationTimestamp: '2026-12-29T04:59:19Z'
    labels: {example.com/pool: h13-h100, example.com/rack: rack-0, kubernetes.io/hostname: h13-h100-1, nvidia.com/gpu.product: NVIDIA-H100-80GB-HBM3}
  spec: {}
  status:
    capacity: {cpu: '96', memory: 768Gi, nvidia.com/gpu: '8', pods: '110'}
    allocatable: {cpu: '96', memory: 768Gi, nvidia.com/gpu: '8', pods: '110'}
    conditions:
    - {type: Ready, status: 'True'}
- apiVersion: v1
  kind: Node
  metadata:
    name: h13-h100-2
    uid: 02109131-fbe7-4812-aa62-e70eefa537e9
    creationTimestamp: '2026-12-29T04:59:19Z'
    labels: {example.com/pool: h13-h100, example.com/rack: rack-1, kubernetes.io/hostname: h13-h100-2, nvidia.com/gpu.product: NVIDIA-H100-80GB-HBM3}
  spec: {}
  status:
    capacity: {cpu: '96', memory: 768Gi, nvidia.com/gpu: '8', pods: '110'}
    allocatable: {cpu: '96', memory: 768Gi, nvidia.com/gpu: '8', pods: '110'}
    conditions:
    - {type: Ready, status: 'True'}
- apiVersion: v1
  kind: Node
  metadata:
    name: h13-h100-3
    uid: 1dd99507-54b5-4a8b-8ba9-ae175aa69485
    creationTimestamp: '2026-12-29T04:59:19Z'
    labels: {example.com/pool: h13-h100, example.com/rack: rack-1, kubernetes.io/hostname: h13-h100-3, nvidia.com/gpu.product: NVIDIA-H100-80GB-HBM3}
  spec: {}
  status:
    capacity: {cpu: '96', memory: 768Gi, nvidia.com/gpu: '8', pods: '110'}
    allocatable: {cpu: '96', memory: 768Gi, nvidia.com/gpu: '8', pods: '110'}
    conditions:
    - {type: Ready, status: 'True'}
- apiVersion: v1
  kind: Namespace
  metadata:
    name: h13-a
    uid: 07fbd4cd-0eb3-4290-b3b1-e3b4e3fd7bfe
    creationTimestamp: '2026-12-29T04:59:19Z'
    labels: {kubernetes.io/metadata.name: h13-a, team: a}
  spec: {}
  status: {phase: Active}
- apiVersion: kueue.x-k8s.io/v1beta2
  kind: Topology
  metadata: {creationTimestamp: '2026-12-29T04:59:19Z', name: h13-racks, uid: 96102b77-7322-46fd-8f71-9ebd71795ab1}
  spec:
    levels:
    - {nodeLabel: example.com/rack}
    - {nodeLabel: kubernetes.io/hostname}
- apiVersion: kueue.x-k8s.io/v1beta2
  kind: ResourceFlavor
  metadata: {creationTimestamp: '2026-12-29T04:59:19Z', name: h13-h100, uid: dc756811-1311-4bb2-af32-102050dfc114}
  spec:
    nodeLabels: {example.com/pool: h13-h100}
    topologyName: h13-racks
- apiVersion: kueue.x-k8s.io/v1beta2
  kind: ClusterQueue
  metadata: {creationTimestamp: '2026-12-29T04:59:19Z', name: h13-a, uid: b66fc6c6-1ffd-47b4-8ee3-490a0104d6fc}
  spec:
    flavorFungibility: {whenCanBorrow: MayStopSearch, whenCanPreempt: TryNextFlavor}
    namespaceSelector: {}
    preemption:
      borrowWithinCohort: {policy: Never}
      reclaimWithinCohort: Never
      withinClusterQueue: Never
    queueingStrategy: BestEffortFIFO
    resourceGroups:
    - coveredResources: [cpu, memory, nvidia.com/gpu]
      flavors:
      - name: h13-h100
        resources:
        - {name: cpu, nominalQuota: '180'}
        - {name: memory, nominalQuota: 1400Gi}
        - {name: nvidia.com/gpu, nominalQuota: '32'}
    stopPolicy: None
  status:
    conditions:
    - {lastTransitionTime: '2026-12-29T04:59:20Z', message: Can admit new workloads, reason: Ready, status: 'True', type: Active}
    flavorsReservation:
    - name: h13-h100
      resources:
      - {name: cpu, total: '0'}
      - {name: memory, total: '0'}
      - {name: nvidia.com/gpu, total: '0'}
    pendingWorkloads: 0
- apiVersion: kueue.x-k8s.io/v1beta2
  kind: LocalQueue
  metadata: {creationTimestamp: '2026-12-29T04:59:20Z', name: gpus, namespace: h13-a, uid: 1033182c-9110-4e77-bf8b-c863bf79f780}
  spec: {clusterQueue: h13-a, stopPolicy: None}
- apiVersion: kueue.x-k8s.io/v1beta2
  kind: WorkloadPriorityClass
  metadata: {creationTimestamp: '2026-12-29T04:59:20Z', name: h13-high, uid: cf8a6aef-8e83-43e8-93c7-f5dab38ae87c}
  value: 1000
- apiVersion: kueue.x-k8s.io/v1beta2
  kind: WorkloadPriorityClass
  metadata: {creationTimestamp: '2026-12-29T04:59:20Z', name: h13-low, uid: 7577a5e1-d6e6-4601-81e0-aa5cfca2bac0}
  value: 10
- apiVersion: v1
  kind: PodList
  items: []
- apiVersion: v1
  kind: ResourceQuotaList
  items: []
- apiVersion: v1
  kind: LimitRangeList
  items: []
- apiVersion: scheduling.k8s.io/v1
  kind: PriorityClassList
  items: []
- apiVersion: batch/v1
  kind: JobList
  items: []
- apiVersion: policy/v1
  kind: PodDisruptionBudgetList
  items: []
- apiVersion: kueue.x-k8s.io/v1beta2
  kind: CohortList
  items: []
- apiVersion: kueue.x-k8s.io/v1beta2
  kind: WorkloadList
  items: []
- apiVersion: kueue.x-k8s.io/v1beta2
  kind: AdmissionCheckList
  items: []
