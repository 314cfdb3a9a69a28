features: ['It owns 8 GPUs of quota but no CPU quota, so it counts as borrowing and may not reclaim.']
kueue:
  state: [waits]
  flavors: {}
  preempted: []
  message: 'couldn''t assign flavors to pod set main: insufficient unused quota for cpu in flavor h24-h100, 4 more needed, insufficient unused
    quota for nvidia.com/gpu in flavor h24-h100, 4 more needed'
job:
  apiVersion: batch/v1
  kind: Job
  metadata:
    name: probe
    namespace: h24-a
    labels: {kueue.x-k8s.io/queue-name: gpus, kueue.x-k8s.io/priority-class: h24-high}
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
    name: h24-h100-0
    uid: 791cf4c1-6f55-4ac7-acba-a287aeb6c38d
    creationTimestamp: '2026-12-29T04:59:19Z'
    labels: {example.com/pool: h24-h100, example.com/rack: rack-0, kubernetes.io/hostname: h24-h100-0, nvidia.com/gpu.product: NVIDIA-H100-80GB-HBM3}
  spec: {}
  status:
    capacity: {cpu: '96', memory: 768Gi, nvidia.com/gpu: '8', pods: '110'}
    allocatable: {cpu: '96', memory: 768Gi, nvidia.com/gpu: '8', pods: '110'}
    conditions:
    - {type: Ready, status: 'True'}
- apiVersion: v1
  kind: Node
  metadata:
    name: h24-h100-1
    uid: 7f3683ec-309c-4c51-ace1-7c7fcbbb936a
    creationTimestamp: '2026-12-29T04:59:19Z'
    labels: {example.com/pool: h24-h100, example.com/rack: rack-0, kubernetes.io/hostname: h24-h100-1, nvidia.com/gpu.product: NVIDIA-H100-80GB-HBM3}
  spec: {}
  status:
    capacity: {cpu: '96', memory: 768Gi, nvidia.com/gpu: '8', pods: '110'}
    allocatable: {cpu: '96', memory: 768Gi, nvidia.com/gpu: '8', pods: '110'}
    conditions:
    - {type: Ready, status: 'True'}
- apiVersion: v1
  kind: Namespace
  metadata:
    name: h24-a
    uid: 7ab42a9e-ce49-4150-b08f-2eb3f1062ea6
    creationTimestamp: '2026-12-29T04:59:19Z'
    labels: {kubernetes.io/metadata.name: h24-a, team: a}
  spec: {}
  status: {phase: Active}
- apiVersion: v1
  kind: Namespace
  metadata:
    name: h24-b
    uid: 369d2220-9089-4351-89d6-5dac5a7e28c4
    creationTimestamp: '2026-12-29T04:59:19Z'
    labels: {kubernetes.io/metadata.name: h24-b, team: b}
  spec: {}
  status: {phase: Active}
- apiVersion: kueue.x-k8s.io/v1beta2
  kind: ResourceFlavor
  metadata: {creationTimestamp: '2026-12-29T04:59:19Z', name: h24-h100, uid: 338c6626-3818-4101-aa7e-4518dd184568}
  spec:
    nodeLabels: {example.com/pool: h24-h100}
- apiVersion: kueue.x-k8s.io/v1beta2
  kind: ClusterQueue
  metadata: {creationTimestamp: '2026-12-29T04:59:19Z', name: h24-a, uid: d76b4fc5-3cc8-4a59-9334-423eab1a63a0}
  spec:
    cohortName: h24-org
    flavorFungibility: {whenCanBorrow: MayStopSearch, whenCanPreempt: TryNextFlavor}
    namespaceSelector: {}
    preemption:
      borrowWithinCohort: {policy: Never}
      reclaimWithinCohort: Any
      withinClusterQueue: Never
    queueingStrategy: BestEffortFIFO
    resourceGroups:
    - coveredResources: [cpu, memory, nvidia.com/gpu]
      flavors:
      - name: h24-h100
        resources:
        - {name: cpu, nominalQuota: '0'}
        - {name: memory, nominalQuota: 1400Gi}
        - {name: nvidia.com/gpu, nominalQuota: '8'}
    stopPolicy: None
  status:
    conditions:
    - {lastTransitionTime: '2026-12-29T04:59:20Z', message: Can admit new workloads, reason: Ready, status: 'True', type: Active}
    flavorsReservation:
    - name: h24-h100
      resources:
      - {name: cpu, total: '0'}
      - {name: memory, total: '0'}
      - {name: nvidia.com/gpu, total: '0'}
    pendingWorkloads: 0
