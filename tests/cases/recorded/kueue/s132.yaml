features: [preemption, cohort, lending-limit, node-selector, init-container, preempts-in-cohort, knock-on]
kueue:
  state: [admitted]
  flavors: {cpu: s132-a100, memory: s132-a100, nvidia.com/gpu: s132-a100}
  preempted: [j0]
  message: Quota reserved in ClusterQueue s132-b
job:
  apiVersion: batch/v1
  kind: Job
  metadata:
    name: probe
    namespace: s132-b
    labels: {kueue.x-k8s.io/queue-name: gpus}
  spec:
    parallelism: 4
    completions: 4
    suspend: true
    template:
      spec:
        containers:
        - name: main
          resources:
            requests: {cpu: '4', memory: 16Gi}
            limits: {nvidia.com/gpu: '1'}
        initContainers:
        - name: fetch
          resources:
            requests: {cpu: '12'}
        nodeSelector: {nvidia.com/gpu.product: NVIDIA-A100-SXM4-80GB}
cluster:
- apiVersion: v1
  kind: Node
  metadata:
    name: s132-a100-0
    uid: 7dddfbc3-5593-4f19-a6e0-06ad279910cf
    creationTimestamp: '2026-12-29T05:04:02Z'
    labels: {example.com/capacity: on-demand, kubernetes.io/hostname: s132-a100-0, nvidia.com/gpu.product: NVIDIA-A100-SXM4-80GB}
  spec: {}
  status:
    capacity: {cpu: '96', memory: 768Gi, nvidia.com/gpu: '8', pods: '110'}
    allocatable: {cpu: '96', memory: 768Gi, nvidia.com/gpu: '8', pods: '110'}
    conditions:
    - {type: Ready, status: 'True'}
- apiVersion: v1
  kind: Node
  metadata:
    name: s132-a100-1
    uid: ce1039b4-a513-42d4-b429-2421e8618884
    creationTimestamp: '2026-12-29T05:04:02Z'
    labels: {example.com/capacity: on-demand, kubernetes.io/hostname: s132-a100-1, nvidia.com/gpu.product: NVIDIA-A100-SXM4-80GB}
  spec: {}
  status:
    capacity: {cpu: '96', memory: 768Gi, nvidia.com/gpu: '8', pods: '110'}
    allocatable: {cpu: '96', memory: 768Gi, nvidia.com/gpu: '8', pods: '110'}
    conditions:
    - {type: Ready, status: 'True'}
- apiVersion: v1
  kind: Node
  metadata:
    name: s132-h100-0
    uid: 725ccf21-0942-4c92-bfd5-4d00c191dbe3
    creationTimestamp: '2026-12-29T05:04:02Z'
    labels: {example.com/capacity: reserved, kubernetes.io/hostname: s132-h100-0, nvidia.com/gpu.product: NVIDIA-H100-80GB-HBM3}
  spec: {}
  status:
    capacity: {cpu: '96', memory: 768Gi, nvidia.com/gpu: '8', pods: '110'}
    allocatable: {cpu: '96', memory: 768Gi, nvidia.com/gpu: '8', pods: '110'}
    conditions:
    - {type: Ready, status: 'True'}
- apiVersion: v1
  kind: Node
  metadata:
    name: s132-h100-1
    uid: 4dcaa339-62dd-4e59-ad58-b8f5b87fdfe8
    creationTimestamp: '2026-12-29T05:04:02Z'
    labels: {example.com/capacity: reserved, kubernetes.io/hostname: s132-h100-1, nvidia.com/gpu.product: NVIDIA-H100-80GB-HBM3}
  spec: {}
  status:
    capacity: {cpu: '96', memory: 768Gi, nvidia.com/gpu: '8', pods: '110'}
    allocatable: {cpu: '96', memory: 768Gi, nvidia.com/gpu: '8', pods: '110'}
    conditions:
    - {type: Ready, status: 'True'}
