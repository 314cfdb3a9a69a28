features: ['Quota is reserved, and an admission check stays Pending.']
kueue:
  state: [waits, unknown]
  flavors: {}
  preempted: []
  message: Quota reserved in ClusterQueue h09-a
job:
  apiVersion: batch/v1
  kind: Job
  metadata:
    name: probe
    namespace: h09-a
    labels: {kueue.x-k8s.io/queue-name: gpus}
  spec:
    parallelism: 1
    completions: 1
    template:
      spec:
        containers:
        - name: main
          resources:
            requests: {cpu: '4', memory: 32Gi}
            limits: {nvidia.com/gpu: '4'}
cluster:
- apiVersion: v1
  kind: Node
  metadata:
    name: h09-h100-0
    uid: 63f6f5f9-a295-4c63-b4a9-bb56d20079e7
    creationTimestamp: '2026-12-29T04:59:19Z'
    labels: {example.com/pool: h09-h100, example.com/rack: rack-0, kubernetes.io/hostname: h09-h100-0, nvidia.com/gpu.product: NVIDIA-H100-80GB-HBM3}
  spec: {}
  status:
    capacity: {cpu: '96', memory: 768Gi, nvidia.com/gpu: '8', pods: '110'}
    allocatable: {cpu: '96', memory: 768Gi, nvidia.com/gpu: '8', pods: '110'}
    conditions:
    - {type: Ready, status: 'True'}
- apiVersion: v1
  kind: Node
  metadata:
    name: h09-h100-1
    uid: 8ec17a27-f787-4120-a32b-645190607740
    creationTimestamp: '2026-12-29T04:59:19Z'
    labels: {example.com/pool: h09-h100, example.com/rack: rack-0, kubernetes.io/hostname: h09-h100-1, nvidia.com/gpu.product: NVIDIA-H100-80GB-HBM3}
  spec: {}
  status:
    capacity: {cpu: '96', memory: 768Gi, nvidia.com/gpu: '8', pods: '110'}
    allocatable: {cpu: '96', memory: 768Gi, nvidia.com/gpu: '8', pods: '110'}
    conditions:
    - {type: Ready, status: 'True'}
- apiVersion: v1
  kind: Namespace
  metadata:
    name: h09-a
    uid: 35b31257-4861-43d9-b38b-4c717efb0c3e
    creationTimestamp: '2026-12-29T04:59:19Z'
    labels: {kubernetes.io/metadata.name: h09-a, team: a}
  spec: {}
  status: {phase: Active}
- apiVersion: kueue.x-k8s.io/v1beta2
  kind: AdmissionCheck
  metadata: {creationTimestamp: '2026-12-29T04:59:19Z', name: h09-capacity, uid: 9d5dd586-c523-42e0-9a13-446b44812de7}
  spec: {controllerName: example.com/capacity}
  status:
    conditions:
    - {lastTransitionTime: '2026-01-01T00:00:00Z', message: ready, reason: Active, status: 'True', type: Active}
- apiVersion: kueue.x-k8s.io/v1beta2
  kind: ResourceFlavor
  metadata: {creationTimestamp: '2026-12-29T04:59:19Z', name: h09-h100, uid: c128cd5a-bc44-4463-885e-65eb014c567e}
  spec:
    nodeLabels: {example.com/pool: h09-h100}
- apiVersion: kueue.x-k8s.io/v1beta2
  kind: ClusterQueue
  metadata: {creationTimestamp: '2026-12-29T04:59:19Z', name: h09-a, uid: 9c19476f-5217-43c6-bde4-d5243b229426}
  spec:
    admissionChecksStrategy:
      admissionChecks:
      - {name: h09-capacity}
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
      - name: h09-h100
        resources:
        - {name: cpu, nominalQuota: '180'}
        - {name: memory, nominalQuota: 1400Gi}
        - {name: nvidia.com/gpu, nominalQuota: '16'}
    stopPolicy: None
  status:
    conditions:
    - {lastTransitionTime: '2026-12-29T04:59:22Z', message: Can admit new workloads, reason: Ready, status: 'True', type: Active}
    flavorsReservation:
    - name: h09-h100
      resources:
      - {name: cpu, total: '0'}
      - {name: memory, total: '0'}
      - {name: nvidia.com/gpu, total: '0'}
    pendingWorkloads: 0
- apiVersion: kueue.x-k8s.io/v1beta2
  kind: LocalQueue
  metadata: {creationTimestamp: '2026-12-29T04:59:19Z', name: gpus, namespace: h09-a, uid: dd7aa16a-3a49-4fb0-ac41-f34b4eb4d4df}
  spec: {clusterQueue: h09-a, stopPolicy: None}
- apiVersion: kueue.x-k8s.io/v1beta2
  kind: WorkloadPriorityClass
  metadata: {creationTimestamp: '2026-12-29T04:59:20Z', name: h09-high, uid: 32d3e864-474c-4ff6-9650-f9859c17a661}
  value: 1000
- apiVersion: kueue.x-k8s.io/v1beta2
  kind: WorkloadPriorityClass
  metadata: {creationTimestamp: '2026-12-29T04:59:20Z', name: h09-low, uid: 1ff73c5e-bd82-44c8-bc33-5af0a69dbfbf}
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
  kind: TopologyList
  items: []
