features: [preemption, borrows, cohort, strict-fifo, borrow-within-cohort, node-affinity, others-pending, preempts-own-queue]
kueue:
  state: [admitted]
  flavors: {cpu: s140-h100, memory: s140-h100, nvidia.com/gpu: s140-h100}
  preempted: [j0]
  message: Quota reserved in ClusterQueue s140-b
job:
  apiVersion: batch/v1
  kind: Job
  metadata:
    name: probe
    namespace: s140-b
    labels: {kueue.x-k8s.io/queue-name: gpus, kueue.x-k8s.io/priority-class: s140-high}
  spec:
    parallelism: 1
    completions: 1
    suspend: true
    template:
      spec:
        containers:
        - name: main
          resources:
            limits: {nvidia.com/gpu: '8', cpu: 12000m, memory: 128Gi}
        affinity:
          nodeAffinity:
            requiredDuringSchedulingIgnoredDuringExecution:
              nodeSelectorTerms:
              - matchExpressions:
                - key: example.com/capacity
                  operator: In
                  values: [reserved]
cluster:
- apiVersion: v1
  kind: Node
  metadata:
    name: s140-h100-0
    uid: 24ae1ed8-efe8-4033-a1f5-801dae173540
    creationTimestamp: '2026-12-29T05:04:03Z'
    labels: {example.com/capacity: reserved, kubernetes.io/hostname: s140-h100-0, nvidia.com/gpu.product: NVIDIA-H100-80GB-HBM3}
  spec: {}
  status:
    capacity: {cpu: '96', memory: 768Gi, nvidia.com/gpu: '8', pods: '110'}
    allocatable: {cpu: '96', memory: 768Gi, nvidia.com/gpu: '8', pods: '110'}
    conditions:
    - {type: Ready, status: 'True'}
- apiVersion: v1
  kind: Node
  metadata:
    name: s140-h100-1
    uid: d27928b7-64d2-4d6c-bb4f-65ff2539f847
    creationTimestamp: '2026-12-29T05:04:03Z'
    labels: {example.com/capacity: reserved, kubernetes.io/hostname: s140-h100-1, nvidia.com/gpu.product: NVIDIA-H100-80GB-HBM3}
  spec: {}
  status:
    capacity: {cpu: '96', memory: 768Gi, nvidia.com/gpu: '8', pods: '110'}
    allocatable: {cpu: '96', memory: 768Gi, nvidia.com/gpu: '8', pods: '110'}
    conditions:
    - {type: Ready, status: 'True'}
- apiVersion: v1
  kind: Namespace
  metadata:
    name: s140-a
    uid: df20bde7-63b5-4a8b-a858-ec999b899f8e
    creationTimestamp: '2026-12-29T05:04:04Z'
    labels: {kubernetes.io/metadata.name: s140-a, team: a}
  spec: {}
  status: {phase: Active}
- apiVersion: v1
  kind: Namespace
  metadata:
    name: s140-b
    uid: 37e65d18-7641-4683-a79c-fcbb7f246ac7
    creationTimestamp: '2026-12-29T05:04:04Z'
    labels: {kubernetes.io/metadata.name: s140-b, team: b}
  spec: {}
  status: {phase: Active}
- apiVersion: v1
  kind: Namespace
  metadata:
    name: s140-c
    uid: 735b2231-4f73-40ea-9dbf-c90cf75fbec9
    creationTimestamp: '2026-12-29T05:04:04Z'
    labels: {kubernetes.io/metadata.name: s140-c, team: c}
  spec: {}
  status: {phase: Active}
- apiVersion: kueue.x-k8s.io/v1beta2
  kind: ResourceFlavor
  metadata: {creationTimestamp: '2026-12-29T05:04:05Z', name: s140-h100, uid: ce62c38a-d466-4d61-a807-659d5d48108e}
  spec:
    nodeLabels: {example.com/capacity: reserved, nvidia.com/gpu.product: NVIDIA-H100-80GB-HBM3}
