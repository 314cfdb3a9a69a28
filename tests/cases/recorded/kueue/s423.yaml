features: [waiting, cohort, cohort-tree, cohort-quota, borrowing-limit, lending-limit, fungibility, others-pending, held-by-neighbours-head]
kueue:
  state: [waits]
  flavors: {}
  preempted: []
  message: Workload no longer fits after processing another workload
job:
  apiVersion: batch/v1
  kind: Job
  metadata:
    name: probe
    namespace: s423-b
    labels: {kueue.x-k8s.io/queue-name: gpus, kueue.x-k8s.io/priority-class: s423-low}
  spec:
    parallelism: 1
    completions: 1
    suspend: true
    template:
      spec:
        containers:
        - name: main
          resources:
            limits: {nvidia.com/gpu: '1', cpu: '2', memory: 8Gi}
cluster:
- apiVersion: v1
  kind: Node
  metadata:
    name: s423-a100-0
    uid: 0e83bd1a-9676-4d24-a384-4c964e861af0
    creationTimestamp: '2026-12-29T05:12:14Z'
    labels: {example.com/capacity: on-demand, kubernetes.io/hostname: s423-a100-0, nvidia.com/gpu.product: NVIDIA-A100-SXM4-80GB}
  spec: {}
  status:
    capacity: {cpu: '96', memory: 768Gi, nvidia.com/gpu: '8', pods: '110'}
    allocatable: {cpu: '96', memory: 768Gi, nvidia.com/gpu: '8', pods: '110'}
    conditions:
    - {type: Ready, status: 'True'}
- apiVersion: v1
  kind: Node
  metadata:
    name: s423-a100-1
    uid: 2d05e7ef-1f07-4d93-aea2-b47776979d29
    creationTimestamp: '2026-12-29T05:12:14Z'
    labels: {example.com/capacity: on-demand, kubernetes.io/hostname: s423-a100-1, nvidia.com/gpu.product: NVIDIA-A100-SXM4-80GB}
  spec: {}
  status:
    capacity: {cpu: '96', memory: 768Gi, nvidia.com/gpu: '8', pods: '110'}
    allocatable: {cpu: '96', memory: 768Gi, nvidia.com/gpu: '8', pods: '110'}
    conditions:
    - {type: Ready, status: 'True'}
- apiVersion: v1
  kind: Node
  metadata:
    name: s423-a100-2
    uid: aaeb51c4-16dd-4556-859a-bfb7c2ec91a6
    creationTimestamp: '2026-12-29T05:12:14Z'
    labels: {example.com/capacity: on-demand, kubernetes.io/hostname: s423-a100-2, nvidia.com/gpu.product: NVIDIA-A100-SXM4-80GB}
  spec: {}
  status:
    capacity: {cpu: '96', memory: 768Gi, nvidia.com/gpu: '8', pods: '110'}
    allocatable: {cpu: '96', memory: 768Gi, nvidia.com/gpu: '8', pods: '110'}
    conditions:
    - {type: Ready, status: 'True'}
- apiVersion: v1
  kind: Node
  metadata:
    name: s423-l4-0
    uid: 13a9ed3f-ee56-40b8-94d5-9d0c0c28499a
    creationTimestamp: '2026-12-29T05:12:14Z'
    labels: {example.com/capacity: on-demand, kubernetes.io/hostname: s423-l4-0, nvidia.com/gpu.product: NVIDIA-L4}
  spec: {}
  status:
    capacity: {cpu: '96', memory: 768Gi, nvidia.com/gpu: '8', pods: '110'}
    allocatable: {cpu: '96', memory: 768Gi, nvidia.com/gpu: '8', pods: '110'}
    conditions:
    - {type: Ready, status: 'True'}
- apiVersion: v1
  kind: Node
  metadata:
    name: s423-l4-1
    uid: f489aa5a-da72-4340-b1db-297f3dad31a4
    creationTimestamp: '2026-12-29T05:12:14Z'
    labels: {example.com/capacity: on-demand, kubernetes.io/hostname: s423-l4-1, nvidia.com/gpu.product: NVIDIA-L4}
  spec: {}
  status:
    capacity: {cpu: '96', memory: 768Gi, nvidia.com/gpu: '8', pods: '110'}
    allocatable: {cpu: '96', memory: 768Gi, nvidia.com/gpu: '8', pods: '110'}
    conditions:
    - {type: Ready, status: 'True'}
