features: ['It would borrow 4 idle GPUs, but the lender''s StrictFIFO head holds them back.']
kueue:
  state: [waits, unknown]
  flavors: {}
  preempted: []
  message: Workload no longer fits after processing another workload
job:
  apiVersion: batch/v1
  kind: Job
  metadata:
    name: probe
    namespace: h18-a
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
    name: h18-h100-0
    uid: bed08937-12ab-496c-b160-f621ed5da818
    creationTimestamp: '2026-12-29T04:59:19Z'
    labels: {example.com/pool: h18-h100, example.com/rack: rack-0, kubernetes.io/hostname: h18-h100-0, nvidia.com/gpu.product: NVIDIA-H100-80GB-HBM3}
  spec: {}
  status:
    capacity: {cpu: '96', memory: 768Gi, nvidia.com/gpu: '8', pods: '110'}
    allocatable: {cpu: '96', memory: 768Gi, nvidia.com/gpu: '8', pods: '110'}
    conditions:
    - {type: Ready, status: 'True'}
- apiVersion: v1
  kind: Node
  metadata:
    name: h18-h100-1
    uid: 40c26d6c-543b-467e-92eb-f35c88fa92a7
    creationTimestamp: '2026-12-29T04:59:19Z'
    labels: {example.com/pool: h18-h100, example.com/rack: rack-0, kubernetes.io/hostname: h18-h100-1, nvidia.com/gpu.product: NVIDIA-H100-80GB-HBM3}
  spec: {}
  status:
    capacity: {cpu: '96', memory: 768Gi, nvidia.com/gpu: '8', pods: '110'}
    allocatable: {cpu: '96', memory: 768Gi, nvidia.com/gpu: '8', pods: '110'}
    conditions:
    - {type: Ready, status: 'True'}
- apiVersion: v1
  kind: Namespace
  metadata:
    name: h18-a
    uid: c3aa1b13-f704-4260-af32-152b6260c333
    creationTimestamp: '2026-12-29T04:59:19Z'
    labels: {kubernetes.io/metadata.name: h18-a, team: a}
  spec: {}
  status: {phase: Active}
- apiVersion: v1
  kind: Namespace
  metadata:
    name: h18-b
    uid: 1a61aa6e-5075-455b-805d-b1ffb4521e01
    creationTimestamp: '2026-12-29T04:59:19Z'
    labels: {kubernetes.io/metadata.name: h18-b, team: b}
  spec: {}
  status: {phase: Active}
- apiVersion: kueue.x-k8s.io/v1beta2
  kind: ResourceFlavor
  metadata: {creationTimestamp: '2026-12-29T04:59:19Z', name: h18-h100, uid: 3198f75e-17dd-42de-9d63-c2b2906f0874}
  spec:
    nodeLabels: {example.com/pool: h18-h100}
- apiVersion: kueue.x-k8s.io/v1beta2
  kind: ClusterQueue
  metadata: {creationTimestamp: '2026-12-29T04:59:19Z', name: h18-a, uid: 3b4089df-79ab-404f-9b1b-b426d47baac4}
  spec:
    cohortName: h18-org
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
      - name: h18-h100
        resources:
        - {name: cpu, nominalQuota: '180'}
        - {name: memory, nominalQuota: 1400Gi}
        - {name: nvidia.com/gpu, nominalQuota: '0'}
    stopPolicy: None
  status:
    conditions:
    - {lastTransitionTime: '2026-12-29T04:59:21Z', message: Can admit new workloads, reason: Ready, status: 'True', type: Active}
    flavorsReservation:
    - name: h18-h100
      resources:
      - {name: cpu, total: '0'}
      - {name: memory, total: '0'}
      - {name: nvidia.com/gpu, total: '0'}
    pendingWorkloads: 0
- apiVersion: kueue.x-k8s.io/v1beta2
  kind: ClusterQueue
  metadata: {creationTimestamp: '2026-12-29T04:59:19Z', name: h18-b, uid: 44531b9f-be01-46bc-9981-684777a7e2b0}
  spec:
    cohortName: h18-org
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
      - name: h18-h100
        resources:
        - {name: cpu, nominalQuota: '180'}
        - {name: memory, nominalQuota: 1400Gi}
        - {name: nvidia.com/gpu, nominalQuota: '16'}
    stopPolicy: None
  status:
    conditions:
    - {lastTransitionTime: '2026-12-29T04:59:21Z', message: Can admit new workloads, reason: Ready, status: 'True', type: Active}
    flavorsReservation:
    - name: h18-h100
      resources:
      - {name: cpu, total: '4'}
      - {name: memory, total: 32Gi}
      - {name: nvidia.com/gpu, total: '8'}
    pendingWorkloads: 1
- apiVersion: kueue.x-k8s.io/v1beta2
  kind: LocalQueue
  metadata: {creationTimestamp: '2026-12-29T04:59:20Z', name: gpus, namespace: h18-a, uid: f6280a14-e022-4e42-a762-fadd67b62ec2}
  spec: {clusterQueue: h18-a, stopPolicy: None}