- apiVersion: v1
  kind: Node
  metadata:
    name: s132-spot-0
    uid: ede6529a-0735-4fd7-888d-b7b99f62e26f
    creationTimestamp: '2026-12-29T05:04:02Z'
    labels: {example.com/capacity: spot, kubernetes.io/hostname: s132-spot-0, nvidia.com/gpu.product: NVIDIA-H100-80GB-HBM3}
  spec: {}
  status:
    capacity: {cpu: '96', memory: 768Gi, nvidia.com/gpu: '8', pods: '110'}
    allocatable: {cpu: '96', memory: 768Gi, nvidia.com/gpu: '8', pods: '110'}
    conditions:
    - {type: Ready, status: 'True'}
- apiVersion: v1
  kind: Node
  metadata:
    name: s132-spot-1
    uid: fa85d9f7-a4c1-4ab3-b33b-5163bd802644
    creationTimestamp: '2026-12-29T05:04:02Z'
    labels: {example.com/capacity: spot, kubernetes.io/hostname: s132-spot-1, nvidia.com/gpu.product: NVIDIA-H100-80GB-HBM3}
  spec: {}
  status:
    capacity: {cpu: '96', memory: 768Gi, nvidia.com/gpu: '8', pods: '110'}
    allocatable: {cpu: '96', memory: 768Gi, nvidia.com/gpu: '8', pods: '110'}
    conditions:
    - {type: Ready, status: 'True'}
- apiVersion: v1
  kind: Node
  metadata:
    name: s132-spot-2
    uid: 23aa3451-24fe-4fe9-856c-1a717fc02c70
    creationTimestamp: '2026-12-29T05:04:02Z'
    labels: {example.com/capacity: spot, kubernetes.io/hostname: s132-spot-2, nvidia.com/gpu.product: NVIDIA-H100-80GB-HBM3}
  spec: {}
  status:
    capacity: {cpu: '96', memory: 768Gi, nvidia.com/gpu: '8', pods: '110'}
    allocatable: {cpu: '96', memory: 768Gi, nvidia.com/gpu: '8', pods: '110'}
    conditions:
    - {type: Ready, status: 'True'}
- apiVersion: v1
  kind: Namespace
  metadata:
    name: s132-a
    uid: 48f21cd8-b686-4d54-883f-9895f8852376
    creationTimestamp: '2026-12-29T05:04:04Z'
    labels: {kubernetes.io/metadata.name: s132-a, team: a}
  spec: {}
  status: {phase: Active}
- apiVersion: v1
  kind: Namespace
  metadata:
    name: s132-b
    uid: 997ca7cd-6975-4c1c-b011-9b4c9ec54a46
    creationTimestamp: '2026-12-29T05:04:04Z'
    labels: {kubernetes.io/metadata.name: s132-b, team: b}
  spec: {}
  status: {phase: Active}
- apiVersion: kueue.x-k8s.io/v1beta2
  kind: ResourceFlavor
  metadata: {creationTimestamp: '2026-12-29T05:04:05Z', name: s132-a100, uid: 78e54ddb-8162-48b9-8dbb-b1c8406ed3df}
  spec:
    nodeLabels: {nvidia.com/gpu.product: NVIDIA-A100-SXM4-80GB}
- apiVersion: kueue.x-k8s.io/v1beta2
  kind: ResourceFlavor
  metadata: {creationTimestamp: '2026-12-29T05:04:05Z', name: s132-h100, uid: b8073280-0bdc-4e1c-8e10-2de769f73161}
  spec:
    nodeLabels: {example.com/capacity: reserved, nvidia.com/gpu.product: NVIDIA-H100-80GB-HBM3}
- apiVersion: kueue.x-k8s.io/v1beta2
  kind: ResourceFlavor
  metadata: {creationTimestamp: '2026-12-29T05:04:05Z', name: s132-spot, uid: 0b4ab2bc-0a99-4ff3-9856-41b169d59a0f}
  spec:
    nodeLabels: {example.com/capacity: spot, nvidia.com/gpu.product: NVIDIA-H100-80GB-HBM3}
- apiVersion: kueue.x-k8s.io/v1beta2
  kind: Cohort
  metadata: {creationTimestamp: '2026-12-29T05:04:06Z', name: s132-org, uid: dd6e0724-2b12-4dc7-a313-f4192b042928}
  spec: {}
  status: {}