- apiVersion: kueue.x-k8s.io/v1beta2
  kind: ClusterQueue
  metadata: {creationTimestamp: '2026-12-29T05:04:13Z', name: s140-a, uid: e6c62627-f195-418f-a8f5-159468d52666}
  spec:
    cohortName: s140-org
    flavorFungibility: {whenCanBorrow: MayStopSearch, whenCanPreempt: TryNextFlavor}
    namespaceSelector: {}
    preemption:
      borrowWithinCohort: {maxPriorityThreshold: 100, policy: LowerPriority}
      reclaimWithinCohort: Any
      withinClusterQueue: LowerOrNewerEqualPriority
    queueingStrategy: BestEffortFIFO
    resourceGroups:
    - coveredResources: [cpu, memory, nvidia.com/gpu]
      flavors:
      - name: s140-h100
        resources:
        - {name: cpu, nominalQuota: '16'}
        - {name: memory, nominalQuota: 128Gi}
        - {name: nvidia.com/gpu, nominalQuota: '2'}
    stopPolicy: None
  status:
    conditions:
    - {lastTransitionTime: '2026-12-29T05:04:17Z', message: Can admit new workloads, reason: Ready, status: 'True', type: Active}
    flavorsReservation:
    - name: s140-h100
      resources:
      - {name: cpu, total: 1500m}
      - {name: memory, total: 16Gi}
      - {name: nvidia.com/gpu, total: '1'}
    pendingWorkloads: 0
- apiVersion: kueue.x-k8s.io/v1beta2
  kind: ClusterQueue
  metadata: {creationTimestamp: '2026-12-29T05:04:13Z', name: s140-b, uid: f90adb9b-8c58-42a1-979d-0b74bc38f552}
  spec:
    cohortName: s140-org
    flavorFungibility: {whenCanBorrow: MayStopSearch, whenCanPreempt: TryNextFlavor}
    namespaceSelector: {}
    preemption:
      borrowWithinCohort: {maxPriorityThreshold: 10, policy: LowerPriority}
      reclaimWithinCohort: Any
      withinClusterQueue: LowerPriority
    queueingStrategy: StrictFIFO
    resourceGroups:
    - coveredResources: [cpu, memory, nvidia.com/gpu]
      flavors:
      - name: s140-h100
        resources:
        - {name: cpu, nominalQuota: '32'}
        - {name: memory, nominalQuota: 256Gi}
        - {name: nvidia.com/gpu, nominalQuota: '4'}
    stopPolicy: None
  status:
    conditions:
    - {lastTransitionTime: '2026-12-29T05:04:17Z', message: Can admit new workloads, reason: Ready, status: 'True', type: Active}
    flavorsReservation:
    - name: s140-h100
      resources:
      - {name: cpu, total: '16'}
      - {name: memory, total: 64Gi}
      - {name: nvidia.com/gpu, total: '4'}
    pendingWorkloads: 3
- apiVersion: kueue.x-k8s.io/v1beta2
  kind: ClusterQueue
  metadata: {creationTimestamp: '2026-12-29T05:04:13Z', name: s140-c, uid: 46ef5179-d62a-40b0-b270-f72a45ab2d88}
  spec:
    cohortName: s140-org
    flavorFungibility: {whenCanBorrow: MayStopSearch, whenCanPreempt: TryNextFlavor}
    namespaceSelector:
      matchLabels: {team: c}
    preemption:
      borrowWithinCohort: {policy: Never}
      reclaimWithinCohort: Never
      withinClusterQueue: Never
    queueingStrategy: BestEffortFIFO
    resourceGroups:
    - coveredResources: [cpu, memory, nvidia.com/gpu]
      flavors:
      - name: s140-h100
        resources:
        - {name: cpu, nominalQuota: '24'}
        - {name: memory, nominalQuota: 512Gi}
        - {name: nvidia.com/gpu, nominalQuota: '8'}
    stopPolicy: None
  status:
    conditions:
    - {lastTransitionTime: '2026-12-29T05:04:17Z', message: Can admit new workloads, reason: Ready, status: 'True', type: Active}
    flavorsReservation:
    - name: s140-h100
      resources:
      - {name: cpu, total: '8'}
      - {name: memory, total: 48Gi}
      - {name: nvidia.com/gpu, total: '3'}
    pendingWorkloads: 0
- apiVersion: kueue.x-k8s.io/v1beta2
  kind: LocalQueue
  metadata: {creationTimestamp: '2026-12-29T05:04:20Z', name: gpus, namespace: s140-a, uid: 986edce6-ef07-4165-a6ba-92e21bcf17c5}
  spec: {clusterQueue: s140-a, stopPolicy: None}
- apiVersion: kueue.x-k8s.io/v1beta2
  kind: LocalQueue
  metadata: {creationTimestamp: '2026-12-29T05:04:20Z', name: gpus, namespace: s140-b, uid: 104d0551-eb7d-4a40-b6e8-9b17dbd95d13}
  spec: {clusterQueue: s140-b, stopPolicy: None}
