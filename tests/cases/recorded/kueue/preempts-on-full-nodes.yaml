features: ['The nodes are full, and Kueue evicts a job of lower workload priority. No pod has a priority.']
kueue:
  state: [admitted]
  flavors: {cpu: h22-h100, memory: h22-h100, nvidia.com/gpu: h22-h100}
  preempted: [new]
  message: Quota reserved in ClusterQueue h22-a
job:
  apiVersion: batch/v1
  kind: Job
  metadata:
    name: probe
    namespace: h22-a
    labels: {kueue.x-k8s.io/queue-name: gpus, kueue.x-k8s.io/priority-class: h22-high}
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
    name: h22-h100-0
    uid: a99ce816-7356-40e3-a1c6-c7eaa563c388
    creationTimestamp: '2026-12-29T04:59:19Z'
    labels: {example.com/pool: h22-h100, example.com/rack: rack-0, kubernetes.io/hostname: h22-h100-0, nvidia.com/gpu.product: NVIDIA-H100-80GB-HBM3}
  spec: {}
  status:
    capacity: {cpu: '96', memory: 768Gi, nvidia.com/gpu: '8', pods: '110'}
    allocatable: {cpu: '96', memory: 768Gi, nvidia.com/gpu: '8', pods: '110'}
    conditions:
    - {type: Ready, status: 'True'}
- apiVersion: v1
  kind: Node
  metadata:
    name: h22-h100-1
    uid: a2969107-9024-4d59-8d00-402233eaaf28
    creationTimestamp: '2026-12-29T04:59:19Z'
    labels: {example.com/pool: h22-h100, example.com/rack: rack-0, kubernetes.io/hostname: h22-h100-1, nvidia.com/gpu.product: NVIDIA-H100-80GB-HBM3}
  spec: {}
  status:
    capacity: {cpu: '96', memory: 768Gi, nvidia.com/gpu: '8', pods: '110'}
    allocatable: {cpu: '96', memory: 768Gi, nvidia.com/gpu: '8', pods: '110'}
    conditions:
    - {type: Ready, status: 'True'}
- apiVersion: v1
  kind: Namespace
  metadata:
    name: h22-a
    uid: f3d6dded-dde1-410a-a09b-2d06ff6106f8
    creationTimestamp: '2026-12-29T04:59:19Z'
    labels: {kubernetes.io/metadata.name: h22-a, team: a}
  spec: {}
  status: {phase: Active}
- apiVersion: kueue.x-k8s.io/v1beta2
  kind: ResourceFlavor
  metadata: {creationTimestamp: '2026-12-29T04:59:19Z', name: h22-h100, uid: 8c3f8ff8-9862-47c5-b47d-66db80c049e8}
  spec:
    nodeLabels: {example.com/pool: h22-h100}
- apiVersion: kueue.x-k8s.io/v1beta2
  kind: ClusterQueue
  metadata: {creationTimestamp: '2026-12-29T04:59:19Z', name: h22-a, uid: de4ccf93-c9e6-42c8-8fe9-e972f306bd88}
  spec:
    flavorFungibility: {whenCanBorrow: MayStopSearch, whenCanPreempt: TryNextFlavor}
    namespaceSelector: {}
    preemption:
      borrowWithinCohort: {policy: Never}
      reclaimWithinCohort: Never
      withinClusterQueue: LowerPriority
    queueingStrategy: BestEffortFIFO
    resourceGroups:
    - coveredResources: [cpu, memory, nvidia.com/gpu]
      flavors:
      - name: h22-h100
        resources:
        - {name: cpu, nominalQuota: '180'}
        - {name: memory, nominalQuota: 1400Gi}
        - {name: nvidia.com/gpu, nominalQuota: '16'}
    stopPolicy: None
  status:
    conditions:
    - {lastTransitionTime: '2026-12-29T04:59:20Z', message: Can admit new workloads, reason: Ready, status: 'True', type: Active}
    flavorsReservation:
    - name: h22-h100
      resources:
      - {name: cpu, total: '8'}
      - {name: memory, total: 64Gi}
      - {name: nvidia.com/gpu, total: '16'}
    pendingWorkloads: 0
- apiVersion: kueue.x-k8s.io/v1beta2
  kind: LocalQueue
  metadata: {creationTimestamp: '2026-12-29T04:59:20Z', name: gpus, namespace: h22-a, uid: 28a29dbf-8816-4606-a175-edbf837d83c6}
  spec: {clusterQueue: h22-a, stopPolicy: None}
