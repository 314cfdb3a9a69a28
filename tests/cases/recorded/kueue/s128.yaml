features: [never, cohort, cohort-quota, borrowing-limit, lending-limit, strict-fifo, uncovered-resource]
kueue:
  state: [never]
  flavors: {}
  preempted: []
  message: 'couldn''t assign flavors to pod set main: resource ephemeral-storage unavailable in ClusterQueue'
job:
  apiVersion: batch/v1
  kind: Job
  metadata:
    name: probe
    namespace: s128-a
    labels: {kueue.x-k8s.io/queue-name: gpus, kueue.x-k8s.io/priority-class: s128-high}
  spec:
    parallelism: 2
    completions: 2
    suspend: true
    template:
      spec:
        containers:
        - name: main
          resources:
            requests: {cpu: 3000m, memory: 32Gi, ephemeral-storage: 10Gi}
            limits: {nvidia.com/gpu: '2'}
cluster:
- apiVersion: v1
  kind: Node
  metadata:
    name: s128-l4-0
    uid: ca61fd5e-0de5-4243-a517-f23c385ab823
    creationTimestamp: '2026-12-29T05:04:02Z'
    labels: {example.com/capacity: on-demand, kubernetes.io/hostname: s128-l4-0, nvidia.com/gpu.product: NVIDIA-L4}
  spec: {}
  status:
    capacity: {cpu: '96', memory: 768Gi, nvidia.com/gpu: '8', pods: '110'}
    allocatable: {cpu: '96', memory: 768Gi, nvidia.com/gpu: '8', pods: '110'}
    conditions:
    - {type: Ready, status: 'True'}
- apiVersion: v1
  kind: Node
  metadata:
    name: s128-l4-1
    uid: 8afef7da-06bb-4e7f-87ba-669e7343ec02
    creationTimestamp: '2026-12-29T05:04:02Z'
    labels: {example.com/capacity: on-demand, kubernetes.io/hostname: s128-l4-1, nvidia.com/gpu.product: NVIDIA-L4}
  spec: {}
  status:
    capacity: {cpu: '96', memory: 768Gi, nvidia.com/gpu: '8', pods: '110'}
    allocatable: {cpu: '96', memory: 768Gi, nvidia.com/gpu: '8', pods: '110'}
    conditions:
    - {type: Ready, status: 'True'}
- apiVersion: v1
  kind: Node
  metadata:
    name: s128-l4-2
    uid: b8b76f1d-2de3-4755-9a0e-08849a44aded
    creationTimestamp: '2026-12-29T05:04:02Z'
    labels: {example.com/capacity: on-demand, kubernetes.io/hostname: s128-l4-2, nvidia.com/gpu.product: NVIDIA-L4}
  spec: {}
  status:
    capacity: {cpu: '96', memory: 768Gi, nvidia.com/gpu: '8', pods: '110'}
    allocatable: {cpu: '96', memory: 768Gi, nvidia.com/gpu: '8', pods: '110'}
    conditions:
    - {type: Ready, status: 'True'}
- apiVersion: v1
  kind: Node
  metadata:
    name: s128-spot-0
    uid: 382ef25c-5513-4b54-965a-0efa465a6d16
    creationTimestamp: '2026-12-29T05:04:02Z'
    labels: {example.com/capacity: spot, kubernetes.io/hostname: s128-spot-0, nvidia.com/gpu.product: NVIDIA-H100-80GB-HBM3}
  spec: {}
  status:
    capacity: {cpu: '96', memory: 768Gi, nvidia.com/gpu: '8', pods: '110'}
    allocatable: {cpu: '96', memory: 768Gi, nvidia.com/gpu: '8', pods: '110'}
    conditions:
    - {type: Ready, status: 'True'}
