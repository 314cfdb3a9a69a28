features: ['8 GPUs of quota are free, but an older 16-GPU job heads a StrictFIFO queue.']
kueue:
  state: [waits]
  flavors: {}
  preempted: []
  message: ''
job:
  apiVersion: batch/v1
  kind: Job
  metadata:
    name: probe
    namespace: h07-a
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
            limits: {nvidia.com/gpu: '1'}
cluster:
- apiVersion: v1
  kind: Node
  metadata:
    name: h07-h100-0
    uid: 45f9ecd3-989c-44bb-8ee9-c680edc72387
    creationTimestamp: '2026-12-29T04:59:19Z'
    labels: {example.com/pool: h07-h100, example.com/rack: rack-0, kubernetes.io/hostname: h07-h100-0, nvidia.com/gpu.product: NVIDIA-H100-80GB-HBM3}
  spec: {}
  status:
    capacity: {cpu: '96', memory: 768Gi, nvidia.com/gpu: '8', pods: '110'}
    allocatable: {cpu: '96', memory: 768Gi, nvidia.com/gpu: '8', pods: '110'}
    conditions:
    - {type: Ready, status: 'True'}
- apiVersion: v1
  kind: Node
  metadata:
    name: h07-h100-1
    uid: a6b39715-c6ba-41a3-8783-144b4d2649aa
    creationTimestamp: '2026-12-29T04:59:19Z'
    labels: {example.com/pool: h07-h100, example.com/rack: rack-0, kubernetes.io/hostname: h07-h100-1, nvidia.com/gpu.product: NVIDIA-H100-80GB-HBM3}
  spec: {}
  status:
    capacity: {cpu: '96', memory: 768Gi, nvidia.com/gpu: '8', pods: '110'}
    allocatable: {cpu: '96', memory: 768Gi, nvidia.com/gpu: '8', pods: '110'}
    conditions:
    - {type: Ready, status: 'True'}
- apiVersion: v1
  kind: Namespace
  metadata:
    name: h07-a
    uid: 2b90f963-b11a-413f-ad7c-ff98482dfa5c
    creationTimestamp: '2026-12-29T04:59:19Z'
    labels: {kubernetes.io/metadata.name: h07-a, team: a}
  spec: {}
  status: {phase: Active}
- apiVersion: kueue.x-k8s.io/v1beta2
  kind: ResourceFlavor
  metadata: {creationTimestamp: '2026-12-29T04:59:19Z', name: h07-h100, uid: a35279c5-ec3b-473b-b2b6-dda9ef1d25c2}
  spec:
    nodeLabels: {example.com/pool: h07-h100}
- apiVersion: kueue.x-k8s.io/v1beta2
  kind: ClusterQueue
  metadata: {creationTimestamp: '2026-12-29T04:59:19Z', name: h07-a, uid: f787a388-0439-491d-ba34-e6b60da17d5b}
  spec:
    flavorFungibility: {whenCanBorrow: MayStopSearch, whenCanPreempt: TryNextFlavor}
    namespaceSelector: {}
    preemption:
      borrowWithinCohort: {policy: Never}
      reclaimWithinCohort: Never
      withinClusterQueue: Never
    queueingStrategy: StrictFIFO
    resourceGroups:
    - coveredResources: [cpu, memory, nvidia.com/gpu]
      flavors:
      - name: h07-h100
        resources:
        - {name: cpu, nominalQuota: '180'}
        - {name: memory, nominalQuota: 1400Gi}
        - {name: nvidia.com/gpu, nominalQuota: '16'}
    stopPolicy: None
  status:
    conditions:
    - {lastTransitionTime: '2026-12-29T04:59:20Z', message: Can admit new workloads, reason: Ready, status: 'True', type: Active}
    flavorsReservation:
    - name: h07-h100
      resources:
      - {name: cpu, total: '4'}
      - {name: memory, total: 32Gi}
      - {name: nvidia.com/gpu, total: '8'}
    pendingWorkloads: 1
- apiVersion: kueue.x-k8s.io/v1beta2
  kind: LocalQueue
  metadata: {creationTimestamp: '2026-12-29T04:59:19Z', name: gpus, namespace: h07-a, uid: e23af3b2-be88-4a29-be3b-d9b5a507516f}
  spec: {clusterQueue: h07-a, stopPolicy: None}
- apiVersion: kueue.x-k8s.io/v1beta2
  kind: WorkloadPriorityClass
  metadata: {creationTimestamp: '2026-12-29T04:59:20Z', name: h07-high, uid: 48da41d9-f4e3-48ce-bc63-70cbac3ad140}
  value: 1000
- apiVersion: kueue.x-k8s.io/v1beta2
  kind: WorkloadPriorityClass
  metadata: {creationTimestamp: '2026-12-29T04:59:20Z', name: h07-low, uid: ef55462b-d69a-4027-820f-273280bb14be}
  value: 10