- apiVersion: kueue.x-k8s.io/v1beta2
  kind: ClusterQueue
  metadata: {creationTimestamp: '2026-12-29T05:04:12Z', name: s132-a, uid: 8fed7fb3-aeac-4764-aca5-85b9402cd923}
  spec:
    cohortName: s132-org
    flavorFungibility: {whenCanBorrow: MayStopSearch, whenCanPreempt: TryNextFlavor}
    namespaceSelector:
      matchLabels: {team: a}
    preemption:
      borrowWithinCohort: {policy: Never}
      reclaimWithinCohort: LowerPriority
      withinClusterQueue: LowerOrNewerEqualPriority
    queueingStrategy: BestEffortFIFO
    resourceGroups:
    - coveredResources: [cpu, memory, nvidia.com/gpu]
      flavors:
      - name: s132-a100
        resources:
        - {name: cpu, nominalQuota: '48'}
        - {name: memory, nominalQuota: 384Gi}
        - {name: nvidia.com/gpu, nominalQuota: '6'}
      - name: s132-spot
        resources:
        - {name: cpu, nominalQuota: '64'}
        - {name: memory, nominalQuota: 512Gi}
        - {name: nvidia.com/gpu, nominalQuota: '8'}
      - name: s132-h100
        resources:
        - {name: cpu, nominalQuota: '64'}
        - {lendingLimit: 64Gi, name: memory, nominalQuota: 512Gi}
        - {lendingLimit: '1', name: nvidia.com/gpu, nominalQuota: '8'}
    stopPolicy: None
  status:
    conditions:
    - {lastTransitionTime: '2026-12-29T05:04:15Z', message: Can admit new workloads, reason: Ready, status: 'True', type: Active}
    flavorsReservation:
    - name: s132-a100
      resources:
      - {name: cpu, total: '70'}
      - {name: memory, total: 256Gi}
      - {name: nvidia.com/gpu, total: '12'}
    - name: s132-spot
      resources:
      - {name: cpu, total: '0'}
      - {name: memory, total: '0'}
      - {name: nvidia.com/gpu, total: '0'}
    - name: s132-h100
      resources:
      - {name: cpu, total: '0'}
      - {name: memory, total: '0'}
      - {name: nvidia.com/gpu, total: '0'}
    pendingWorkloads: 0
- apiVersion: kueue.x-k8s.io/v1beta2
  kind: ClusterQueue
  metadata: {creationTimestamp: '2026-12-29T05:04:12Z', name: s132-b, uid: 08f6d2f9-6b0f-49d4-8807-1da3f74d712d}
  spec:
    cohortName: s132-org
    flavorFungibility: {whenCanBorrow: MayStopSearch, whenCanPreempt: TryNextFlavor}
    namespaceSelector: {}
    preemption:
      borrowWithinCohort: {policy: Never}
      reclaimWithinCohort: Any
      withinClusterQueue: LowerPriority
    queueingStrategy: BestEffortFIFO
    resourceGroups:
    - coveredResources: [cpu, memory, nvidia.com/gpu]
      flavors:
      - name: s132-a100
        resources:
        - {name: cpu, nominalQuota: '64'}
        - {name: memory, nominalQuota: 512Gi}
        - {name: nvidia.com/gpu, nominalQuota: '8'}
      - name: s132-spot
        resources:
        - {name: cpu, nominalQuota: '6'}
        - {name: memory, nominalQuota: 128Gi}
        - {name: nvidia.com/gpu, nominalQuota: '2'}
      - name: s132-h100
        resources:
        - {name: cpu, nominalQuota: '16'}
        - {name: memory, nominalQuota: 128Gi}
        - {lendingLimit: '0', name: nvidia.com/gpu, nominalQuota: '2'}
    stopPolicy: None
  status:
    conditions:
    - {lastTransitionTime: '2026-12-29T05:04:15Z', message: Can admit new workloads, reason: Ready, status: 'True', type: Active}
    flavorsReservation:
    - name: s132-a100
      resources:
      - {name: cpu, total: '8'}
      - {name: memory, total: 16Gi}
      - {name: nvidia.com/gpu, total: '2'}
    - name: s132-spot
      resources:
      - {name: cpu, total: '0'}
      - {name: memory, total: '0'}
      - {name: nvidia.com/gpu, total: '0'}
    - name: s132-h100
      resources:
      - {name: cpu, total: '0'}
      - {name: memory, total: '0'}
      - {name: nvidia.com/gpu, total: '0'}
    pendingWorkloads: 0