- apiVersion: v1
  kind: Node
  metadata:
    name: s128-spot-1
    uid: d2443c16-e7b8-4060-89f0-e143f17ee84f
    creationTimestamp: '2026-12-29T05:04:02Z'
    labels: {example.com/capacity: spot, kubernetes.io/hostname: s128-spot-1, nvidia.com/gpu.product: NVIDIA-H100-80GB-HBM3}
  spec: {}
  status:
    capacity: {cpu: '96', memory: 768Gi, nvidia.com/gpu: '8', pods: '110'}
    allocatable: {cpu: '96', memory: 768Gi, nvidia.com/gpu: '8', pods: '110'}
    conditions:
    - {type: Ready, status: 'True'}
- apiVersion: v1
  kind: Namespace
  metadata:
    name: s128-a
    uid: 65950c20-9f49-4b72-bd5f-f89beadb7673
    creationTimestamp: '2026-12-29T05:04:03Z'
    labels: {kubernetes.io/metadata.name: s128-a, team: a}
  spec: {}
  status: {phase: Active}
- apiVersion: v1
  kind: Namespace
  metadata:
    name: s128-b
    uid: 29a244fe-ce43-43f4-a51f-232884f36628
    creationTimestamp: '2026-12-29T05:04:03Z'
    labels: {kubernetes.io/metadata.name: s128-b, team: b}
  spec: {}
  status: {phase: Active}
- apiVersion: v1
  kind: Namespace
  metadata:
    name: s128-c
    uid: d7339f05-72a0-4af6-8315-f78b9ee6c360
    creationTimestamp: '2026-12-29T05:04:03Z'
    labels: {kubernetes.io/metadata.name: s128-c, team: c}
  spec: {}
  status: {phase: Active}
- apiVersion: v1
  kind: Namespace
  metadata:
    name: s128-d
    uid: 526a4792-b30a-4a11-98c0-5b1f43bc19ad
    creationTimestamp: '2026-12-29T05:04:04Z'
    labels: {kubernetes.io/metadata.name: s128-d, team: d}
  spec: {}
  status: {phase: Active}
- apiVersion: kueue.x-k8s.io/v1beta2
  kind: ResourceFlavor
  metadata: {creationTimestamp: '2026-12-29T05:04:05Z', name: s128-l4, uid: 9ed3b14a-ead7-484c-967b-5bf564620cef}
  spec:
    nodeLabels: {example.com/capacity: on-demand, nvidia.com/gpu.product: NVIDIA-L4}
- apiVersion: kueue.x-k8s.io/v1beta2
  kind: ResourceFlavor
  metadata: {creationTimestamp: '2026-12-29T05:04:05Z', name: s128-spot, uid: b7766719-28b1-48fb-b85d-fa1134669a78}
  spec:
    nodeLabels: {example.com/capacity: spot, nvidia.com/gpu.product: NVIDIA-H100-80GB-HBM3}
- apiVersion: kueue.x-k8s.io/v1beta2
  kind: Cohort
  metadata: {creationTimestamp: '2026-12-29T05:04:05Z', name: s128-org, uid: ad8c0dc2-4801-4570-8480-875c855ff8d9}
  spec:
    resourceGroups:
    - coveredResources: [cpu, memory, nvidia.com/gpu]
      flavors:
      - name: s128-spot
        resources:
        - {name: cpu, nominalQuota: '0'}
        - {name: memory, nominalQuota: 0Gi}
        - {name: nvidia.com/gpu, nominalQuota: '0'}
      - name: s128-l4
        resources:
        - {name: cpu, nominalQuota: '12'}
        - {name: memory, nominalQuota: 256Gi}
        - {name: nvidia.com/gpu, nominalQuota: '4'}
  status: {}