- apiVersion: kueue.x-k8s.io/v1beta2
  kind: LocalQueue
  metadata: {creationTimestamp: '2026-12-29T05:04:20Z', name: gpus, namespace: s140-c, uid: 3338d867-430a-4bcf-a829-d1bddcb5a16a}
  spec: {clusterQueue: s140-c, stopPolicy: None}
- apiVersion: kueue.x-k8s.io/v1beta2
  kind: WorkloadPriorityClass
  metadata: {creationTimestamp: '2026-12-29T05:04:26Z', name: s140-high, uid: c3a3b9e9-396f-42b4-a194-2e5afd13161e}
  value: 1000
- apiVersion: kueue.x-k8s.io/v1beta2
  kind: WorkloadPriorityClass
  metadata: {creationTimestamp: '2026-12-29T05:04:26Z', name: s140-low, uid: fed5dda0-600b-4136-8b4d-9286aa76cd0a}
  value: 10
- apiVersion: kueue.x-k8s.io/v1beta2
  kind: WorkloadPriorityClass
  metadata: {creationTimestamp: '2026-12-29T05:04:26Z', name: s140-mid, uid: 634304df-f396-4dd8-9b7c-2a44612170ff}
  value: 100
- apiVersion: kueue.x-k8s.io/v1beta2
  kind: Workload
  metadata:
    creationTimestamp: '2026-12-29T05:06:31Z'
    labels: {}
    name: job-j5-3b38c
    namespace: s140-a
    ownerReferences:
    - {apiVersion: batch/v1, controller: true, kind: Job, name: j5, uid: f4394ab6-0a6e-48cd-ba21-d4b040308d34}
    uid: acdc4cac-53a4-42e6-9257-2b16f19168c7
  spec:
    active: true
    podSets:
    - count: 1
      name: main
      template:
        metadata:
          labels: {batch.kubernetes.io/job-name: j5}
        spec:
          containers:
          - name: main
            resources:
              limits: {cpu: 1500m, memory: 16Gi, nvidia.com/gpu: '1'}
      topologyRequest: {}
    priority: 10
    priorityClassRef: {group: kueue.x-k8s.io, kind: WorkloadPriorityClass, name: s140-low}
    queueName: gpus
  status:
    admission:
      clusterQueue: s140-a
      podSetAssignments:
      - count: 1
        flavors: {cpu: s140-h100, memory: s140-h100, nvidia.com/gpu: s140-h100}
        name: main
        resourceUsage: {cpu: 1500m, memory: 16Gi, nvidia.com/gpu: '1'}
    conditions:
    - {lastTransitionTime: '2026-12-29T05:06:35Z', message: Quota reserved in ClusterQueue s140-a, reason: QuotaReserved, status: 'True', type: QuotaReserved}
    - {lastTransitionTime: '2026-12-29T05:06:35Z', message: The workload is admitted, reason: Admitted, status: 'True', type: Admitted}
    - {lastTransitionTime: '2026-12-29T05:06:34Z', message: Not all pods are ready or succeeded, reason: WaitForStart, status: 'False', type: PodsReady}
- apiVersion: kueue.x-k8s.io/v1beta2
  kind: Workload
  metadata:
    creationTimestamp: '2026-12-29T05:04:42Z'
    labels: {}
    name: job-j0-cc555
    namespace: s140-b
    ownerReferences:
    - {apiVersion: batch/v1, controller: true, kind: Job, name: j0, uid: 7dc53c55-273a-4d6d-89b1-1c54b18d2630}
    uid: afc309ca-42d2-4e0c-b877-ac0d56c90c6a
  spec:
    active: true
    podSets:
    - count: 2
      name: main
      template:
        metadata:
          labels: {batch.kubernetes.io/job-name: j0}
        spec:
          containers:
          - name: main
            resources:
              limits: {cpu: '8', memory: 32Gi, nvidia.com/gpu: '2'}
      topologyRequest: {}
    priority: 100
    priorityClassRef: {group: kueue.x-k8s.io, kind: WorkloadPriorityClass, name: s140-mid}
    queueName: gpus
  status:
    admission:
      clusterQueue: s140-b
      podSetAssignments:
      - count: 2
        flavors: {cpu: s140-h100, memory: s140-h100, nvidia.com/gpu: s140-h100}
        name: main
        resourceUsage: {cpu: '16', memory: 64Gi, nvidia.com/gpu: '4'}
    conditions:
    - {lastTransitionTime: '2026-12-29T05:04:43Z', message: Quota reserved in ClusterQueue s140-b, reason: QuotaReserved, status: 'True', type: QuotaReserved}
    - {lastTransitionTime: '2026-12-29T05:04:43Z', message: The workload is admitted, reason: Admitted, status: 'True', type: Admitted}
    - {lastTransitionTime: '2026-12-29T05:04:51Z', message: Not all pods are ready or succeeded, reason: WaitForStart, status: 'False', type: PodsReady}