- apiVersion: kueue.x-k8s.io/v1beta2
  kind: LocalQueue
  metadata: {creationTimestamp: '2026-12-29T05:04:20Z', name: gpus, namespace: s132-a, uid: ccf83c28-95a4-43ce-8ef7-5dd6b2f7992c}
  spec: {clusterQueue: s132-a, stopPolicy: None}
- apiVersion: kueue.x-k8s.io/v1beta2
  kind: LocalQueue
  metadata: {creationTimestamp: '2026-12-29T05:04:20Z', name: gpus, namespace: s132-b, uid: 5c0f1cd8-04e7-4365-94a8-6bee540dbce6}
  spec: {clusterQueue: s132-b, stopPolicy: None}
- apiVersion: kueue.x-k8s.io/v1beta2
  kind: WorkloadPriorityClass
  metadata: {creationTimestamp: '2026-12-29T05:04:26Z', name: s132-high, uid: a36136c6-6972-45bc-bd9d-9dba9fef4549}
  value: 1000
- apiVersion: kueue.x-k8s.io/v1beta2
  kind: WorkloadPriorityClass
  metadata: {creationTimestamp: '2026-12-29T05:04:26Z', name: s132-low, uid: 6e2658ff-df71-49ee-b2d2-74ac4810584c}
  value: 10
- apiVersion: kueue.x-k8s.io/v1beta2
  kind: WorkloadPriorityClass
  metadata: {creationTimestamp: '2026-12-29T05:04:26Z', name: s132-mid, uid: b1e528d6-b85b-404d-a02f-c35e706f4665}
  value: 100
- apiVersion: kueue.x-k8s.io/v1beta2
  kind: Workload
  metadata:
    creationTimestamp: '2026-12-29T05:04:41Z'
    labels: {}
    name: job-j0-b1f7c
    namespace: s132-a
    ownerReferences:
    - {apiVersion: batch/v1, controller: true, kind: Job, name: j0, uid: 79a44f8d-7c57-45e3-9405-a8bdb4192e0f}
    uid: 8410aa02-ea0b-41c2-bc1a-2b4ce9112c5f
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
              limits: {cpu: '16', memory: 32Gi, nvidia.com/gpu: '2'}
      topologyRequest: {}
    priority: 10
    priorityClassRef: {group: kueue.x-k8s.io, kind: WorkloadPriorityClass, name: s132-low}
    queueName: gpus
  status:
    admission:
      clusterQueue: s132-a
      podSetAssignments:
      - count: 2
        flavors: {cpu: s132-a100, memory: s132-a100, nvidia.com/gpu: s132-a100}
        name: main
        resourceUsage: {cpu: '32', memory: 64Gi, nvidia.com/gpu: '4'}
    conditions:
    - {lastTransitionTime: '2026-12-29T05:04:41Z', message: Quota reserved in ClusterQueue s132-a, reason: QuotaReserved, status: 'True', type: QuotaReserved}
    - {lastTransitionTime: '2026-12-29T05:04:41Z', message: The workload is admitted, reason: Admitted, status: 'True', type: Admitted}
    - {lastTransitionTime: '2026-12-29T05:04:50Z', message: Not all pods are ready or succeeded, reason: WaitForStart, status: 'False', type: PodsReady}