- apiVersion: kueue.x-k8s.io/v1beta2
  kind: ClusterQueue
  metadata: {creationTimestamp: '2026-12-29T05:04:12Z', name: s128-a, uid: aa7765bf-1471-4e63-94a9-d5dc0d6f6b66}
  spec:
    cohortName: s128-org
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
      - name: s128-spot
        resources:
        - {lendingLimit: '0', name: cpu, nominalQuota: '64'}
        - {lendingLimit: '0', name: memory, nominalQuota: 512Gi}
        - {lendingLimit: '0', name: nvidia.com/gpu, nominalQuota: '8'}
      - name: s128-l4
        resources:
        - {name: cpu, nominalQuota: '0'}
        - {name: memory, nominalQuota: '0'}
        - {borrowingLimit: '8', name: nvidia.com/gpu, nominalQuota: '0'}
    stopPolicy: None
  status:
    conditions:
    - {lastTransitionTime: '2026-12-29T05:04:14Z', message: Can admit new workloads, reason: Ready, status: 'True', type: Active}
    flavorsReservation:
    - name: s128-spot
      resources:
      - {name: cpu, total: '24'}
      - {name: memory, total: 136Gi}
      - {name: nvidia.com/gpu, total: '5'}
    - name: s128-l4
      resources:
      - {name: cpu, total: '0'}
      - {name: memory, total: '0'}
      - {name: nvidia.com/gpu, total: '0'}
    pendingWorkloads: 0
- apiVersion: kueue.x-k8s.io/v1beta2
  kind: ClusterQueue
  metadata: {creationTimestamp: '2026-12-29T05:04:12Z', name: s128-b, uid: cecb7be4-2619-4d3a-8dae-ee1335b2bf7f}
  spec:
    cohortName: s128-org
    flavorFungibility: {whenCanBorrow: MayStopSearch, whenCanPreempt: TryNextFlavor}
    namespaceSelector: {}
    preemption:
      borrowWithinCohort: {policy: Never}
      reclaimWithinCohort: LowerPriority
      withinClusterQueue: Never
    queueingStrategy: BestEffortFIFO
    resourceGroups:
    - coveredResources: [cpu, memory, nvidia.com/gpu]
      flavors:
      - name: s128-spot
        resources:
        - {name: cpu, nominalQuota: '24'}
        - {name: memory, nominalQuota: 512Gi}
        - {name: nvidia.com/gpu, nominalQuota: '8'}
      - name: s128-l4
        resources:
        - {name: cpu, nominalQuota: '32'}
        - {name: memory, nominalQuota: 256Gi}
        - {name: nvidia.com/gpu, nominalQuota: '4'}
    stopPolicy: None
  status:
    conditions:
    - {lastTransitionTime: '2026-12-29T05:04:14Z', message: Can admit new workloads, reason: Ready, status: 'True', type: Active}
    flavorsReservation:
    - name: s128-spot
      resources:
      - {name: cpu, total: '0'}
      - {name: memory, total: '0'}
      - {name: nvidia.com/gpu, total: '0'}
    - name: s128-l4
      resources:
      - {name: cpu, total: '0'}
      - {name: memory, total: '0'}
      - {name: nvidia.com/gpu, total: '0'}
    pendingWorkloads: 0
- apiVersion: kueue.x-k8s.io/v1beta2
  kind: ClusterQueue
  metadata: {creationTimestamp: '2026-12-29T05:04:12Z', name: s128-c, uid: b4e07aad-acea-4af5-84a4-578f98cf83a5}
  spec:
    cohortName: s128-org
    flavorFungibility: {whenCanBorrow: TryNextFlavor, whenCanPreempt: MayStopSearch}
    namespaceSelector: {}
    preemption:
      borrowWithinCohort: {policy: Never}
      reclaimWithinCohort: Never
      withinClusterQueue: LowerPriority
    queueingStrategy: BestEffortFIFO
    resourceGroups:
    - coveredResources: [cpu, memory, nvidia.com/gpu]
      flavors:
      - name: s128-spot
        resources:
        - {name: cpu, nominalQuota: '0'}
        - {name: memory, nominalQuota: '0'}
        - {name: nvidia.com/gpu, nominalQuota: '0'}
      - name: s128-l4
        resources:
        - {name: cpu, nominalQuota: '0'}
        - {name: memory, nominalQuota: '0'}
        - {lendingLimit: '0', name: nvidia.com/gpu, nominalQuota: '0'}
    stopPolicy: None
  status:
    conditions:
    - {lastTransitionTime: '2026-12-29T05:04:14Z', message: Can admit new workloads, reason: Ready, status: 'True', type: Active}
    flavorsReservation:
    - name: s128-spot
      resources:
      - {name: cpu, total: '0'}
      - {name: memory, total: '0'}
      - {name: nvidia.com/gpu, total: '0'}
    - name: s128-l4
      resources:
      - {name: cpu, total: '0'}
      - {name: memory, total: '0'}
      - {name: nvidia.com/gpu, total: '0'}
    pendingWorkloads: 0