- apiVersion: kueue.x-k8s.io/v1beta2
  kind: Workload
  metadata:
    creationTimestamp: '2026-12-29T05:05:44Z'
    labels: {}
    name: job-j2-a38b9
    namespace: s140-b
    ownerReferences:
    - {apiVersion: batch/v1, controller: true, kind: Job, name: j2, uid: 19ff9cea-aed1-4f24-ad8a-27f0665ed98f}
    uid: 2ea75acb-2468-4183-921a-efa599ed88fc
  spec:
    active: true
    podSets:
    - count: 1
      name: main
      template:
        metadata:
          labels: {batch.kubernetes.io/job-name: j2}
        spec:
          affinity:
            nodeAffinity:
              requiredDuringSchedulingIgnoredDuringExecution:
                nodeSelectorTerms:
                - matchExpressions:
                  - key: example.com/capacity
                    operator: NotIn
                    values: [reserved]
          containers:
          - name: main
            resources:
              limits: {nvidia.com/gpu: '2'}
              requests: {cpu: '4', memory: 32Gi}
      topologyRequest: {}
    priority: 10
    priorityClassRef: {group: kueue.x-k8s.io, kind: WorkloadPriorityClass, name: s140-low}
    queueName: gpus
  status:
    conditions:
    - {lastTransitionTime: '2026-12-29T05:05:45Z', message: 'couldn''t assign flavors to pod set main: flavor s140-h100 doesn''t match node affinity',
      reason: Pending, status: 'False', type: QuotaReserved}
    - {lastTransitionTime: '2026-12-29T05:05:50Z', message: Not all pods are ready or succeeded, reason: WaitForStart, status: 'False', type: PodsReady}
    resourceRequests:
    - name: main
      resources: {cpu: '4', memory: 32Gi, nvidia.com/gpu: '2'}
- apiVersion: kueue.x-k8s.io/v1beta2
  kind: Workload
  metadata:
    creationTimestamp: '2026-12-29T05:06:04Z'
    labels: {}
    name: job-j3-0747c
    namespace: s140-b
    ownerReferences:
    - {apiVersion: batch/v1, controller: true, kind: Job, name: j3, uid: 329ffb9f-8c65-4efc-8c6d-720f19d81646}
    uid: 06ca7bb1-9b13-48de-9bd0-dbd2c3ff70dd
  spec:
    active: true
    podSets:
    - count: 2
      name: main
      template:
        metadata:
          labels: {batch.kubernetes.io/job-name: j3}
        spec:
          containers:
          - name: main
            resources:
              limits: {nvidia.com/gpu: '2'}
              requests: {cpu: '3', memory: 64Gi}
      topologyRequest: {}
    priority: 10
    priorityClassRef: {group: kueue.x-k8s.io, kind: WorkloadPriorityClass, name: s140-low}
    queueName: gpus
  status:
    conditions:
    - {lastTransitionTime: '2026-12-29T05:06:08Z', message: Not all pods are ready or succeeded, reason: WaitForStart, status: 'False', type: PodsReady}
- apiVersion: kueue.x-k8s.io/v1beta2
  kind: Workload
  metadata:
    creationTimestamp: '2026-12-29T05:06:19Z'
    labels: {}
    name: job-j4-5c283
    namespace: s140-b
    ownerReferences:
    - {apiVersion: batch/v1, controller: true, kind: Job, name: j4, uid: 04667eb6-e09c-4713-b8c5-eb40ba39325a}
    uid: 1b4aee14-ec02-49a6-a42e-e3356dbf601f
  spec:
    active: true
    podSets:
    - count: 1
      name: main
      template:
        metadata:
          labels: {batch.kubernetes.io/job-name: j4}
        spec:
          containers:
          - name: main
            resources:
              limits: {nvidia.com/gpu: '4'}
              requests: {cpu: '16', memory: 128Gi}
      topologyRequest: {}
    priority: 10
    priorityClassRef: {group: kueue.x-k8s.io, kind: WorkloadPriorityClass, name: s140-low}
    queueName: gpus
  status:
    conditions:
    - {lastTransitionTime: '2026-12-29T05:06:24Z', message: Not all pods are ready or succeeded, reason: WaitForStart, status: 'False', type: PodsReady}