- apiVersion: kueue.x-k8s.io/v1beta2
  kind: LocalQueue
  metadata: {creationTimestamp: '2026-12-29T04:59:20Z', name: gpus, namespace: h18-b, uid: 202e22dc-ea58-4515-a784-425f644dca60}
  spec: {clusterQueue: h18-b, stopPolicy: None}
- apiVersion: kueue.x-k8s.io/v1beta2
  kind: WorkloadPriorityClass
  metadata: {creationTimestamp: '2026-12-29T04:59:21Z', name: h18-high, uid: c10899e9-f933-4881-9b0e-68546e1ca026}
  value: 1000
- apiVersion: kueue.x-k8s.io/v1beta2
  kind: WorkloadPriorityClass
  metadata: {creationTimestamp: '2026-12-29T04:59:21Z', name: h18-low, uid: e8b871ed-d11d-44d4-ab74-efbf295f10bf}
  value: 10
- apiVersion: kueue.x-k8s.io/v1beta2
  kind: Workload
  metadata:
    creationTimestamp: '2026-12-29T04:59:29Z'
    labels: {}
    name: job-big-3d9fe
    namespace: h18-b
    ownerReferences:
    - {apiVersion: batch/v1, controller: true, kind: Job, name: big, uid: 4de3587b-e33c-4cb5-ab39-520aae73aa33}
    uid: 4a0fb003-c50b-4f38-853e-4f20d0fcee8c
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
    - {lastTransitionTime: '2026-12-29T04:59:30Z', message: Not all pods are ready or succeeded, reason: WaitForStart, status: 'False', type: PodsReady}
    - {lastTransitionTime: '2026-12-29T04:59:30Z', message: 'couldn''t assign flavors to pod set main: insufficient unused quota for nvidia.com/gpu
        in flavor h18-h100, 8 more needed', reason: Pending, status: 'False', type: QuotaReserved}
    resourceRequests:
    - name: main
      resources: {cpu: '8', memory: 64Gi, nvidia.com/gpu: '16'}
- apiVersion: kueue.x-k8s.io/v1beta2
  kind: Workload
  metadata:
    creationTimestamp: '2026-12-29T04:59:25Z'
    labels: {}
    name: job-running-b61b1
    namespace: h18-b
    ownerReferences:
    - {apiVersion: batch/v1, controller: true, kind: Job, name: running, uid: 326f17a2-0ac0-497d-a3cc-d011d15f4f09}
    uid: 743efa67-f835-4c6e-b73f-22ff843bc175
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
      clusterQueue: h18-b
      podSetAssignments:
      - count: 1
        flavors: {cpu: h18-h100, memory: h18-h100, nvidia.com/gpu: h18-h100}
        name: main
        resourceUsage: {cpu: '4', memory: 32Gi, nvidia.com/gpu: '8'}
    conditions:
    - {lastTransitionTime: '2026-12-29T04:59:25Z', message: Quota reserved in ClusterQueue h18-b, reason: QuotaReserved, status: 'True', type: QuotaReserved}
    - {lastTransitionTime: '2026-12-29T04:59:25Z', message: The workload is admitted, reason: Admitted, status: 'True', type: Admitted}
    - {lastTransitionTime: '2026-12-29T04:59:37Z', message: All pods reached readiness and the workload is running, reason: Started, status: 'True',
      type: PodsReady}
- apiVersion: batch/v1
  kind: Job
  metadata:
    name: big
    namespace: h18-b
    uid: 4de3587b-e33c-4cb5-ab39-520aae73aa33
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
    namespace: h18-b
    uid: 326f17a2-0ac0-497d-a3cc-d011d15f4f09
    creationTimestamp: '2026-12-29T04:59:25Z'
    labels: {kueue.x-k8s.io/queue-name: gpus}
  spec:
    parallelism: 1
    completions: 1
    template:
      metadata:
        labels: {batch.kubernetes.io/job-name: running, job-name: running, kueue.x-k8s.io/cluster-queue-name: h18-b, kueue.x-k8s.io/local-queue-name: gpus,
          kueue.x-k8s.io/podset: main}
        annotations: {kueue.x-k8s.io/workload: job-running-b61b1}
      spec:
        containers:
        - name: main
          resources:
            limits: {nvidia.com/gpu: '8'}
            requests: {cpu: '4', memory: 32Gi}
        nodeSelector: {example.com/pool: h18-h100}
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
    name: running-zr5zn
    namespace: h18-b
    uid: 68925e2f-18dc-4e47-9f00-a404c33458da
    creationTimestamp: '2026-12-29T04:59:26Z'
    labels: {batch.kubernetes.io/job-name: running, job-name: running, kueue.x-k8s.io/cluster-queue-name: h18-b, kueue.x-k8s.io/local-queue-name: gpus,
      kueue.x-k8s.io/podset: main}
    annotations: {kueue.x-k8s.io/workload: job-running-b61b1}
    ownerReferences:
    - {apiVersion: batch/v1, kind: Job, name: running, uid: 326f17a2-0ac0-497d-a3cc-d011d15f4f09, controller: true}
  spec:
    containers:
    - name: main
      resources:
        limits: {nvidia.com/gpu: '8'}
        requests: {cpu: '4', memory: 32Gi, nvidia.com/gpu: '8'}
    nodeSelector: {example.com/pool: h18-h100}
    nodeName: h18-h100-0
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
