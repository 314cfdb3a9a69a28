features: ['It asks for 6 pods of 4 GPUs and accepts 2: it starts with 4.']
kueue:
  state: [admitted, unknown]
  flavors: {cpu: h23-h100, memory: h23-h100, nvidia.com/gpu: h23-h100}
  preempted: []
  message: Quota reserved in ClusterQueue h23-a
job:
  apiVersion: batch/v1
  kind: Job
  metadata:
    name: probe
    namespace: h23-a
    labels: {kueue.x-k8s.io/queue-name: gpus}
    annotations: {kueue.x-k8s.io/job-min-parallelism: '2'}
  spec:
    parallelism: 6
    completions: 6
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
    name: h23-h100-0
    uid: 96921e12-b216-4f5a-b666-224648e690e2
    creationTimestamp: '2026-12-29T04:59:19Z'
    labels: {example.com/pool: h23-h100, example.com/rack: rack-0, kubernetes.io/hostname: h23-h100-0, nvidia.com/gpu.product: NVIDIA-H100-80GB-HBM3}
  spec: {}
  status:
    capacity: {cpu: '96', memory: 768Gi, nvidia.com/gpu: '8', pods: '110'}
    allocatable: {cpu: '96', memory: 768Gi, nvidia.com/gpu: '8', pods: '110'}
    conditions:
    - {type: Ready, status: 'True'}
- apiVersion: v1
  kind: Node
  metadata:
    name: h23-h100-1
    uid: d70f5451-4c2d-4e4a-b9b7-8c17a7b8f79a
    creationTimestamp: '2026-12-29T04:59:19Z'
    labels: {example.com/pool: h23-h100, example.com/rack: rack-0, kubernetes.io/hostname: h23-h100-1, nvidia.com/gpu.product: NVIDIA-H100-80GB-HBM3}
  spec: {}
  status:
    capacity: {cpu: '96', memory: 768Gi, nvidia.com/gpu: '8', pods: '110'}
    allocatable: {cpu: '96', memory: 768Gi, nvidia.com/gpu: '8', pods: '110'}
    conditions:
    - {type: Ready, status: 'True'}
- apiVersion: v1
  kind: Namespace
  metadata:
    name: h23-a
    uid: 1f6decd0-c0f0-4235-9b1c-e6e95f156298
    creationTimestamp: '2026-12-29T04:59:19Z'
    labels: {kubernetes.io/metadata.name: h23-a, team: a}
  spec: {}
  status: {phase: Active}
- apiVersion: kueue.x-k8s.io/v1beta2
  kind: ResourceFlavor
  metadata: {creationTimestamp: '2026-12-29T04:59:19Z', name: h23-h100, uid: 789fc9b0-2760-4dcc-887d-6832b4b11494}
  spec:
    nodeLabels: {example.com/pool: h23-h100}
- apiVersion: kueue.x-k8s.io/v1beta2
  kind: ClusterQueue
  metadata: {creationTimestamp: '2026-12-29T04:59:19Z', name: h23-a, uid: 5ec376da-49f7-422c-8bfa-48f1db7d8436}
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
      - name: h23-h100
        resources:
        - {name: cpu, nominalQuota: '180'}
        - {name: memory, nominalQuota: 1400Gi}
        - {name: nvidia.com/gpu, nominalQuota: '16'}
    stopPolicy: None
  status:
    conditions:
    - {lastTransitionTime: '2026-12-29T04:59:20Z', message: Can admit new workloads, reason: Ready, status: 'True', type: Active}
    flavorsReservation:
    - name: h23-h100
      resources:
      - {name: cpu, total: '0'}
      - {name: memory, total: '0'}
      - {name: nvidia.com/gpu, total: '0'}
    pendingWorkloads: 0
- apiVersion: kueue.x-k8s.io/v1beta2
  kind: LocalQueue
  metadata: {creationTimestamp: '2026-12-29T04:59:20Z', name: gpus, namespace: h23-a, uid: ea510e61-2d25-4642-a2e0-d20f8125fbed}
  spec: {clusterQueue: h23-a, stopPolicy: None}
- apiVersion: kueue.x-k8s.io/v1beta2
  kind: WorkloadPriorityClass
  metadata: {creationTimestamp: '2026-12-29T04:59:21Z', name: h23-high, uid: 8426f44e-30f1-4c3d-8f36-11e3c0b687f7}
  value: 1000
- apiVersion: kueue.x-k8s.io/v1beta2
  kind: WorkloadPriorityClass
  metadata: {creationTimestamp: '2026-12-29T04:59:21Z', name: h23-low, uid: 4a063a61-ff0b-4bc0-8390-dcc0301f9dc3}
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