- apiVersion: kueue.x-k8s.io/v1beta2
  kind: ClusterQueue
  metadata: {creationTimestamp: '2026-12-29T05:04:12Z', name: s128-d, uid: 7b4e0d60-e679-4789-8ade-d917a2cefcc8}
  spec:
    cohortName: s128-org
    flavorFungibility: {whenCanBorrow: MayStopSearch, whenCanPreempt: TryNextFlavor}
    namespaceSelector:
      matchLabels: {team: d}
    preemption:
      borrowWithinCohort: {policy: Never}
      reclaimWithinCohort: LowerPriority
      withinClusterQueue: Never
    queueingStrategy: BestEffortFIFO
    resourceGroups:
    - coveredResources: [cpu, memory, nvidia.com/gpu]
      flavors:
      - name: s128-spot
        resources:
        - {name: cpu, nominalQuota: '12'}
        - {name: memory, nominalQuota: 256Gi}
        - {lendingLimit: '3', name: nvidia.com/gpu, nominalQuota: '4'}
      - name: s128-l4
        resources:
        - {name: cpu, nominalQuota: '24'}
        - {name: memory, nominalQuota: 512Gi}
        - {name: nvidia.com/gpu, nominalQuota: '8'}
    stopPolicy: None
  status:
    conditions:
    - {lastTransitionTime: '2026-12-29T05:04:14Z', message: Can admit new workloads, reason: Ready, status: 'True', type: Active}
    flavorsReservation:
    - name: s128-spot
      resources:
      - {name: cpu, total: '8'}
      - {name: memory, total: 64Gi}
      - {name: nvidia.com/gpu, total: '4'}
    - name: s128-l4
      resources:
      - {name: cpu, total: '0'}
      - {name: memory, total: '0'}
      - {name: nvidia.com/gpu, total: '0'}
    pendingWorkloads: 0
- apiVersion: kueue.x-k8s.io/v1beta2
  kind: LocalQueue
  metadata: {creationTimestamp: '2026-12-29T05:04:19Z', name: gpus, namespace: s128-a, uid: 28aef2f0-82b0-4154-9f25-4c0cade6a045}
  spec: {clusterQueue: s128-a, stopPolicy: None}
- apiVersion: kueue.x-k8s.io/v1beta2
  kind: LocalQueue
  metadata: {creationTimestamp: '2026-12-29T05:04:19Z', name: gpus, namespace: s128-b, uid: 95291bd8-a9e8-4fcf-82be-2f53c029daa6}
  spec: {clusterQueue: s128-b, stopPolicy: None}
- apiVersion: kueue.x-k8s.io/v1beta2
  kind: LocalQueue
  metadata: {creationTimestamp: '2026-12-29T05:04:19Z', name: gpus, namespace: s128-c, uid: 05b032a6-cd1b-496d-aff3-58ba8a094d37}
  spec: {clusterQueue: s128-c, stopPolicy: None}
- apiVersion: kueue.x-k8s.io/v1beta2
  kind: LocalQueue
  metadata: {creationTimestamp: '2026-12-29T05:04:19Z', name: gpus, namespace: s128-d, uid: 9f4b9a71-7388-4e10-9b97-b8624cef2bc5}
  spec: {clusterQueue: s128-d, stopPolicy: None}
- apiVersion: kueue.x-k8s.io/v1beta2
  kind: WorkloadPriorityClass
  metadata: {creationTimestamp: '2026-12-29T05:04:25Z', name: s128-high, uid: 59510646-a70e-44ba-a318-a3d204ab90db}
  value: 1000
- apiVersion: kueue.x-k8s.io/v1beta2
  kind: WorkloadPriorityClass
  metadata: {creationTimestamp: '2026-12-29T05:04:25Z', name: s128-low, uid: dfb09531-806e-4753-9c40-10586a2c672d}
  value: 10