- apiVersion: kueue.x-k8s.io/v1beta2
  kind: WorkloadPriorityClass
  metadata: {creationTimestamp: '2026-12-29T04:59:21Z', name: h22-high, uid: 445d4f3e-e6c5-43dd-97a4-af261fcbfdcc}
  value: 1000
- apiVersion: kueue.x-k8s.io/v1beta2
  kind: WorkloadPriorityClass
  metadata: {creationTimestamp: '2026-12-29T04:59:21Z', name: h22-low, uid: 5c134008-e365-46bb-97e8-ba41b6ee6ef7}
  value: 10
- apiVersion: kueue.x-k8s.io/v1beta2
  kind: Workload
  metadata:
    creationTimestamp: '2026-12-29T04:59:29Z'
    labels: {}
    name: job-new-9dee3
    namespace: h22-a
    ownerReferences:
    - {apiVersion: batch/v1, controller: true, kind: Job, name: new, uid: 1664e802-72fa-4c96-b99f-12c502e1b318}
    uid: f87dbc69-c717-4007-b4bb-36d00f5ab4e6
  spec:
    active: true
    podSets:
    - count: 1
      name: main
      template:
        metadata:
          labels: {batch.kubernetes.io/job-name: new}
        spec:
          containers:
          - name: main
            resources:
              limits: {nvidia.com/gpu: '8'}
              requests: {cpu: '4', memory: 32Gi}
      topologyRequest: {}
    priority: 10
    priorityClassRef: {group: kueue.x-k8s.io, kind: WorkloadPriorityClass, name: h22-low}
    queueName: gpus
  status:
    admission:
      clusterQueue: h22-a
      podSetAssignments:
      - count: 1
        flavors: {cpu: h22-h100, memory: h22-h100, nvidia.com/gpu: h22-h100}
        name: main
        resourceUsage: {cpu: '4', memory: 32Gi, nvidia.com/gpu: '8'}
    conditions:
    - {lastTransitionTime: '2026-12-29T04:59:29Z', message: Quota reserved in ClusterQueue h22-a, reason: QuotaReserved, status: 'True', type: QuotaReserved}
    - {lastTransitionTime: '2026-12-29T04:59:29Z', message: The workload is admitted, reason: Admitted, status: 'True', type: Admitted}
    - {lastTransitionTime: '2026-12-29T04:59:37Z', message: All pods reached readiness and the workload is running, reason: Started, status: 'True',
      type: PodsReady}
- apiVersion: kueue.x-k8s.io/v1beta2
  kind: Workload
  metadata:
    creationTimestamp: '2026-12-29T04:59:25Z'
    labels: {}
    name: job-old-19a12
    namespace: h22-a
    ownerReferences:
    - {apiVersion: batch/v1, controller: true, kind: Job, name: old, uid: 97e4daca-8b30-4490-a390-d161b5b8b252}
    uid: 577c92f5-33a1-4174-a58e-69d2247d509b
  spec:
    active: true
    podSets:
    - count: 1
      name: main
      template:
        metadata:
          labels: {batch.kubernetes.io/job-name: old}
        spec:
          containers:
          - name: main
            resources:
              limits: {nvidia.com/gpu: '8'}
              requests: {cpu: '4', memory: 32Gi}
      topologyRequest: {}
    priority: 10
    priorityClassRef: {group: kueue.x-k8s.io, kind: WorkloadPriorityClass, name: h22-low}
    queueName: gpus
  status:
    admission:
      clusterQueue: h22-a
      podSetAssignments:
      - count: 1
        flavors: {cpu: h22-h100, memory: h22-h100, nvidia.com/gpu: h22-h100}
        name: main
        resourceUsage: {cpu: '4', memory: 32Gi, nvidia.com/gpu: '8'}
    conditions:
    - {lastTransitionTime: '2026-12-29T04:59:26Z', message: Quota reserved in ClusterQueue h22-a, reason: QuotaReserved, status: 'True', type: QuotaReserved}
    - {lastTransitionTime: '2026-12-29T04:59:26Z', message: The workload is admitted, reason: Admitted, status: 'True', type: Admitted}
    - {lastTransitionTime: '2026-12-29T04:59:37Z', message: All pods reached readiness and the workload is running, reason: Started, status: 'True',
      type: PodsReady}