- apiVersion: kueue.x-k8s.io/v1beta2
  kind: ClusterQueue
  metadata: {creationTimestamp: '2026-12-29T04:59:19Z', name: h24-b, uid: c9f8da89-8db4-4530-a1cc-71229cad013d}
  spec:
    cohortName: h24-org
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
      - name: h24-h100
        resources:
        - {name: cpu, nominalQuota: '8'}
        - {name: memory, nominalQuota: 1400Gi}
        - {name: nvidia.com/gpu, nominalQuota: '8'}
    stopPolicy: None
  status:
    conditions:
    - {lastTransitionTime: '2026-12-29T04:59:21Z', message: Can admit new workloads, reason: Ready, status: 'True', type: Active}
    flavorsReservation:
    - name: h24-h100
      resources:
      - {name: cpu, total: '8'}
      - {name: memory, total: 64Gi}
      - {name: nvidia.com/gpu, total: '16'}
    pendingWorkloads: 0
- apiVersion: kueue.x-k8s.io/v1beta2
  kind: LocalQueue
  metadata: {creationTimestamp: '2026-12-29T04:59:20Z', name: gpus, namespace: h24-a, uid: a25dcc45-fcf0-4bf3-8814-1b7df377aea0}
  spec: {clusterQueue: h24-a, stopPolicy: None}
- apiVersion: kueue.x-k8s.io/v1beta2
  kind: LocalQueue
  metadata: {creationTimestamp: '2026-12-29T04:59:20Z', name: gpus, namespace: h24-b, uid: 665b0e5c-af15-4453-bf29-d4bacecbaa03}
  spec: {clusterQueue: h24-b, stopPolicy: None}
- apiVersion: kueue.x-k8s.io/v1beta2
  kind: WorkloadPriorityClass
  metadata: {creationTimestamp: '2026-12-29T04:59:21Z', name: h24-high, uid: 025f1edf-008d-469f-8bf2-1cce6594bb2f}
  value: 1000
- apiVersion: kueue.x-k8s.io/v1beta2
  kind: WorkloadPriorityClass
  metadata: {creationTimestamp: '2026-12-29T04:59:21Z', name: h24-low, uid: d17004af-6804-4a50-8614-3805534ab8e7}
  value: 10
- apiVersion: kueue.x-k8s.io/v1beta2
  kind: Workload
  metadata:
    creationTimestamp: '2026-12-29T04:59:25Z'
    labels: {}
    name: job-borrower-4c405
    namespace: h24-b
    ownerReferences:
    - {apiVersion: batch/v1, controller: true, kind: Job, name: borrower, uid: f720addd-ae3d-49e5-85be-33ab328cf89a}
    uid: d3bc1e29-044e-46d4-a33b-4a81d3a96831
  spec:
    active: true
    podSets:
    - count: 2
      name: main
      template:
        metadata:
          labels: {batch.kubernetes.io/job-name: borrower}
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
      clusterQueue: h24-b
      podSetAssignments:
      - count: 2
        flavors: {cpu: h24-h100, memory: h24-h100, nvidia.com/gpu: h24-h100}
        name: main
        resourceUsage: {cpu: '8', memory: 64Gi, nvidia.com/gpu: '16'}
    conditions:
    - {lastTransitionTime: '2026-12-29T04:59:26Z', message: Quota reserved in ClusterQueue h24-b, reason: QuotaReserved, status: 'True', type: QuotaReserved}
    - {lastTransitionTime: '2026-12-29T04:59:26Z', message: The workload is admitted, reason: Admitted, status: 'True', type: Admitted}
    - {lastTransitionTime: '2026-12-29T04:59:37Z', message: All pods reached readiness and the workload is running, reason: Started, status: 'True',
      type: PodsReady}