- apiVersion: kueue.x-k8s.io/v1beta2
  kind: WorkloadPriorityClass
  metadata: {creationTimestamp: '2026-12-29T05:04:25Z', name: s128-mid, uid: ebb6a6fe-5a7f-4954-aae4-d5b7b0f611a9}
  value: 100
- apiVersion: kueue.x-k8s.io/v1beta2
  kind: Workload
  metadata:
    creationTimestamp: '2026-12-29T05:04:40Z'
    labels: {}
    name: job-j0-68c35
    namespace: s128-a
    ownerReferences:
    - {apiVersion: batch/v1, controller: true, kind: Job, name: j0, uid: 4a6718e4-943d-4c3c-ba90-16aee1aa3d2d}
    uid: 9f3b32d8-3e70-4ee8-918c-821962ec46c0
  spec:
    active: true
    podSets:
    - count: 3
      name: main
      template:
        metadata:
          labels: {batch.kubernetes.io/job-name: j0}
        spec:
          containers:
          - name: main
            resources:
              limits: {cpu: '4', memory: 32Gi, nvidia.com/gpu: '1'}
      topologyRequest: {}
    priority: 1000
    priorityClassRef: {group: kueue.x-k8s.io, kind: WorkloadPriorityClass, name: s128-high}
    queueName: gpus
  status:
    admission:
      clusterQueue: s128-a
      podSetAssignments:
      - count: 3
        flavors: {cpu: s128-spot, memory: s128-spot, nvidia.com/gpu: s128-spot}
        name: main
        resourceUsage: {cpu: '12', memory: 96Gi, nvidia.com/gpu: '3'}
    conditions:
    - {lastTransitionTime: '2026-12-29T05:04:41Z', message: Quota reserved in ClusterQueue s128-a, reason: QuotaReserved, status: 'True', type: QuotaReserved}
    - {lastTransitionTime: '2026-12-29T05:04:41Z', message: The workload is admitted, reason: Admitted, status: 'True', type: Admitted}
    - {lastTransitionTime: '2026-12-29T05:04:49Z', message: Not all pods are ready or succeeded, reason: WaitForStart, status: 'False', type: PodsReady}
- apiVersion: kueue.x-k8s.io/v1beta2
  kind: Workload
  metadata:
    creationTimestamp: '2026-12-29T05:05:12Z'
    labels: {}
    name: job-j1-1b649
    namespace: s128-a
    ownerReferences:
    - {apiVersion: batch/v1, controller: true, kind: Job, name: j1, uid: c86d19c0-c759-42c5-af75-b37f506170c3}
    uid: bcb9f717-e02c-4843-894a-af5eb25ce4e2
  spec:
    active: true
    podSets:
    - count: 1
      name: main
      template:
        metadata:
          labels: {batch.kubernetes.io/job-name: j1}
        spec:
          containers:
          - name: main
            resources:
              limits: {nvidia.com/gpu: '1'}
              requests: {cpu: '4', memory: 32Gi}
      topologyRequest: {}
    priority: 1000
    priorityClassRef: {group: kueue.x-k8s.io, kind: WorkloadPriorityClass, name: s128-high}
    queueName: gpus
  status:
    admission:
      clusterQueue: s128-a
      podSetAssignments:
      - count: 1
        flavors: {cpu: s128-spot, memory: s128-spot, nvidia.com/gpu: s128-spot}
        name: main
        resourceUsage: {cpu: '4', memory: 32Gi, nvidia.com/gpu: '1'}
    conditions:
    - {lastTransitionTime: '2026-12-29T05:05:13Z', message: Quota reserved in ClusterQueue s128-a, reason: QuotaReserved, status: 'True', type: QuotaReserved}
    - {lastTransitionTime: '2026-12-29T05:05:13Z', message: The workload is admitted, reason: Admitted, status: 'True', type: Admitted}
    - {lastTransitionTime: '2026-12-29T05:05:20Z', message: Not all pods are ready or succeeded, reason: WaitForStart, status: 'False', type: PodsReady}