- apiVersion: kueue.x-k8s.io/v1beta2
  kind: Workload
  metadata:
    creationTimestamp: '2026-12-29T05:05:14Z'
    labels: {}
    name: job-j1-ffd84
    namespace: s140-c
    ownerReferences:
    - {apiVersion: batch/v1, controller: true, kind: Job, name: j1, uid: b929ac2d-6f67-4d0f-9fd3-e5e19e4f209a}
    uid: a48465d2-7976-4161-a1e6-da7e4d704c08
  spec:
    active: true
    podSets:
    - count: 2
      name: main
      template:
        metadata:
          labels: {batch.kubernetes.io/job-name: j1}
        spec:
          containers:
          - name: main
            resources:
              limits: {cpu: '2', memory: 16Gi, nvidia.com/gpu: '1'}
      topologyRequest: {}
    priority: 10
    priorityClassRef: {group: kueue.x-k8s.io, kind: WorkloadPriorityClass, name: s140-low}
    queueName: gpus
  status:
    admission:
      clusterQueue: s140-c
      podSetAssignments:
      - count: 2
        flavors: {cpu: s140-h100, memory: s140-h100, nvidia.com/gpu: s140-h100}
        name: main
        resourceUsage: {cpu: '4', memory: 32Gi, nvidia.com/gpu: '2'}
    conditions:
    - {lastTransitionTime: '2026-12-29T05:05:15Z', message: Quota reserved in ClusterQueue s140-c, reason: QuotaReserved, status: 'True', type: QuotaReserved}
    - {lastTransitionTime: '2026-12-29T05:05:15Z', message: The workload is admitted, reason: Admitted, status: 'True', type: Admitted}
    - {lastTransitionTime: '2026-12-29T05:05:21Z', message: Not all pods are ready or succeeded, reason: WaitForStart, status: 'False', type: PodsReady}
- apiVersion: kueue.x-k8s.io/v1beta2
  kind: Workload
  metadata:
    creationTimestamp: '2026-12-29T05:06:42Z'
    labels: {}
    name: job-j6-3338f
    namespace: s140-c
    ownerReferences:
    - {apiVersion: batch/v1, controller: true, kind: Job, name: j6, uid: 2fbd9c02-be76-47b2-9a75-89fa53d7bf7e}
    uid: 3f5cbf3a-2079-4a0f-a423-4fbd4e53a2ab
  spec:
    active: true
    podSets:
    - count: 1
      name: main
      template:
        metadata:
          labels: {batch.kubernetes.io/job-name: j6}
        spec:
          containers:
          - name: main
            resources:
              limits: {nvidia.com/gpu: '1'}
              requests: {cpu: '4', memory: 16Gi}
      topologyRequest: {}
    priority: 1000
    priorityClassRef: {group: kueue.x-k8s.io, kind: WorkloadPriorityClass, name: s140-high}
    queueName: gpus
  status:
    admission:
      clusterQueue: s140-c
      podSetAssignments:
      - count: 1
        flavors: {cpu: s140-h100, memory: s140-h100, nvidia.com/gpu: s140-h100}
        name: main
        resourceUsage: {cpu: '4', memory: 16Gi, nvidia.com/gpu: '1'}
    conditions:
    - {lastTransitionTime: '2026-12-29T05:06:44Z', message: Not all pods are ready or succeeded, reason: WaitForStart, status: 'False', type: PodsReady}
    - {lastTransitionTime: '2026-12-29T05:06:44Z', message: Quota reserved in ClusterQueue s140-c, reason: QuotaReserved, status: 'True', type: QuotaReserved}
    - {lastTransitionTime: '2026-12-29T05:06:44Z', message: The workload is admitted, reason: Admitted, status: 'True', type: Admitted}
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
  kind: CohortList
  items: []
- apiVersion: kueue.x-k8s.io/v1beta2
  kind: AdmissionCheckList
  items: []
- apiVersion: kueue.x-k8s.io/v1beta2
  kind: TopologyList
  items: []