- apiVersion: kueue.x-k8s.io/v1beta2
  kind: Workload
  metadata:
    creationTimestamp: '2026-12-29T05:05:42Z'
    labels: {}
    name: job-j2-2558c
    namespace: s132-a
    ownerReferences:
    - {apiVersion: batch/v1, controller: true, kind: Job, name: j2, uid: b7327d68-a9bb-4583-8c8f-cb97c704de82}
    uid: 3c834ea4-808a-43fc-b04c-c2da1083e343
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
              limits: {nvidia.com/gpu: '4'}
              requests: {cpu: '6', memory: 64Gi}
      topologyRequest: {}
    priority: 0
    queueName: gpus
  status:
    admission:
      clusterQueue: s132-a
      podSetAssignments:
      - count: 1
        flavors: {cpu: s132-a100, memory: s132-a100, nvidia.com/gpu: s132-a100}
        name: main
        resourceUsage: {cpu: '6', memory: 64Gi, nvidia.com/gpu: '4'}
    conditions:
    - {lastTransitionTime: '2026-12-29T05:05:44Z', message: Quota reserved in ClusterQueue s132-a, reason: QuotaReserved, status: 'True', type: QuotaReserved}
    - {lastTransitionTime: '2026-12-29T05:05:44Z', message: The workload is admitted, reason: Admitted, status: 'True', type: Admitted}
    - {lastTransitionTime: '2026-12-29T05:05:49Z', message: Not all pods are ready or succeeded, reason: WaitForStart, status: 'False', type: PodsReady}
- apiVersion: kueue.x-k8s.io/v1beta2
  kind: Workload
  metadata:
    creationTimestamp: '2026-12-29T05:06:02Z'
    labels: {}
    name: job-j3-f4da0
    namespace: s132-a
    ownerReferences:
    - {apiVersion: batch/v1, controller: true, kind: Job, name: j3, uid: 5447c25a-c928-40a7-ae0b-4fad3da01a28}
    uid: 3be3fbd8-5946-43c1-974b-d0d00b1525e7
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
              requests: {cpu: '16', memory: 64Gi}
      topologyRequest: {}
    priority: 100
    priorityClassRef: {group: kueue.x-k8s.io, kind: WorkloadPriorityClass, name: s132-mid}
    queueName: gpus
  status:
    admission:
      clusterQueue: s132-a
      podSetAssignments:
      - count: 2
        flavors: {cpu: s132-a100, memory: s132-a100, nvidia.com/gpu: s132-a100}
        name: main
        resourceUsage: {cpu: '32', memory: 128Gi, nvidia.com/gpu: '4'}
    conditions:
    - {lastTransitionTime: '2026-12-29T05:06:02Z', message: Quota reserved in ClusterQueue s132-a, reason: QuotaReserved, status: 'True', type: QuotaReserved}
    - {lastTransitionTime: '2026-12-29T05:06:02Z', message: The workload is admitted, reason: Admitted, status: 'True', type: Admitted}
    - {lastTransitionTime: '2026-12-29T05:06:07Z', message: Not all pods are ready or succeeded, reason: WaitForStart, status: 'False', type: PodsReady}
- apiVersion: kueue.x-k8s.io/v1beta2
  kind: Workload
  metadata:
    creationTimestamp: '2026-12-29T05:05:13Z'
    labels: {}
    name: job-j1-cf913
    namespace: s132-b
    ownerReferences:
    - {apiVersion: batch/v1, controller: true, kind: Job, name: j1, uid: 2cad5ae5-6fba-468e-b8a6-207c21f49783}
    uid: 79876d8e-7088-47e1-85ab-22355b7d5d78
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
              limits: {nvidia.com/gpu: '1'}
              requests: {cpu: '4', memory: 8Gi}
      topologyRequest: {}
    priority: 10
    priorityClassRef: {group: kueue.x-k8s.io, kind: WorkloadPriorityClass, name: s132-low}
    queueName: gpus
  status:
    admission:
      clusterQueue: s132-b
      podSetAssignments:
      - count: 2
        flavors: {cpu: s132-a100, memory: s132-a100, nvidia.com/gpu: s132-a100}
        name: main
        resourceUsage: {cpu: '8', memory: 16Gi, nvidia.com/gpu: '2'}
    conditions:
    - {lastTransitionTime: '2026-12-29T05:05:14Z', message: Quota reserved in ClusterQueue s132-b, reason: QuotaReserved, status: 'True', type: QuotaReserved}
    - {lastTransitionTime: '2026-12-29T05:05:14Z', message: The workload is admitted, reason: Admitted, status: 'True', type: Admitted}
    - {lastTransitionTime: '2026-12-29T05:05:21Z', message: Not all pods are ready or succeeded, reason: WaitForStart, status: 'False', type: PodsReady}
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