- apiVersion: v1
  kind: Namespace
  metadata:
    name: s423-a
    uid: 21acd2ff-07ff-453c-a114-31bc8362ebcd
    creationTimestamp: '2026-12-29T05:12:15Z'
    labels: {kubernetes.io/metadata.name: s423-a, team: a}
  spec: {}
  status: {phase: Active}
- apiVersion: v1
  kind: Namespace
  metadata:
    name: s423-b
    uid: 512ac704-00c6-48e0-9d33-67ed477d4718
    creationTimestamp: '2026-12-29T05:12:15Z'
    labels: {kubernetes.io/metadata.name: s423-b, team: b}
  spec: {}
  status: {phase: Active}
- apiVersion: kueue.x-k8s.io/v1beta2
  kind: ResourceFlavor
  metadata: {creationTimestamp: '2026-12-29T05:12:17Z', name: s423-a100, uid: 3996d1f0-4111-411a-aad6-31b9dcdd4132}
  spec:
    nodeLabels: {nvidia.com/gpu.product: NVIDIA-A100-SXM4-80GB}
- apiVersion: kueue.x-k8s.io/v1beta2
  kind: ResourceFlavor
  metadata: {creationTimestamp: '2026-12-29T05:12:17Z', name: s423-l4, uid: f2bdc4ca-1783-488d-b632-da889ca6c370}
  spec:
    nodeLabels: {nvidia.com/gpu.product: NVIDIA-L4}
- apiVersion: kueue.x-k8s.io/v1beta2
  kind: Cohort
  metadata: {creationTimestamp: '2026-12-29T05:12:18Z', name: s423-org, uid: 53c9f26a-1d4e-40b0-8412-9f000dd07334}
  spec:
    resourceGroups:
    - coveredResources: [cpu, memory, nvidia.com/gpu]
      flavors:
      - name: s423-a100
        resources:
        - {name: cpu, nominalQuota: '32'}
        - {name: memory, nominalQuota: 256Gi}
        - {name: nvidia.com/gpu, nominalQuota: '4'}
      - name: s423-l4
        resources:
        - {name: cpu, nominalQuota: '0'}
        - {name: memory, nominalQuota: 0Gi}
        - {name: nvidia.com/gpu, nominalQuota: '0'}
  status: {}
- apiVersion: kueue.x-k8s.io/v1beta2
  kind: Cohort
  metadata: {creationTimestamp: '2026-12-29T05:12:18Z', name: s423-prod, uid: 4e593c2d-d4a7-440f-93eb-a38dac2021b1}
  spec:
    parentName: s423-org
    resourceGroups:
    - coveredResources: [cpu, memory, nvidia.com/gpu]
      flavors:
      - name: s423-a100
        resources:
        - {borrowingLimit: '24', name: cpu, nominalQuota: '0'}
        - {borrowingLimit: 512Gi, name: memory, nominalQuota: 0Gi}
        - {borrowingLimit: '8', name: nvidia.com/gpu, nominalQuota: '0'}
      - name: s423-l4
        resources:
        - {name: cpu, nominalQuota: '0'}
        - {lendingLimit: 0Gi, name: memory, nominalQuota: 0Gi}
        - {lendingLimit: '0', name: nvidia.com/gpu, nominalQuota: '0'}
  status: {}
- apiVersion: kueue.x-k8s.io/v1beta2
  kind: Cohort
  metadata: {creationTimestamp: '2026-12-29T05:12:18Z', name: s423-research, uid: 5a7b77e7-65b6-477f-9a39-b00cf41886cd}
  spec: {parentName: s423-org}
  status: {}
