features: [admitted, cohort, cohort-tree, cohort-quota, borrowing-limit, lending-limit, two-resource-groups, flavor-taints, node-selector, others-pending]
kueue:
  state: [admitted]
  flavors: {cpu: s025-default, memory: s025-default, nvidia.com/gpu: s025-h100}
  preempted: []
  message: Quota reserved in ClusterQueue s025-b
job:
  apiVersion: batch/v1
  kind: Job
  metadata:
    name: probe
    namespace: s025-b
    labels: {kueue.x-k8s.io/queue-name: gpus, kueue.x-k8s.io/priority-class: s025-high}
  spec:
    parallelism: 1
    completions: 1
    suspend: true
    template:
      spec:
        containers:
        - name: main
          resources:
            requests: {cpu: '4', memory: 32Gi}
            limits: {nvidia.com/gpu: '1'}
        tolerations:
        - {key: example.com/h100, operator: Exists, effect: NoSchedule}
        - {key: example.com/a100, operator: Exists, effect: NoSchedule}
        nodeSelector: {nvidia.com/gpu.product: NVIDIA-H100-80GB-HBM3}
cluster:
- apiVersion: v1
  kind: Node
  metadata:
    name: s025-a100-0
    uid: 5e41566e-0a74-4b19-8840-a17850340ba2
    creationTimestamp: '2026-12-29T05:00:08Z'
    labels: {example.com/capacity: on-demand, kubernetes.io/hostname: s025-a100-0, nvidia.com/gpu.product: NVIDIA-A100-SXM4-80GB}
  spec:
    taints:
    - {key: example.com/a100, value: 'true', effect: NoSchedule}
  status:
    capacity: {cpu: '96', memory: 768Gi, nvidia.com/gpu: '8', pods: '110'}
    allocatable: {cpu: '96', memory: 768Gi, nvidia.com/gpu: '8', pods: '110'}
    conditions:
    - {type: Ready, status: 'True'}
- apiVersion: v1
  kind: Node
  metadata:
    name: s025-a100-1
    uid: 85229686-57a5-4390-adc6-b46bd25ebedf
    creationTimestamp: '2026-12-29T05:00:08Z'
    labels: {example.com/capacity: on-demand, kubernetes.io/hostname: s025-a100-1, nvidia.com/gpu.product: NVIDIA-A100-SXM4-80GB}
  spec:
    taints:
    - {key: example.com/a100, value: 'true', effect: NoSchedule}
  status:
    capacity: {cpu: '96', memory: 768Gi, nvidia.com/gpu: '8', pods: '110'}
    allocatable: {cpu: '96', memory: 768Gi, nvidia.com/gpu: '8', pods: '110'}
    conditions:
    - {type: Ready, status: 'True'}
- apiVersion: v1
  kind: Node
  metadata:
    name: s025-a100-2
    uid: e99b2c46-acbe-42c1-92ec-7a82cf3b2445
    creationTimestamp: '2026-12-29T05:00:08Z'
    labels: {example.com/capacity: on-demand, kubernetes.io/hostname: s025-a100-2, nvidia.com/gpu.product: NVIDIA-A100-SXM4-80GB}
  spec:
    taints:
    - {key: example.com/a100, value: 'true', effect: NoSchedule}
  status:
    capacity: {cpu: '96', memory: 768Gi, nvidia.com/gpu: '8', pods: '110'}
    allocatable: {cpu: '96', memory: 768Gi, nvidia.com/gpu: '8', pods: '110'}
    conditions:
    - {type: Ready, status: 'True'}
- apiVersion: v1
  kind: Node
  metadata:
    name: s025-h100-0
    uid: 20b0f264-4269-4ba2-b9df-6b418aef1443
    creationTimestamp: '2026-12-29T05:00:08Z'
    labels: {example.com/capacity: reserved, kubernetes.io/hostname: s025-h100-0, nvidia.com/gpu.product: NVIDIA-H100-80GB-HBM3}
  spec:
    taints:
    - {key: example.com/h100, value: 'true', effect: NoSchedule}
  status:
    capacity: {cpu: '96', memory: 768Gi, nvidia.com/gpu: '8', pods: '110'}
    allocatable: {cpu: '96', memory: 768Gi, nvidia.com/gpu: '8', pods: '110'}
    conditions:
    - {type: Ready, status: 'True'}