- apiVersion: kueue.x-k8s.io/v1beta2
  kind: Workload
  metadata:
    creationTimestamp: '2026-12-29T04:59:29Z'
    labels: {}
    name: job-big-e5ca5
    namespace: h07-a
    ownerReferences:
    - {apiVersion: batch/v1, controller: true, kind: Job, name: big, uid: f4a47518-9fef-4b1a-8456-b737955aa8e5}
    uid: aac7df60-83d9-41c2-b26f-02325eb8cd16
  spec:
    active: true
    podSets:
    - count: 2
      name: main
      template:
        metadata:
          labels: {batch.kubernetes.io/job-name: big}
        spec:
          containers:
          - name: main
            resources:
              limits: {nvidia.com/gpu: '8'}
              requests: {cpu: '4', memory: 32Gi}
      topologyRequest: {}
    priority: 0
    queueName: gpus
  status:
    conditions:
    - {lastTransitionTime: '2026-12-29T04:59:29Z', message: Not all pods are ready or succeeded, reason: WaitForStart, status: 'False', type: PodsReady}
    - {lastTransitionTime: '2026-12-29T04:59:29Z', message: 'couldn''t assign flavors to pod set main: insufficient unused quota for nvidia.com/gpu
        in flavor h07-h100, 8 more needed', reason: Pending, status: 'False', type: QuotaReserved}
    resourceRequests:
    - name: main
      resources: {cpu: '8', memory: 64Gi, nvidia.com/gpu: '16'}
- apiVersion: kueue.x-k8s.io/v1beta2
  kind: Workload
  metadata:
    creationTimestamp: '2026-12-29T04:59:25Z'
    labels: {}
    name: job-running-a8be3
    namespace: h07-a
    ownerReferences:
    - {apiVersion: batch/v1, controller: true, kind: Job, name: running, uid: 67f62ba6-6955-46e2-8ecc-2a2bed449512}
    uid: 51387c45-b001-4c1c-a3d4-61fbf3a3673f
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
    queueName: gpus
  status:
    admission:
      clusterQueue: h07-a
      podSetAssignments:
      - count: 1
        flavors: {cpu: h07-h100, memory: h07-h100, nvidia.com/gpu: h07-h100}
        name: main
        resourceUsage: {cpu: '4', memory: 32Gi, nvidia.com/gpu: '8'}
    conditions:
    - {lastTransitionTime: '2026-12-29T04:59:25Z', message: Quota reserved in ClusterQueue h07-a, reason: QuotaReserved, status: 'True', type: QuotaReserved}
    - {lastTransitionTime: '2026-12-29T04:59:25Z', message: The workload is admitted, reason: Admitted, status: 'True', type: Admitted}
    - {lastTransitionTime: '2026-12-29T04:59:36Z', message: All pods reached readiness and the workload is running, reason: Started, status: 'True',
      type: PodsReady}
- apiVersion: batch/v1
  kind: Job
  metadata:
    name: big
    namespace: h07-a
    uid: f4a47518-9fef-4b1a-8456-b737955aa8e5
    creationTimestamp: '2026-12-29T04:59:29Z'
    labels: {kueue.x-k8s.io/queue-name: gpus}
  spec:
    parallelism: 2
    completions: 2
    template:
      metadata:
        labels: {batch.kubernetes.io/job-name: big, job-name: big}
      spec:
        containers:
        - name: main
          resources:
            limits: {nvidia.com/gpu: '8'}
            requests: {cpu: '4', memory: 32Gi}
    suspend: true
  status:
    conditions:
    - {type: Suspended, status: 'True', lastTransitionTime: '2026-12-29T04:59:29Z', reason: JobSuspended, message: Job suspended}
    terminating: 0
    ready: 0
- apiVersion: batch/v1
  kind: Job
  metadata:
    name: running
    namespace: h07-a
    uid: 67f62ba6-6955-46e2-8ecc-2a2bed449512
    creationTimestamp: '2026-12-29T04:59:25Z'
    labels: {kueue.x-k8s.io/queue-name: gpus}
  spec:
    parallelism: 1
    completions: 1
    template:
      metadata:
        labels: {batch.kubernetes.io/job-name: running, job-name: running, kueue.x-k8s.io/cluster-queue-name: h07-a, kueue.x-k8s.io/local-queue-name: gpus,
          kueue.x-k8s.io/podset: main}
        annotations: {kueue.x-k8s.io/workload: job-running-a8be3}
      spec:
        containers:
        - name: main
          resources:
            limits: {nvidia.com/gpu: '8'}
            requests: {cpu: '4', memory: 32Gi}
        nodeSelector: {example.com/pool: h07-h100}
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
    name: running-tjdh8
    namespace: h07-a
    uid: 79c93d46-bf96-4459-8f20-3b162d1c7325
    creationTimestamp: '2026-12-29T04:59:26Z'
    labels: {batch.kubernetes.io/job-name: running, job-name: running, kueue.x-k8s.io/cluster-queue-name: h07-a, kueue.x-k8s.io/local-queue-name: gpus,
      kueue.x-k8s.io/podset: main}
    annotations: {kueue.x-k8s.io/workload: job-running-a8be3}
    ownerReferences:
    - {apiVersion: batch/v1, kind: Job, name: running, uid: 67f62ba6-6955-46e2-8ecc-2a2bed449512, controller: true}
  spec:
    containers:
    - name: main
      resources:
        limits: {nvidia.com/gpu: '8'}
        requests: {cpu: '4', memory: 32Gi, nvidia.com/gpu: '8'}
    nodeSelector: {example.com/pool: h07-h100}
    nodeName: h07-h100-0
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