- apiVersion: kueue.x-k8s.io/v1beta2
  kind: ClusterQueue
  metadata: {creationTimestamp: '2026-12-29T05:12:20Z', name: s423-a, uid: c6affad0-2f7c-4e13-b38a-ab09527db786}
  spec:
    cohortName: s423-research
    flavorFungibility: {whenCanBorrow: MayStopSearch, whenCanPreempt: TryNextFlavor}
    namespaceSelector:
      matchLabels: {team: a}
    preemption:
      borrowWithinCohort: {policy: Never}
      reclaimWithinCohort: Never
      withinClusterQueue: LowerOrNewerEqualPriority
    queueingStrategy: StrictFIFO
    resourceGroups:
    - coveredResources: [cpu, memory, nvidia.com/gpu]
      flavors:
      - name: s423-a100
        resources:
        - {name: cpu, nominalQuota: '32'}
        - {lendingLimit: 64Gi, name: memory, nominalQuota: 256Gi}
        - {lendingLimit: '1', name: nvidia.com/gpu, nominalQuota: '4'}
    stopPolicy: None
  status:
    conditions:
    - {lastTransitionTime: '2026-12-29T05:12:20Z', message: Can admit new workloads, reason: Ready, status: 'True', type: Active}
    flavorsReservation:
    - name: s423-a100
      resources:
      - {name: cpu, total: '28'}
      - {name: memory, total: 112Gi}
      - {name: nvidia.com/gpu, total: '7'}
    pendingWorkloads: 1
- apiVersion: kueue.x-k8s.io/v1beta2
  kind: ClusterQueue
  metadata: {creationTimestamp: '2026-12-29T05:12:20Z', name: s423-b, uid: 79cd6d13-da61-4b01-8024-0ed4751277be}
  spec:
    cohortName: s423-prod
    flavorFungibility: {whenCanBorrow: TryNextFlavor, whenCanPreempt: MayStopSearch}
    namespaceSelector: {}
    preemption:
      borrowWithinCohort: {policy: Never}
      reclaimWithinCohort: Never
      withinClusterQueue: Never
    queueingStrategy: BestEffortFIFO
    resourceGroups:
    - coveredResources: [cpu, memory, nvidia.com/gpu]
      flavors:
      - name: s423-a100
        resources:
        - {name: cpu, nominalQuota: '0'}
        - {name: memory, nominalQuota: '0'}
        - {name: nvidia.com/gpu, nominalQuota: '0'}
      - name: s423-l4
        resources:
        - {name: cpu, nominalQuota: '12'}
        - {name: memory, nominalQuota: 256Gi}
        - {name: nvidia.com/gpu, nominalQuota: '4'}
    stopPolicy: None
  status:
    conditions:
    - {lastTransitionTime: '2026-12-29T05:12:21Z', message: Can admit new workloads, reason: Ready, status: 'True', type: Active}
    flavorsReservation:
    - name: s423-a100
      resources:
      - {name: cpu, total: '0'}
      - {name: memory, total: '0'}
      - {name: nvidia.com/gpu, total: '0'}
    - name: s423-l4
      resources:
      - {name: cpu, total: '8'}
      - {name: memory, total: 32Gi}
      - {name: nvidia.com/gpu, total: '4'}
    pendingWorkloads: 1
- apiVersion: kueue.x-k8s.io/v1beta2
  kind: LocalQueue
  metadata: {creationTimestamp: '2026-12-29T05:12:22Z', name: gpus, namespace: s423-a, uid: 8d7b6181-674b-4d46-97cd-d73055b77df2}
  spec: {clusterQueue: s423-a, stopPolicy: None}
- apiVersion: kueue.x-k8s.io/v1beta2
  kind: LocalQueue
  metadata: {creationTimestamp: '2026-12-29T05:12:22Z', name: gpus, namespace: s423-b, uid: 2e85bd7d-479f-4796-a1a1-6109d2840b95}
  spec: {clusterQueue: s423-b, stopPolicy: None}
- apiVersion: kueue.x-k8s.io/v1beta2
  kind: WorkloadPriorityClass
  metadata: {creationTimestamp: '2026-12-29T05:12:24Z', name: s423-high, uid: 3066c30e-a7bd-4598-af6d-9e9c7a72170c}
  value: 1000
- apiVersion: kueue.x-k8s.io/v1beta2
  kind: WorkloadPriorityClass
  metadata: {creationTimestamp: '2026-12-29T05:12:24Z', name: s423-low, uid: 281d9342-4a80-49fb-b0f1-623eaa227ec7}
  value: 10