- apiVersion: v1
  kind: Node
  metadata:
    name: s025-h100-1
    uid: c9967b8b-5f58-4c9b-bf4d-294c000932e7
    creationTimestamp: '2026-12-29T05:00:08Z'
    labels: {example.com/capacity: reserved, kubernetes.io/hostname: s025-h100-1, nvidia.com/gpu.product: NVIDIA-H100-80GB-HBM3}
  spec:
    taints:
    - {key: example.com/h100, value: 'true', effect: NoSchedule}
  status:
    capacity: {cpu: '96', memory: 768Gi, nvidia.com/gpu: '8', pods: '110'}
    allocatable: {cpu: '96', memory: 768Gi, nvidia.com/gpu: '8', pods: '110'}
    conditions:
    - {type: Ready, status: 'True'}
- apiVersion: v1
  kind: Node
  metadata:
    name: s025-spot-0
    uid: d23a2f14-18c5-401f-969f-309e8cced3c6
    creationTimestamp: '2026-12-29T05:00:08Z'
    labels: {example.com/capacity: spot, kubernetes.io/hostname: s025-spot-0, nvidia.com/gpu.product: NVIDIA-H100-80GB-HBM3}
  spec: {}
  status:
    capacity: {cpu: '96', memory: 768Gi, nvidia.com/gpu: '8', pods: '110'}
    allocatable: {cpu: '96', memory: 768Gi, nvidia.com/gpu: '8', pods: '110'}
    conditions:
    - {type: Ready, status: 'True'}
- apiVersion: v1
  kind: Node
  metadata:
    name: s025-spot-1
    uid: a0775285-3678-4cc3-83b0-460190d16d5a
    creationTimestamp: '2026-12-29T05:00:08Z'
    labels: {example.com/capacity: spot, kubernetes.io/hostname: s025-spot-1, nvidia.com/gpu.product: NVIDIA-H100-80GB-HBM3}
  spec: {}
  status:
    capacity: {cpu: '96', memory: 768Gi, nvidia.com/gpu: '8', pods: '110'}
    allocatable: {cpu: '96', memory: 768Gi, nvidia.com/gpu: '8', pods: '110'}
    conditions:
    - {type: Ready, status: 'True'}
- apiVersion: v1
  kind: Namespace
  metadata:
    name: s025-a
    uid: f34155c6-c0dc-45fb-a513-27bcfe4831b8
    creationTimestamp: '2026-12-29T05:00:09Z'
    labels: {kubernetes.io/metadata.name: s025-a, team: a}
  spec: {}
  status: {phase: Active}
- apiVersion: v1
  kind: Namespace
  metadata:
    name: s025-b
    uid: c50cdc48-0c57-42a5-b23c-834f708c6f0e
    creationTimestamp: '2026-12-29T05:00:09Z'
    labels: {kubernetes.io/metadata.name: s025-b, team: b}
  spec: {}
  status: {phase: Active}
- apiVersion: kueue.x-k8s.io/v1beta2
  kind: ResourceFlavor
  metadata: {creationTimestamp: '2026-12-29T05:00:10Z', name: s025-a100, uid: ecf43218-a57f-46d2-a425-ea7f20a30860}
  spec:
    nodeLabels: {example.com/capacity: on-demand, nvidia.com/gpu.product: NVIDIA-A100-SXM4-80GB}
    nodeTaints:
    - {effect: NoSchedule, key: example.com/a100, value: 'true'}
- apiVersion: kueue.x-k8s.io/v1beta2
  kind: ResourceFlavor
  metadata: {creationTimestamp: '2026-12-29T05:00:10Z', name: s025-default, uid: 570fffa6-f043-4dd6-acaa-ab7cd4a48edf}
  spec: {}
- apiVersion: kueue.x-k8s.io/v1beta2
  kind: ResourceFlavor
  metadata: {creationTimestamp: '2026-12-29T05:00:10Z', name: s025-h100, uid: 74a72cbc-7193-47cb-9ead-96faab6b2647}
  spec:
    nodeLabels: {example.com/capacity: reserved, nvidia.com/gpu.product: NVIDIA-H100-80GB-HBM3}
    nodeTaints:
    - {effect: NoSchedule, key: example.com/h100, value: 'true'}
