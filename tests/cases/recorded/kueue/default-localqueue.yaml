features: ['No queue label, but the namespace has a LocalQueue named default, whose quota is used up.']
kueue:
  state: [waits]
  flavors: {}
  preempted: []
  message: 'couldn''t assign flavors to pod set main: insufficient unused quota for nvidia.com/gpu in flavor h15-h100, 4 more needed'
job:
  apiVersion: batch/v1
  kind: Job
  metadata: {name: probe, namespace: h15-a}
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
    name: h15-h100-0
    uid: ed37b3b9-a5da-4b80-a5e0-d72b6ebf0e17
    creationTimestamp: '2026-12-29T04:59:19Z'
    labels: {example.com/pool: h15-h100, example.com/rack: rack-0, kubernetes.io/hostname: h15-h100-0, nvidia.com/gpu.product: NVIDIA-H100-80GB-HBM3}
  spec: {}
  status:
    capacity: {cpu: '96', memory: 768Gi, nvidia.com/gpu: '8', pods: '110'}
    allocatable: {cpu: '96', memory: 768Gi, nvidia.com/gpu: '8', pods: '110'}
    conditions:
    - {type: Ready, status: 'True'}
- apiVersion: v1
  kind: Node
  metadata:
    name: h15-h100-1
    uid: 458ea773-a47a-401b-ae68-87dedb8585bf
    creationTimestamp: '2026-12-29T04:59:19Z'
    labels: {example.com/pool: h15-h100, example.com/rack: rack-0, kubernetes.io/hostname: h15-h100-1, nvidia.com/gpu.product: NVIDIA-H100-80GB-HBM3}
  spec: {}
  status:
    capacity: {cpu: '96', memory: 768Gi, nvidia.com/gpu: '8', pods: '110'}
    allocatable: {cpu: '96', memory: 768Gi, nvidia.com/gpu: '8', pods: '110'}
    conditions:
    - {type: Ready, status: 'True'}
- apiVersion: v1
  kind: Namespace
  metadata:
    name: h15-a
    uid: 2615a1a6-5aeb-486c-a3aa-d63ebc467db2
    creationTimestamp: '2026-12-29T04:59:19Z'
    labels: {kubernetes.io/metadata.name: h15-a, team: a}
  spec: {}
  status: {phase: Active}
- apiVersion: kueue.x-k8s.io/v1beta2
  kind: ResourceFlavor
  metadata: {creationTimestamp: '2026-12-29T04:59:19Z', name: h15-h100, uid: c351dc59-76e2-4be6-810b-aba71169e6aa}
  spec:
    nodeLabels: {example.com/pool: h15-h100}
- apiVersion: kueue.x-k8s.io/v1beta2
  kind: ClusterQueue
  metadata: {creationTimestamp: '2026-12-29T04:59:19Z', name: h15-a, uid: 41c16c07-a36a-40ff-944d-395a8db69f08}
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
      - name: h15-h100
        resources:
        - {name: cpu, nominalQuota: '180'}
        - {name: memory, nominalQuota: 1400Gi}
        - {name: nvidia.com/gpu, nominalQuota: '8'}
    stopPolicy: None
  status:
    conditions:
    - {lastTransitionTime: '2026-12-29T04:59:21Z', message: Can admit new workloads, reason: Ready, status: 'True', type: Active}
    flavorsReservation:
    - name: h15-h100
      resources:
      - {name: cpu, total: '4'}
      - {name: memory, total: 32Gi}
      - {name: nvidia.com/gpu, total: '8'}
    pendingWorkloads: 0
- apiVersion: kueue.x-k8s.io/v1beta2
  kind: LocalQueue
  metadata: {creationTimestamp: '2026-12-29T04:59:20Z', name: default, namespace: h15-a, uid: f8f69071-5cb1-43ea-94bf-d576f34d9f3e}
  spec: {clusterQueue: h15-a, stopPolicy: None}
- apiVersion: kueue.x-k8s.io/v1beta2
  kind: WorkloadPriorityClass
  metadata: {creationTimestamp: '2026-12-29T04:59:20Z', name: h15-high, uid: ad5f5938-0b24-4d7e-b678-7689bc7c76e0}
  value: 1000
- apiVersion: kueue.x-k8s.io/v1beta2
  kind: WorkloadPriorityClass
  metadata: {creationTimestamp: '2026-12-29T04:59:20Z', name: h15-low, uid: 05b94e6f-6e41-42fa-94a8-6ff3a3a6515c}
  value: 10