- apiVersion: kueue.x-k8s.io/v1beta2
  kind: Workload
  metadata:
    creationTimestamp: '2026-12-29T05:06:02Z'
    labels: {}
    name: job-j3-97826
    namespace: s128-a
    ownerReferences:
    - {apiVersion: batch/v1, controller: true, kind: Job, name: j3, uid: 3759f3b0-1cba-4c03-8260-3237eb5cb3ed}
    uid: ca8c66be-4424-48b4-8959-5da0077fd33f
  spec:
    active: true
    podSets:
    - count: 1
      name: main
      template:
        metadata:
          labels: {batch.kubernetes.io/job-name: j3}
        spec:
          containers:
          - name: main
            resources:
              limits: {cpu: '8', memory: 8Gi, nvidia.com/gpu: '1'}
      topologyRequest: {}
    priority: 10
    priorityClassRef: {group: kueue.x-k8s.io, kind: WorkloadPriorityClass, name: s128-low}
    queueName: gpus
  status:
    admission:
      clusterQueue: s128-a
      podSetAssignments:
      - count: 1
        flavors: {cpu: s128-spot, memory: s128-spot, nvidia.com/gpu: s128-spot}
        name: main
        resourceUsage: {cpu: '8', memory: 8Gi, nvidia.com/gpu: '1'}
    conditions:
    - {lastTransitionTime: '2026-12-29T05:06:02Z', message: Quota reserved in ClusterQueue s128-a, reason: QuotaReserved, status: 'True', type: QuotaReserved}
    - {lastTransitionTime: '2026-12-29T05:06:02Z', message: The workload is admitted, reason: Admitted, status: 'True', type: Admitted}
    - {lastTransitionTime: '2026-12-29T05:06:07Z', message: Not all pods are ready or succeeded, reason: WaitForStart, status: 'False', type: PodsReady}
- apiVersion: kueue.x-k8s.io/v1beta2
  kind: Workload
  metadata:
    creationTimestamp: '2026-12-29T05:05:42Z'
    labels: {}
    name: job-j2-4fc2a
    namespace: s128-d
    ownerReferences:
    - {apiVersion: batch/v1, controller: true, kind: Job, name: j2, uid: cd1d6798-2907-45bc-8983-0dc7e46138e1}
    uid: 8f1798bd-6fcc-4a57-9bc2-8575ceac0bb9
  spec:
    active: true
    podSets:
    - count: 2
      name: main
      template:
        metadata:
          labels: {batch.kubernetes.io/job-name: j2}
        spec:
          containers:
          - name: main
            resources:
              limits: {nvidia.com/gpu: '2'}
              requests: {cpu: '4', memory: 32Gi}
      topologyRequest: {}
    priority: 10
    priorityClassRef: {group: kueue.x-k8s.io, kind: WorkloadPriorityClass, name: s128-low}
    queueName: gpus
  status:
    admission:
      clusterQueue: s128-d
      podSetAssignments:
      - count: 2
        flavors: {cpu: s128-spot, memory: s128-spot, nvidia.com/gpu: s128-spot}
        name: main
        resourceUsage: {cpu: '8', memory: 64Gi, nvidia.com/gpu: '4'}
    conditions:
    - {lastTransitionTime: '2026-12-29T05:05:43Z', message: Quota reserved in ClusterQueue s128-d, reason: QuotaReserved, status: 'True', type: QuotaReserved}
    - {lastTransitionTime: '2026-12-29T05:05:43Z', message: The workload is admitted, reason: Admitted, status: 'True', type: Admitted}
    - {lastTransitionTime: '2026-12-29T05:05:49Z', message: Not all pods are ready or succeeded, reason: WaitForStart, status: 'False', type: PodsReady}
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
- apiVersion: policy/v1
  kind: PodDisruptionBudgetList
  items: []
- apiVersion: kueue.x-k8s.io/v1beta2
  kind: AdmissionCheckList
  items: []
- apiVersion: kueue.x-k8s.io/v1beta2
  kind: TopologyList
  items: []