- apiVersion: kueue.x-k8s.io/v1beta2
  kind: ResourceFlavor
  metadata: {creationTimestamp: '2026-12-29T05:00:10Z', name: s025-spot, uid: 07805255-2678-4f85-a0ff-c2d4913b0dce}
  spec:
    nodeLabels: {example.com/capacity: spot, nvidia.com/gpu.product: NVIDIA-H100-80GB-HBM3}
- apiVersion: kueue.x-k8s.io/v1beta2
  kind: Cohort
  metadata: {creationTimestamp: '2026-12-29T05:00:10Z', name: s025-org, uid: f562a5fd-0878-447f-8604-de01f6769430}
  spec: {}
  status: {}
- apiVersion: kueue.x-k8s.io/v1beta2
  kind: Cohort
  metadata: {creationTimestamp: '2026-12-29T05:00:10Z', name: s025-prod, uid: 795812b8-a71d-4ceb-b39d-76ef04bcb99d}
  spec:
    parentName: s025-org
    resourceGroups:
    - coveredResources: [nvidia.com/gpu]
      flavors:
      - name: s025-h100
        resources:
        - {name: nvidia.com/gpu, nominalQuota: '4'}
      - name: s025-spot
        resources:
        - {borrowingLimit: '8', name: nvidia.com/gpu, nominalQuota: '4'}
      - name: s025-a100
        resources:
        - {borrowingLimit: '2', name: nvidia.com/gpu, nominalQuota: '4'}
    - coveredResources: [cpu, memory]
      flavors:
      - name: s025-default
        resources:
        - {name: cpu, nominalQuota: '256'}
        - {name: memory, nominalQuota: 2048Gi}
  status: {}
- apiVersion: kueue.x-k8s.io/v1beta2
  kind: Cohort
  metadata: {creationTimestamp: '2026-12-29T05:00:10Z', name: s025-research, uid: ae99581b-1347-4431-92fd-049ab69cf4c4}
  spec:
    parentName: s025-org
    resourceGroups:
    - coveredResources: [nvidia.com/gpu]
      flavors:
      - name: s025-h100
        resources:
        - {name: nvidia.com/gpu, nominalQuota: '0'}
      - name: s025-spot
        resources:
        - {lendingLimit: '0', name: nvidia.com/gpu, nominalQuota: '0'}
      - name: s025-a100
        resources:
        - {borrowingLimit: '0', name: nvidia.com/gpu, nominalQuota: '4'}
    - coveredResources: [cpu, memory]
      flavors:
      - name: s025-default
        resources:
        - {name: cpu, nominalQuota: '64'}
        - {name: memory, nominalQuota: 512Gi}
  status: {}
- apiVersion: kueue.x-k8s.io/v1beta2
  kind: ClusterQueue
  metadata: {creationTimestamp: '2026-12-29T05:00:12Z', name: s025-a, uid: b253c012-2287-4f07-91c6-bfe7e93b50b0}
  spec:
    cohortName: s025-prod
    flavorFungibility: {whenCanBorrow: MayStopSearch, whenCanPreempt: MayStopSearch}
    namespaceSelector:
      matchLabels: {team: a}
    preemption:
      borrowWithinCohort: {policy: Never}
      reclaimWithinCohort: Never
      withinClusterQueue: LowerPriority
    queueingStrategy: BestEffortFIFO
    resourceGroups:
    - coveredResources: [nvidia.com/gpu]
      flavors:
      - name: s025-a100
        resources:
        - {name: nvidia.com/gpu, nominalQuota: '6'}
      - name: s025-spot
        resources:
        - {name: nvidia.com/gpu, nominalQuota: '4'}
      - name: s025-h100
        resources:
        - {name: nvidia.com/gpu, nominalQuota: '4'}
    - coveredResources: [cpu, memory]
      flavors:
      - name: s025-default
        resources:
        - {name: cpu, nominalQuota: '48'}
        - {lendingLimit: 448Gi, name: memory, nominalQuota: 1Ti}
    stopPolicy: None
  status:
    conditions:
    - {lastTransitionTime: '2026-12-29T05:00:12Z', message: Can admit new workloads, reason: Ready, status: 'True', type: Active}
    flavorsReservation:
    - name: s025-a100
      resources:
      - {name: nvidia.com/gpu, total: '4'}
    - name: s025-spot
      resources:
      - {name: nvidia.com/gpu, total: '0'}
    - name: s025-h100
      resources:
      - {name: nvidia.com/gpu, total: '0'}
    - name: s025-default
      resources:
      - {name: cpu, total: '8'}
      - {name: memory, total: 32Gi}
    pendingWorkloads: 0