- apiVersion: kueue.x-k8s.io/v1beta2
  kind: Workload
  metadata:
    creationTimestamp: '2026-12-29T04:59:25Z'
    labels: {}
    name: job-running-4d8c8
    namespace: h15-a
    ownerReferences:
    - {apiVersion: batch/v1, controller: true, kind: Job, name: running, uid: 8293520c-4358-4a44-9025-f02f4af6bdd5}
    uid: fb36ee6a-01f1-4845-bb66-7993c698decf
  spec:
    active: true
    podSets:
    - count: 1
      name: main
      template:
        metadata:
          labels: {batch.kubernetes.io/job-name: running}
        spec:
          containers:
          - name: main
            resources:
              limits: {nvidia.com/gpu: '8'}
              requests: {cpu: '4', memory: 32Gi}
      topologyRequest: {}
    priority: 0
    queueName: default
  status:
    admission:
      clusterQueue: h15-a
      podSetAssignments:
      - count: 1
        flavors: {cpu: h15-h100, memory: h15-h100, nvidia.com/gpu: h15-h100}
        name: main
        resourceUsage: {cpu: '4', memory: 32Gi, nvidia.com/gpu: '8'}
    conditions:
    - {lastTransitionTime: '2026-12-29T04:59:25Z', message: Quota reserved in ClusterQueue h15-a, reason: QuotaReserved, status: 'True', type: QuotaReserved}
    - {lastTransitionTime: '2026-12-29T04:59:25Z', message: The workload is admitted, reason: Admitted, status: 'True', type: Admitted}
    - {lastTransitionTime: '2026-12-29T04:59:36Z', message: All pods reached readiness and the workload is running, reason: Started, status: 'True',
      type: PodsReady}
- apiVersion: batch/v1
  kind: Job
  metadata:
    name: running
    namespace: h15-a
    uid: 8293520c-4358-4a44-9025-f02f4af6bdd5
    creationTimestamp: '2026-12-29T04:59:25Z'
    labels: {kueue.x-k8s.io/queue-name: default}
  spec:
    parallelism: 1
    completions: 1
    template:
      metadata:
        labels: {batch.kubernetes.io/job-name: running, job-name: running, kueue.x-k8s.io/cluster-queue-name: h15-a, kueue.x-k8s.io/local-queue-name: default,
          kueue.x-k8s.io/podset: main}
        annotations: {kueue.x-k8s.io/workload: job-running-4d8c8}
      spec:
        containers:
        - name: main
          resources:
            limits: {nvidia.com/gpu: '8'}
            requests: {cpu: '4', memory: 32Gi}
        nodeSelector: {example.com/pool: h15-h100}
    suspend: false
  status:
    conditions:
    - {type: Suspended, status: 'False', lastTransitionTime: '2026-12-29T04:59:26Z', reason: JobResumed, message: Job resumed}
    startTime: '2026-12-29T04:59:26Z'
    active: 1
    terminating: 0
    ready: 1
- apiVersion: v1
  kind: Pod
  metadata:
    name: running-2mxbw
    namespace: h15-a
    uid: db68de2c-cd85-49d8-abe2-6e2db34d42cb
    creationTimestamp: '2026-12-29T04:59:26Z'
    labels: {batch.kubernetes.io/job-name: running, job-name: running, kueue.x-k8s.io/cluster-queue-name: h15-a, kueue.x-k8s.io/local-queue-name: default,
      kueue.x-k8s.io/podset: main}
    annotations: {kueue.x-k8s.io/workload: job-running-4d8c8}
    ownerReferences:
    - {apiVersion: batch/v1, kind: Job, name: running, uid: 8293520c-4358-4a44-9025-f02f4af6bdd5, controller: true}
  spec:
    containers:
    - name: main
      resources:
        limits: {nvidia.com/gpu: '8'}
        requests: {cpu: '4', memory: 32Gi, nvidia.com/gpu: '8'}
    nodeSelector: {example.com/pool: h15-h100}
    nodeName: h15-h100-0
    tolerations:
    - {key: node.kubernetes.io/not-ready, operator: Exists, effect: NoExecute}
    - {key: node.kubernetes.io/unreachable, operator: Exists, effect: NoExecute}
    priority: 0
    preemptionPolicy: PreemptLowerPriority
  status:
    phase: Running
    conditions:
    - {type: PodScheduled, status: 'True', lastTransitionTime: '2026-12-29T04:59:26Z'}
    - {type: Ready, status: 'True'}
- apiVersion: v1
  kind: ResourceQuotaList
  items: []
- apiVersion: v1
  kind: LimitRangeList
  items: []
- apiVersion: scheduling.k8s.io/v1
  kind: PriorityClassList
  items: []
- apiVersion: policy/v1
  kind: PodDisruptionBudgetList
  items: []
- apiVersion: kueue.x-k8s.io/v1beta2
  kind: CohortList
  items: []
- apiVersion: kueue.x-k8s.io/v1beta2
  kind: AdmissionCheckList
  items: []
- apiVersion: kueue.x-k8s.io/v1beta2
  kind: TopologyList
  items: []