- apiVersion: kueue.x-k8s.io/v1beta2
  kind: WorkloadPriorityClass
  metadata: {creationTimestamp: '2026-12-29T05:12:24Z', name: s423-mid, uid: 46fe9498-7b1b-4a4b-8a8a-8ca7bebe17f8}
  value: 100
- apiVersion: kueue.x-k8s.io/v1beta2
  kind: Workload
  metadata:
    creationTimestamp: '2026-12-29T05:12:28Z'
    labels: {}
    name: job-j0-11890
    namespace: s423-a
    ownerReferences:
    - {apiVersion: batch/v1, controller: true, kind: Job, name: j0, uid: bf99afbf-bf1d-4464-89fe-d90d3603da23}
    uid: 33358d8b-9192-4892-af3f-6c0b3193071a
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
              limits: {nvidia.com/gpu: '2'}
              requests: {cpu: '8', memory: 32Gi}
      topologyRequest: {}
    priority: 10
    priorityClassRef: {group: kueue.x-k8s.io, kind: WorkloadPriorityClass, name: s423-low}
    queueName: gpus
  status:
    admission:
      clusterQueue: s423-a
      podSetAssignments:
      - count: 3
        flavors: {cpu: s423-a100, memory: s423-a100, nvidia.com/gpu: s423-a100}
        name: main
        resourceUsage: {cpu: '24', memory: 96Gi, nvidia.com/gpu: '6'}
    conditions:
    - {lastTransitionTime: '2026-12-29T05:12:29Z', message: Quota reserved in ClusterQueue s423-a, reason: QuotaReserved, status: 'True', type: QuotaReserved}
    - {lastTransitionTime: '2026-12-29T05:12:29Z', message: The workload is admitted, reason: Admitted, status: 'True', type: Admitted}
    - {lastTransitionTime: '2026-12-29T05:12:30Z', message: Not all pods are ready or succeeded, reason: WaitForStart, status: 'False', type: PodsReady}
- apiVersion: kueue.x-k8s.io/v1beta2
  kind: Workload
  metadata:
    creationTimestamp: '2026-12-29T05:12:45Z'
    labels: {}
    name: job-j2-aa52a
    namespace: s423-a
    ownerReferences:
    - {apiVersion: batch/v1, controller: true, kind: Job, name: j2, uid: 42000122-3d98-40aa-a90f-f70f00aa86d6}
    uid: a890021a-f621-48be-9e9e-c84eaff7999d
  spec:
    active: true
    podSets:
    - count: 1
      name: main
      template:
        metadata:
          labels: {batch.kubernetes.io/job-name: j2}
        spec:
          containers:
          - name: main
            resources:
              limits: {nvidia.com/gpu: '1'}
              requests: {cpu: '4', memory: 16Gi}
      topologyRequest: {}
    priority: 0
    queueName: gpus
  status:
    admission:
      clusterQueue: s423-a
      podSetAssignments:
      - count: 1
        flavors: {cpu: s423-a100, memory: s423-a100, nvidia.com/gpu: s423-a100}
        name: main
        resourceUsage: {cpu: '4', memory: 16Gi, nvidia.com/gpu: '1'}
    conditions:
    - {lastTransitionTime: '2026-12-29T05:12:46Z', message: Not all pods are ready or succeeded, reason: WaitForStart, status: 'False', type: PodsReady}
    - {lastTransitionTime: '2026-12-29T05:12:47Z', message: Quota reserved in ClusterQueue s423-a, reason: QuotaReserved, status: 'True', type: QuotaReserved}
    - {lastTransitionTime: '2026-12-29T05:12:47Z', message: The workload is admitted, reason: Admitted, status: 'True', type: Admitted}