- apiVersion: batch/v1
  kind: Job
  metadata:
    name: new
    namespace: h22-a
    uid: 1664e802-72fa-4c96-b99f-12c502e1b318
    creationTimestamp: '2026-12-29T04:59:29Z'
    labels: {kueue.x-k8s.io/priority-class: h22-low, kueue.x-k8s.io/queue-name: gpus}
  spec:
    parallelism: 1
    completions: 1
    template:
      metadata:
        labels: {batch.kubernetes.io/job-name: new, job-name: new, kueue.x-k8s.io/cluster-queue-name: h22-a, kueue.x-k8s.io/local-queue-name: gpus,
          kueue.x-k8s.io/podset: main}
        annotations: {kueue.x-k8s.io/workload: job-new-9dee3}
      spec:
        containers:
        - name: main
          resources:
            limits: {nvidia.com/gpu: '8'}
            requests: {cpu: '4', memory: 32Gi}
        nodeSelector: {example.com/pool: h22-h100}
    suspend: false
  status:
    conditions:
    - {type: Suspended, status: 'False', lastTransitionTime: '2026-12-29T04:59:30Z', reason: JobResumed, message: Job resumed}
    startTime: '2026-12-29T04:59:30Z'
    active: 1
    terminating: 0
    ready: 1
- apiVersion: batch/v1
  kind: Job
  metadata:
    name: old
    namespace: h22-a
    uid: 97e4daca-8b30-4490-a390-d161b5b8b252
    creationTimestamp: '2026-12-29T04:59:25Z'
    labels: {kueue.x-k8s.io/priority-class: h22-low, kueue.x-k8s.io/queue-name: gpus}
  spec:
    parallelism: 1
    completions: 1
    template:
      metadata:
        labels: {batch.kubernetes.io/job-name: old, job-name: old, kueue.x-k8s.io/cluster-queue-name: h22-a, kueue.x-k8s.io/local-queue-name: gpus,
          kueue.x-k8s.io/podset: main}
        annotations: {kueue.x-k8s.io/workload: job-old-19a12}
      spec:
        containers:
        - name: main
          resources:
            limits: {nvidia.com/gpu: '8'}
            requests: {cpu: '4', memory: 32Gi}
        nodeSelector: {example.com/pool: h22-h100}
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
    name: new-x4nbg
    namespace: h22-a
    uid: 82e8810b-07df-465f-b518-5c56649ab372
    creationTimestamp: '2026-12-29T04:59:30Z'
    labels: {batch.kubernetes.io/job-name: new, job-name: new, kueue.x-k8s.io/cluster-queue-name: h22-a, kueue.x-k8s.io/local-queue-name: gpus,
      kueue.x-k8s.io/podset: main}
    annotations: {kueue.x-k8s.io/workload: job-new-9dee3}
    ownerReferences:
    - {apiVersion: batch/v1, kind: Job, name: new, uid: 1664e802-72fa-4c96-b99f-12c502e1b318, controller: true}
  spec:
    containers:
    - name: main
      resources:
        limits: {nvidia.com/gpu: '8'}
        requests: {cpu: '4', memory: 32Gi, nvidia.com/gpu: '8'}
    nodeSelector: {example.com/pool: h22-h100}
    nodeName: h22-h100-1
    tolerations:
    - {key: node.kubernetes.io/not-ready, operator: Exists, effect: NoExecute}
    - {key: node.kubernetes.io/unreachable, operator: Exists, effect: NoExecute}
    priority: 0
    preemptionPolicy: PreemptLowerPriority
  status:
    phase: Running
    conditions:
    - {type: PodScheduled, status: 'True', lastTransitionTime: '2026-12-29T04:59:30Z'}
    - {type: Ready, status: 'True'}
- apiVersion: v1
  kind: Pod
  metadata:
    name: old-zh5ld
    namespace: h22-a
    uid: 0f976743-f59d-41af-ab91-cdb4e4049208
    creationTimestamp: '2026-12-29T04:59:26Z'
    labels: {batch.kubernetes.io/job-name: old, job-name: old, kueue.x-k8s.io/cluster-queue-name: h22-a, kueue.x-k8s.io/local-queue-name: gpus,
      kueue.x-k8s.io/podset: main}
    annotations: {kueue.x-k8s.io/workload: job-old-19a12}
    ownerReferences:
    - {apiVersion: batch/v1, kind: Job, name: old, uid: 97e4daca-8b30-4490-a390-d161b5b8b252, controller: true}
  spec:
    containers:
    - name: main
      resources:
        limits: {nvidia.com/gpu: '8'}
        requests: {cpu: '4', memory: 32Gi, nvidia.com/gpu: '8'}
    nodeSelector: {example.com/pool: h22-h100}
    nodeName: h22-h100-0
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