- apiVersion: kueue.x-k8s.io/v1beta2
  kind: ClusterQueue
  metadata: {creationTimestamp: '2026-12-29T05:00:12Z', name: s025-b, uid: 89ec17f2-d13a-42a3-8798-b52a1f0e4955}
  spec:
    cohortName: s025-research
    flavorFungibility: {whenCanBorrow: MayStopSearch, whenCanPreempt: TryNextFlavor}
    namespaceSelector: {}
    preemption:
      borrowWithinCohort: {policy: Never}
      reclaimWithinCohort: Never
      withinClusterQueue: Never
    queueingStrategy: BestEffortFIFO
    resourceGroups:
    - coveredResources: [nvidia.com/gpu]
      flavors:
      - name: s025-h100
        resources:
        - {lendingLimit: '0', name: nvidia.com/gpu, nominalQuota: '6'}
      - name: s025-spot
        resources:
        - {lendingLimit: '4', name: nvidia.com/gpu, nominalQuota: '6'}
    - coveredResources: [cpu, memory]
      flavors:
      - name: s025-default
        resources:
        - {borrowingLimit: '0', name: cpu, nominalQuota: '256'}
        - {name: memory, nominalQuota: 2Ti}
    stopPolicy: None
  status:
    conditions:
    - {lastTransitionTime: '2026-12-29T05:00:12Z', message: Can admit new workloads, reason: Ready, status: 'True', type: Active}
    flavorsReservation:
    - name: s025-h100
      resources:
      - {name: nvidia.com/gpu, total: '0'}
    - name: s025-spot
      resources:
      - {name: nvidia.com/gpu, total: '4'}
    - name: s025-default
      resources:
      - {name: cpu, total: '16'}
      - {name: memory, total: 64Gi}
    pendingWorkloads: 1
- apiVersion: kueue.x-k8s.io/v1beta2
  kind: LocalQueue
  metadata: {creationTimestamp: '2026-12-29T05:00:16Z', name: gpus, namespace: s025-a, uid: 26dd749d-a450-4b41-bc36-5343bc2fe108}
  spec: {clusterQueue: s025-a, stopPolicy: None}
- apiVersion: kueue.x-k8s.io/v1beta2
  kind: LocalQueue
  metadata: {creationTimestamp: '2026-12-29T05:00:16Z', name: gpus, namespace: s025-b, uid: 2bfe21fb-b531-4641-b26e-dad889e9b53b}
  spec: {clusterQueue: s025-b, stopPolicy: None}
- apiVersion: kueue.x-k8s.io/v1beta2
  kind: WorkloadPriorityClass
  metadata: {creationTimestamp: '2026-12-29T05:00:20Z', name: s025-high, uid: 2708e4ee-8778-411c-9871-7d4e37348ac4}
  value: 1000
- apiVersion: kueue.x-k8s.io/v1beta2
  kind: WorkloadPriorityClass
  metadata: {creationTimestamp: '2026-12-29T05:00:20Z', name: s025-low, uid: 4ca5d66e-9828-435a-a18d-505c8781cb9e}
  value: 10
- apiVersion: kueue.x-k8s.io/v1beta2
  kind: WorkloadPriorityClass
  metadata: {creationTimestamp: '2026-12-29T05:00:20Z', name: s025-mid, uid: 26530a28-1092-4da3-b8c0-f5354b7b151b}
  value: 100