- apiVersion: kueue.x-k8s.io/v1beta2
  kind: Workload
  metadata:
    creationTimestamp: '2026-12-29T05:13:00Z'
    labels: {}
    name: job-j4-8fa34
    namespace: s423-a
    ownerReferences:
    - {apiVersion: batch/v1, controller: true, kind: Job, name: j4, uid: 34da229e-e1dc-4931-bc45-c8fcef4166f7}
    uid: 86cea7d6-9add-4820-a7da-05c7553d5792
  spec:
    active: true
    podSets:
    - count: 3
      name: main
      template:
        metadata:
          labels: {batch.kubernetes.io/job-name: j4}
        spec:
          containers:
          - name: main
            resources:
              limits: {nvidia.com/gpu: '1'}
              requests: {cpu: '8', memory: 16Gi}
      topologyRequest: {}
    priority: 10
    priorityClassRef: {group: kueue.x-k8s.io, kind: WorkloadPriorityClass, name: s423-low}
    queueName: gpus
  status:
    conditions:
    - {lastTransitionTime: '2026-12-29T05:13:01Z', message: 'couldn''t assign flavors to pod set main: insufficient unused quota for nvidia.com/gpu
        in flavor s423-a100, 2 more needed', reason: Pending, status: 'False', type: QuotaReserved}
    - {lastTransitionTime: '2026-12-29T05:13:01Z', message: Not all pods are ready or succeeded, reason: WaitForStart, status: 'False', type: PodsReady}
    resourceRequests:
    - name: main
      resources: {cpu: '24', memory: 48Gi, nvidia.com/gpu: '3'}
- apiVersion: kueue.x-k8s.io/v1beta2
  kind: Workload
  metadata:
    creationTimestamp: '2026-12-29T05:12:36Z'
    labels: {}
    name: job-j1-c4581
    namespace: s423-b
    ownerReferences:
    - {apiVersion: batch/v1, controller: true, kind: Job, name: j1, uid: b9988f58-4896-4925-9b21-ac15b5e39f0e}
    uid: c1766129-c5e8-4e41-808c-94abe088fd0d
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
              limits: {nvidia.com/gpu: '2'}
              requests: {cpu: '4', memory: 16Gi}
      topologyRequest: {}
    priority: 10
    priorityClassRef: {group: kueue.x-k8s.io, kind: WorkloadPriorityClass, name: s423-low}
    queueName: gpus
  status:
    admission:
      clusterQueue: s423-b
      podSetAssignments:
      - count: 2
        flavors: {cpu: s423-l4, memory: s423-l4, nvidia.com/gpu: s423-l4}
        name: main
        resourceUsage: {cpu: '8', memory: 32Gi, nvidia.com/gpu: '4'}
    conditions:
    - {lastTransitionTime: '2026-12-29T05:12:37Z', message: Quota reserved in ClusterQueue s423-b, reason: QuotaReserved, status: 'True', type: QuotaReserved}
    - {lastTransitionTime: '2026-12-29T05:12:37Z', message: The workload is admitted, reason: Admitted, status: 'True', type: Admitted}
    - {lastTransitionTime: '2026-12-29T05:12:40Z', message: Not all pods are ready or succeeded, reason: WaitForStart, status: 'False', type: PodsReady}
- apiVersion: kueue.x-k8s.io/v1beta2
  kind: Workload
  metadata:
    creationTimestamp: '2026-12-29T05:12:54Z'
    labels: {}
    name: job-j3-89e09
    namespace: s423-b
    ownerReferences:
    - {apiVersion: batch/v1, controller: true, kind: Job, name: j3, uid: b11d9008-749c-4a4e-af67-69d68296e16e}
    uid: 287ed132-0baf-4523-b82b-33c108f9fd52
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
              limits: {nvidia.com/gpu: '2'}
              requests: {cpu: '8', memory: 32Gi}
      topologyRequest: {}
    priority: 10
    priorityClassRef: {group: kueue.x-k8s.io, kind: WorkloadPriorityClass, name: s423-low}
    queueName: gpus
  status:
    conditions:
    - {lastTransitionTime: '2026-12-29T05:12:55Z', message: 'couldn''t assign flavors to pod set main: insufficient unused quota for cpu in flavor
        s423-l4, 4 more needed, insufficient unused quota for nvidia.com/gpu in flavor s423-a100, 1 more needed, insufficient unused quota for
        nvidia.com/gpu in flavor s423-l4, 2 more needed', reason: Pending, status: 'False', type: QuotaReserved}
    - {lastTransitionTime: '2026-12-29T05:12:57Z', message: Not all pods are ready or succeeded, reason: WaitForStart, status: 'False', type: PodsReady}
    resourceRequests:
    - name: main
      resources: {cpu: '8', memory: 32Gi, nvidia.com/gpu: '2'}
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