- apiVersion: batch/v1
  kind: Job
  metadata:
    name: borrower
    namespace: h24-b
    uid: f720addd-ae3d-49e5-85be-33ab328cf89a
    creationTimestamp: '2026-12-29T04:59:25Z'
    labels: {kueue.x-k8s.io/queue-name: gpus}
  spec:
    parallelism: 2
    completions: 2
    template:
      metadata:
        labels: {batch.kubernetes.io/job-name: borrower, job-name: borrower, kueue.x-k8s.io/cluster-queue-name: h24-b, kueue.x-k8s.io/local-queue-name: gpus,
          kueue.x-k8s.io/podset: main}
        annotations: {kueue.x-k8s.io/workload: job-borrower-4c405}
      spec:
        containers:
        - name: main
          resources:
            limits: {nvidia.com/gpu: '8'}
            requests: {cpu: '4', memory: 32Gi}
        nodeSelector: {example.com/pool: h24-h100}
    suspend: false
  status:
    conditions:
    - {type: Suspended, status: 'False', lastTransitionTime: '2026-12-29T04:59:26Z', reason: JobResumed, message: Job resumed}
    startTime: '2026-12-29T04:59:26Z'
    active: 2
    terminating: 0
    ready: 2
- apiVersion: v1
  kind: Pod
  metadata:
    name: borrower-68t47
    namespace: h24-b
    uid: 6e958f33-45d8-4bfa-aea9-dedb9ae8a9ce
    creationTimestamp: '2026-12-29T04:59:26Z'
    labels: {batch.kubernetes.io/job-name: borrower, job-name: borrower, kueue.x-k8s.io/cluster-queue-name: h24-b, kueue.x-k8s.io/local-queue-name: gpus,
      kueue.x-k8s.io/podset: main}
    annotations: {kueue.x-k8s.io/workload: job-borrower-4c405}
    ownerReferences:
    - {apiVersion: batch/v1, kind: Job, name: borrower, uid: f720addd-ae3d-49e5-85be-33ab328cf89a, controller: true}
  spec:
    containers:
    - name: main
      resources:
        limits: {nvidia.com/gpu: '8'}
        requests: {cpu: '4', memory: 32Gi, nvidia.com/gpu: '8'}
    nodeSelector: {example.com/pool: h24-h100}
    nodeName: h24-h100-1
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
  kind: Pod
  metadata:
    name: borrower-tz8m7
    namespace: h24-b
    uid: 9b267a2d-411c-469c-b4c1-815d2ec0fa28
    creationTimestamp: '2026-12-29T04:59:26Z'
    labels: {batch.kubernetes.io/job-name: borrower, job-name: borrower, kueue.x-k8s.io/cluster-queue-name: h24-b, kueue.x-k8s.io/local-queue-name: gpus,
      kueue.x-k8s.io/podset: main}
    annotations: {kueue.x-k8s.io/workload: job-borrower-4c405}
    ownerReferences:
    - {apiVersion: batch/v1, kind: Job, name: borrower, uid: f720addd-ae3d-49e5-85be-33ab328cf89a, controller: true}
  spec:
    containers:
    - name: main
      resources:
        limits: {nvidia.com/gpu: '8'}
        requests: {cpu: '4', memory: 32Gi, nvidia.com/gpu: '8'}
    nodeSelector: {example.com/pool: h24-h100}
    nodeName: h24-h100-0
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