- apiVersion: kueue.x-k8s.io/v1beta2
  kind: Workload
  metadata:
    creationTimestamp: '2026-12-29T05:00:43Z'
    labels: {}
    name: job-j1-1b29a
    namespace: s025-a
    ownerReferences:
    - {apiVersion: batch/v1, controller: true, kind: Job, name: j1, uid: 8b48c9a0-b2bf-42a9-be77-b1320369e9d8}
    uid: 67de5b86-12d6-46fb-af5c-2bc568e12654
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
          tolerations:
          - {effect: NoSchedule, key: example.com/h100, operator: Exists}
          - {effect: NoSchedule, key: example.com/a100, operator: Exists}
      topologyRequest: {}
    priority: 10
    priorityClassRef: {group: kueue.x-k8s.io, kind: WorkloadPriorityClass, name: s025-low}
    queueName: gpus
  status:
    admission:
      clusterQueue: s025-a
      podSetAssignments:
      - count: 2
        flavors: {cpu: s025-default, memory: s025-default, nvidia.com/gpu: s025-a100}
        name: main
        resourceUsage: {cpu: '8', memory: 32Gi, nvidia.com/gpu: '4'}
    conditions:
    - {lastTransitionTime: '2026-12-29T05:00:44Z', message: Quota reserved in ClusterQueue s025-a, reason: QuotaReserved, status: 'True', type: QuotaReserved}
    - {lastTransitionTime: '2026-12-29T05:00:44Z', message: The workload is admitted, reason: Admitted, status: 'True', type: Admitted}
    - {lastTransitionTime: '2026-12-29T05:00:50Z', message: Not all pods are ready or succeeded, reason: WaitForStart, status: 'False', type: PodsReady}
- apiVersion: kueue.x-k8s.io/v1beta2
  kind: Workload
  metadata:
    creationTimestamp: '2026-12-29T05:00:28Z'
    labels: {}
    name: job-j0-fc76a
    namespace: s025-b
    ownerReferences:
    - {apiVersion: batch/v1, controller: true, kind: Job, name: j0, uid: 4788b627-f26d-40a5-b36c-f556deebd09a}
    uid: fab07cb4-04ee-48af-8ace-f773270d2e33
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
          tolerations:
          - {effect: NoSchedule, key: example.com/a100, operator: Exists}
      topologyRequest: {}
    priority: 100
    priorityClassRef: {group: kueue.x-k8s.io, kind: WorkloadPriorityClass, name: s025-mid}
    queueName: gpus
  status:
    admission:
      clusterQueue: s025-b
      podSetAssignments:
      - count: 2
        flavors: {cpu: s025-default, memory: s025-default, nvidia.com/gpu: s025-spot}
        name: main
        resourceUsage: {cpu: '16', memory: 64Gi, nvidia.com/gpu: '4'}
    conditions:
    - {lastTransitionTime: '2026-12-29T05:00:28Z', message: Quota reserved in ClusterQueue s025-b, reason: QuotaReserved, status: 'True', type: QuotaReserved}
    - {lastTransitionTime: '2026-12-29T05:00:28Z', message: The workload is admitted, reason: Admitted, status: 'True', type: Admitted}
    - {lastTransitionTime: '2026-12-29T05:00:32Z', message: Not all pods are ready or succeeded, reason: WaitForStart, status: 'False', type: PodsReady}
- apiVersion: kueue.x-k8s.io/v1beta2
  kind: Workload
  metadata:
    creationTimestamp: '2026-12-29T05:01:06Z'
    labels: {}
    name: job-j2-2b785
    namespace: s025-b
    ownerReferences:
    - {apiVersion: batch/v1, controller: true, kind: Job, name: j2, uid: 1f500c1e-3444-43aa-8259-aef8e692ac1b}
    uid: de8f8189-5dbe-4ba7-b2d6-b9fa6d6ae008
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
              requests: {cpu: '4', memory: 32Gi}
          initContainers:
          - name: fetch
            resources:
              requests: {cpu: '12'}
          nodeSelector: {nvidia.com/gpu.product: NVIDIA-A100-SXM4-80GB}
          tolerations:
          - {effect: NoSchedule, key: example.com/a100, operator: Exists}
      topologyRequest: {}
    priority: 100
    priorityClassRef: {group: kueue.x-k8s.io, kind: WorkloadPriorityClass, name: s025-mid}
    queueName: gpus
  status:
    conditions:
    - {lastTransitionTime: '2026-12-29T05:01:07Z', message: 'couldn''t assign flavors to pod set main: flavor s025-spot doesn''t match node affinity,
        untolerated taint {example.com/h100 true NoSchedule <nil>} in flavor s025-h100', reason: Pending, status: 'False', type: QuotaReserved}
    - {lastTransitionTime: '2026-12-29T05:01:14Z', message: Not all pods are ready or succeeded, reason: WaitForStart, status: 'False', type: PodsReady}
    resourceRequests:
    - name: main
      resources: {cpu: '12', memory: 32Gi, nvidia.com/gpu: '1'}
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
