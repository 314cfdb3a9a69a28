features: [The ClusterQueue has stopPolicy Hold.]
kueue:
  state: [waits, never]
  flavors: {}
  preempted: []
  message: ClusterQueue h08-a is inactive
job:
  apiVersion: batch/v1
  kind: Job
  metadata:
    name: probe
    namespace: h08-a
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
    name: h08-h100-0
    uid: 6ae68795-f06b-46c9-a898-29a240ff4222
    creationTimestamp: '2026-12-29T04:59:19Z'
    labels: {example.com/pool: h08-h100, example.com/rack: rack-0, kubernetes.io/hostname: h08-h100-0, nvidia.com/gpu.product: NVIDIA-H100-80GB-HBM3}
  spec: {}
  status:
    capacity: {cpu: '96', memory: 768Gi, nvidia.com/gpu: '8', pods: '110'}
    allocatable: {cpu: '96', memory: 768Gi, nvidia.com/gpu: '8', pods: '110'}
    conditions:
    - {type: Ready, status: 'True'}
- apiVersion: v1
  kind: Node
  metadata:
    name: h08-h100-1
    uid: 5378ed5e-9619-49e0-8014-a49597b0ca23
    creationTimestamp: '2026-12-29T04:59:19Z'
    labels: {example.com/pool: h08-h100, example.com/rack: rack-0, kubernetes.io/hostname: h08-h100-1, nvidia.com/gpu.product: NVIDIA-H100-80GB-HBM3}
  spec: {}
  status:
    capacity: {cpu: '96', memory: 768Gi, nvidia.com/gpu: '8', pods: '110'}
    allocatable: {cpu: '96', memory: 768Gi, nvidia.com/gpu: '8', pods: '110'}
    conditions:
    - {type: Ready, status: 'True'}
- apiVersion: v1
  kind: Namespace
  metadata:
    name: h08-a
    uid: eb7540d2-073f-4dc6-9844-49470657da26
    creationTimestamp: '2026-12-29T04:59:19Z'
    labels: {kubernetes.io/metadata.name: h08-a, team: a}
  spec: {}
  status: {phase: Active}
- apiVersion: kueue.x-k8s.io/v1beta2
  kind: ResourceFlavor
  metadata: {creationTimestamp: '2026-12-29T04:59:19Z', name: h08-h100, uid: 5c20a64f-9610-42e5-a245-6190359156cc}
  spec:
    nodeLabels: {example.com/pool: h08-h100}
- apiVersion: kueue.x-k8s.io/v1beta2
  kind: ClusterQueue
  metadata: {creationTimestamp: '2026-12-29T04:59:19Z', name: h08-a, uid: 2fb6cf90-22ff-4756-918d-1b640f981a6a}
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
      - name: h08-h100
        resources:
        - {name: cpu, nominalQuota: '180'}
        - {name: memory, nominalQuota: 1400Gi}
        - {name: nvidia.com/gpu, nominalQuota: '16'}
    stopPolicy: Hold
  status:
    conditions:
    - {lastTransitionTime: '2026-12-29T04:59:21Z', message: 'Can''t admit new workloads: is stopped.', reason: Stopped, status: 'False', type: Active}
    flavorsReservation:
    - name: h08-h100
      resources:
      - {name: cpu, total: '0'}
      - {name: memory, total: '0'}
      - {name: nvidia.com/gpu, total: '0'}
    pendingWorkloads: 0
- apiVersion: kueue.x-k8s.io/v1beta2
  kind: LocalQueue
  metadata: {creationTimestamp: '2026-12-29T04:59:19Z', name: gpus, namespace: h08-a, uid: f9e2bc78-7737-4d07-b949-4e0698c74d3b}
  spec: {clusterQueue: h08-a, stopPolicy: None}
- apiVersion: kueue.x-k8s.io/v1beta2
  kind: WorkloadPriorityClass
  metadata: {creationTimestamp: '2026-12-29T04:59:20Z', name: h08-high, uid: 1589c2e4-997c-44dc-b107-bc008ff963b2}
  value: 1000
- apiVersion: kueue.x-k8s.io/v1beta2
  kind: WorkloadPriorityClass
  metadata: {creationTimestamp: '2026-12-29T04:59:20Z', name: h08-low, uid: 81ce6cbb-8314-4891-863b-a2f6ce912d65}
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
- apiVersion: kueue.x-k8s.io/v1beta2
  kind: TopologyList
  items: []
