features: ['The nodes are tainted and the job tolerates nothing, but the flavor adds the toleration: it runs.']
kueue:
  state: [admitted]
  flavors: {cpu: h21-h100, memory: h21-h100, nvidia.com/gpu: h21-h100}
  preempted: []
  message: Quota reserved in ClusterQueue h21-a
  bound: 1
job:
  apiVersion: batch/v1
  kind: Job
  metadata:
    name: probe
    namespace: h21-a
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
            limits: {nvidia.com/gpu: '8'}
cluster:
- apiVersion: v1
  kind: Node
  metadata:
    name: h21-h100-0
    uid: 9be594d2-5a75-4bc1-a9f9-437b33886e91
    creationTimestamp: '2026-12-29T04:59:19Z'
    labels: {example.com/pool: h21-h100, example.com/rack: rack-0, kubernetes.io/hostname: h21-h100-0, nvidia.com/gpu.product: NVIDIA-H100-80GB-HBM3}
  spec:
    taints:
    - {key: example.com/queued, value: 'true', effect: NoSchedule}
  status:
    capacity: {cpu: '96', memory: 768Gi, nvidia.com/gpu: '8', pods: '110'}
    allocatable: {cpu: '96', memory: 768Gi, nvidia.com/gpu: '8', pods: '110'}
    conditions:
    - {type: Ready, status: 'True'}
- apiVersion: v1
  kind: Node
  metadata:
    name: h21-h100-1
    uid: 7f914cc8-53f8-4ff0-a0b7-f863f6460baf
    creationTimestamp: '2026-12-29T04:59:19Z'
    labels: {example.com/pool: h21-h100, example.com/rack: rack-0, kubernetes.io/hostname: h21-h100-1, nvidia.com/gpu.product: NVIDIA-H100-80GB-HBM3}
  spec:
    taints:
    - {key: example.com/queued, value: 'true', effect: NoSchedule}
  status:
    capacity: {cpu: '96', memory: 768Gi, nvidia.com/gpu: '8', pods: '110'}
    allocatable: {cpu: '96', memory: 768Gi, nvidia.com/gpu: '8', pods: '110'}
    conditions:
    - {type: Ready, status: 'True'}
- apiVersion: v1
  kind: Namespace
  metadata:
    name: h21-a
    uid: ceaec00b-4158-4dad-bd22-1e331b56cebf
    creationTimestamp: '2026-12-29T04:59:19Z'
    labels: {kubernetes.io/metadata.name: h21-a, team: a}
  spec: {}
  status: {phase: Active}
- apiVersion: kueue.x-k8s.io/v1beta2
  kind: ResourceFlavor
  metadata: {creationTimestamp: '2026-12-29T04:59:19Z', name: h21-h100, uid: caf9cddc-64c0-456e-bb4d-4f8520f780cc}
  spec:
    nodeLabels: {example.com/pool: h21-h100}
    tolerations:
    - {effect: NoSchedule, key: example.com/queued, operator: Exists}
- apiVersion: kueue.x-k8s.io/v1beta2
  kind: ClusterQueue
  metadata: {creationTimestamp: '2026-12-29T04:59:19Z', name: h21-a, uid: da893079-5309-4868-b9fb-78782dae94ac}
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
      - name: h21-h100
        resources:
        - {name: cpu, nominalQuota: '180'}
        - {name: memory, nominalQuota: 1400Gi}
        - {name: nvidia.com/gpu, nominalQuota: '16'}
    stopPolicy: None
  status:
    conditions:
    - {lastTransitionTime: '2026-12-29T04:59:20Z', message: Can admit new workloads, reason: Ready, status: 'True', type: Active}
    flavorsReservation:
    - name: h21-h100
      resources:
      - {name: cpu, total: '0'}
      - {name: memory, total: '0'}
      - {name: nvidia.com/gpu, total: '0'}
    pendingWorkloads: 0
- apiVersion: kueue.x-k8s.io/v1beta2
  kind: LocalQueue
  metadata: {creationTimestamp: '2026-12-29T04:59:20Z', name: gpus, namespace: h21-a, uid: 7fde1c7a-578c-472a-8fcd-40df078ddacd}
  spec: {clusterQueue: h21-a, stopPolicy: None}
- apiVersion: kueue.x-k8s.io/v1beta2
  kind: WorkloadPriorityClass
  metadata: {creationTimestamp: '2026-12-29T04:59:21Z', name: h21-high, uid: f90e1a13-58c7-48eb-8913-7d2513e7ac58}
  value: 1000
- apiVersion: kueue.x-k8s.io/v1beta2
  kind: WorkloadPriorityClass
  metadata: {creationTimestamp: '2026-12-29T04:59:21Z', name: h21-low, uid: cae5e114-42fb-44a2-9c1d-f3e4b245015e}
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
