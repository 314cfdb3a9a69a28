features: [waiting, strict-fifo, fungibility, flavor-taints, init-container, pod-priority, others-pending, no-message]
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
    namespace: s180-b
    labels: {kueue.x-k8s.io/queue-name: gpus, kueue.x-k8s.io/priority-class: s180-low}
  spec:
    parallelism: 1
    completions: 1
    suspend: true
    template:
      spec:
        containers:
        - name: main
          resources:
            requests: {cpu: '8', memory: 64Gi}
            limits: {nvidia.com/gpu: '4'}
        initContainers:
        - name: fetch
          resources:
            requests: {cpu: '12'}
        tolerations:
        - {key: example.com/l4, operator: Exists, effect: NoSchedule}
        priorityClassName: s180-pods
cluster:
- apiVersion: v1
  kind: Node
  metadata:
    name: s180-h100-0
    uid: 46830025-79f5-4309-9ccb-8058f6fa3502
    creationTimestamp: '2026-12-29T05:12:14Z'
    labels: {example.com/capacity: reserved, kubernetes.io/hostname: s180-h100-0, nvidia.com/gpu.product: NVIDIA-H100-80GB-HBM3}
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
    name: s180-h100-1
    uid: d2e6a4f4-57d4-4941-993e-fc3768af327d
    creationTimestamp: '2026-12-29T05:12:14Z'
    labels: {example.com/capacity: reserved, kubernetes.io/hostname: s180-h100-1, nvidia.com/gpu.product: NVIDIA-H100-80GB-HBM3}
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
    name: s180-h100-2
    uid: 4e96b18d-b05d-4916-b028-77ef02fc29ce
    creationTimestamp: '2026-12-29T05:12:14Z'
    labels: {example.com/capacity: reserved, kubernetes.io/hostname: s180-h100-2, nvidia.com/gpu.product: NVIDIA-H100-80GB-HBM3}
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
    name: s180-l4-0
    uid: 742f8b1d-d040-499b-9229-295ddb984620
    creationTimestamp: '2026-12-29T05:12:14Z'
    labels: {example.com/capacity: on-demand, kubernetes.io/hostname: s180-l4-0, nvidia.com/gpu.product: NVIDIA-L4}
  spec:
    taints:
    - {key: example.com/l4, value: 'true', effect: NoSchedule}
  status:
    capacity: {cpu: '96', memory: 768Gi, nvidia.com/gpu: '8', pods: '110'}
    allocatable: {cpu: '96', memory: 768Gi, nvidia.com/gpu: '8', pods: '110'}
    conditions:
    - {type: Ready, status: 'True'}
- apiVersion: v1
  kind: Node
  metadata:
    name: s180-l4-1
    uid: efa615e0-ba2b-412f-a9a4-d11fa6d06844
    creationTimestamp: '2026-12-29T05:12:14Z'
    labels: {example.com/capacity: on-demand, kubernetes.io/hostname: s180-l4-1, nvidia.com/gpu.product: NVIDIA-L4}
  spec:
    taints:
    - {key: example.com/l4, value: 'true', effect: NoSchedule}
  status:
    capacity: {cpu: '96', memory: 768Gi, nvidia.com/gpu: '8', pods: '110'}
    allocatable: {cpu: '96', memory: 768Gi, nvidia.com/gpu: '8', pods: '110'}
    conditions:
    - {type: Ready, status: 'True'}
- apiVersion: v1
  kind: Namespace
  metadata:
    name: s180-a
    uid: 5be35047-8638-4c55-b54c-c89f3fcb9eff
    creationTimestamp: '2026-12-29T05:12:15Z'
    labels: {kubernetes.io/metadata.name: s180-a, team: a}
  spec: {}
  status: {phase: Active}
- apiVersion: v1
  kind: Namespace
  metadata:
    name: s180-b
    uid: cf846093-f933-473f-8f89-91ed00f7a0c4
    creationTimestamp: '2026-12-29T05:12:15Z'
    labels: {kubernetes.io/metadata.name: s180-b, team: b}
  spec: {}
  status: {phase: Active}
- apiVersion: scheduling.k8s.io/v1
  kind: PriorityClass
  metadata: {name: s180-pods, uid: 1c589ea8-8856-44a4-9873-021c2471f928, creationTimestamp: '2026-12-29T05:12:16Z'}
  value: 500
  preemptionPolicy: PreemptLowerPriority
- apiVersion: kueue.x-k8s.io/v1beta2
  kind: ResourceFlavor
  metadata: {creationTimestamp: '2026-12-29T05:12:16Z', name: s180-h100, uid: e6b615c6-687f-4179-9d35-b4f389f4e3db}
  spec:
    nodeLabels: {example.com/capacity: reserved, nvidia.com/gpu.product: NVIDIA-H100-80GB-HBM3}
    nodeTaints:
    - {effect: NoSchedule, key: example.com/h100, value: 'true'}
- apiVersion: kueue.x-k8s.io/v1beta2
  kind: ResourceFlavor
  metadata: {creationTimestamp: '2026-12-29T05:12:16Z', name: s180-l4, uid: 93999786-ccc8-412d-9dba-51fdfef91c9a}
  spec:
    nodeLabels: {example.com/capacity: on-demand, nvidia.com/gpu.product: NVIDIA-L4}
    nodeTaints:
    - {effect: NoSchedule, key: example.com/l4, value: 'true'}
- apiVersion: kueue.x-k8s.io/v1beta2
  kind: ClusterQueue
  metadata: {creationTimestamp: '2026-12-29T05:12:19Z', name: s180-a, uid: 8877264d-17aa-443a-a891-5e3bbf97837e}
  spec:
    flavorFungibility: {whenCanBorrow: MayStopSearch, whenCanPreempt: TryNextFlavor}
    namespaceSelector:
      matchLabels: {team: a}
    preemption:
      borrowWithinCohort: {policy: Never}
      reclaimWithinCohort: Never
      withinClusterQueue: Never
    queueingStrategy: BestEffortFIFO
    resourceGroups:
    - coveredResources: [cpu, memory, nvidia.com/gpu]
      flavors:
      - name: s180-h100
        resources:
        - {name: cpu, nominalQuota: '64'}
        - {name: memory, nominalQuota: 512Gi}
        - {name: nvidia.com/gpu, nominalQuota: '8'}
      - name: s180-l4
        resources:
        - {name: cpu, nominalQuota: '32'}
        - {name: memory, nominalQuota: 256Gi}
        - {name: nvidia.com/gpu, nominalQuota: '4'}
    stopPolicy: None
  status:
    conditions:
    - {lastTransitionTime: '2026-12-29T05:12:19Z', message: Can admit new workloads, reason: Ready, status: 'True', type: Active}
    flavorsReservation:
    - name: s180-h100
      resources:
      - {name: cpu, total: '24'}
      - {name: memory, total: 192Gi}
      - {name: nvidia.com/gpu, total: '6'}
    - name: s180-l4
      resources:
      - {name: cpu, total: '0'}
      - {name: memory, total: '0'}
      - {name: nvidia.com/gpu, total: '0'}
    pendingWorkloads: 0
- apiVersion: kueue.x-k8s.io/v1beta2
  kind: ClusterQueue
  metadata: {creationTimestamp: '2026-12-29T05:12:19Z', name: s180-b, uid: 425c220e-527d-4b37-9c62-a0c1869c717b}
  spec:
    flavorFungibility: {preference: PreemptionOverBorrowing, whenCanBorrow: TryNextFlavor, whenCanPreempt: TryNextFlavor}
    namespaceSelector: {}
    preemption:
      borrowWithinCohort: {policy: Never}
      reclaimWithinCohort: Any
      withinClusterQueue: LowerOrNewerEqualPriority
    queueingStrategy: StrictFIFO
    resourceGroups:
    - coveredResources: [cpu, memory, nvidia.com/gpu]
      flavors:
      - name: s180-h100
        resources:
        - {name: cpu, nominalQuota: '48'}
        - {name: memory, nominalQuota: 384Gi}
        - {name: nvidia.com/gpu, nominalQuota: '6'}
      - name: s180-l4
        resources:
        - {name: cpu, nominalQuota: '24'}
        - {name: memory, nominalQuota: 512Gi}
        - {name: nvidia.com/gpu, nominalQuota: '8'}
    stopPolicy: None
  status:
    conditions:
    - {lastTransitionTime: '2026-12-29T05:12:19Z', message: Can admit new workloads, reason: Ready, status: 'True', type: Active}
    flavorsReservation:
    - name: s180-h100
      resources:
      - {name: cpu, total: '4'}
      - {name: memory, total: 64Gi}
      - {name: nvidia.com/gpu, total: '2'}
    - name: s180-l4
      resources:
      - {name: cpu, total: '0'}
      - {name: memory, total: '0'}
      - {name: nvidia.com/gpu, total: '0'}
    pendingWorkloads: 3
- apiVersion: kueue.x-k8s.io/v1beta2
  kind: LocalQueue
  metadata: {creationTimestamp: '2026-12-29T05:12:21Z', name: gpus, namespace: s180-a, uid: 4f1fa939-c8d8-47c3-ab39-6ed46e27a114}
  spec: {clusterQueue: s180-a, stopPolicy: None}
- apiVersion: kueue.x-k8s.io/v1beta2
  kind: LocalQueue
  metadata: {creationTimestamp: '2026-12-29T05:12:21Z', name: gpus, namespace: s180-b, uid: 26eb8bf4-40f5-4238-8069-3e6b26743d36}
  spec: {clusterQueue: s180-b, stopPolicy: None}
- apiVersion: kueue.x-k8s.io/v1beta2
  kind: WorkloadPriorityClass
  metadata: {creationTimestamp: '2026-12-29T05:12:23Z', name: s180-high, uid: bae44275-5885-4f11-8ebe-c24483e48b48}
  value: 1000
- apiVersion: kueue.x-k8s.io/v1beta2
  kind: WorkloadPriorityClass
  metadata: {creationTimestamp: '2026-12-29T05:12:23Z', name: s180-low, uid: d4e1b627-be56-4b40-8a1b-c73b73b89044}
  value: 10
- apiVersion: kueue.x-k8s.io/v1beta2
  kind: WorkloadPriorityClass
  metadata: {creationTimestamp: '2026-12-29T05:12:23Z', name: s180-mid, uid: bec7874a-4b26-4055-9454-2d4e1a8baa47}
  value: 100
- apiVersion: kueue.x-k8s.io/v1beta2
  kind: Workload
  metadata:
    creationTimestamp: '2026-12-29T05:12:27Z'
    labels: {}
    name: job-j0-3f3f3
    namespace: s180-a
    ownerReferences:
    - {apiVersion: batch/v1, controller: true, kind: Job, name: j0, uid: 257359f2-a974-4bfe-a727-58a35b27446c}
    uid: 26f29509-787b-4b29-8b8b-8e83fe1ddcc5
  spec:
    active: true
    podSets:
    - count: 1
      name: main
      template:
        metadata:
          labels: {batch.kubernetes.io/job-name: j0}
        spec:
          affinity:
            nodeAffinity:
              requiredDuringSchedulingIgnoredDuringExecution:
                nodeSelectorTerms:
                - matchExpressions:
                  - key: example.com/capacity
                    operator: NotIn
                    values: [on-demand]
          containers:
          - name: main
            resources:
              limits: {nvidia.com/gpu: '4'}
              requests: {cpu: '16', memory: 128Gi}
          tolerations:
          - {effect: NoSchedule, key: example.com/h100, operator: Exists}
          - {effect: NoSchedule, key: example.com/l4, operator: Exists}
      topologyRequest: {}
    priority: 100
    priorityClassRef: {group: kueue.x-k8s.io, kind: WorkloadPriorityClass, name: s180-mid}
    queueName: gpus
  status:
    admission:
      clusterQueue: s180-a
      podSetAssignments:
      - count: 1
        flavors: {cpu: s180-h100, memory: s180-h100, nvidia.com/gpu: s180-h100}
        name: main
        resourceUsage: {cpu: '16', memory: 128Gi, nvidia.com/gpu: '4'}
    conditions:
    - {lastTransitionTime: '2026-12-29T05:12:28Z', message: Not all pods are ready or succeeded, reason: WaitForStart, status: 'False', type: PodsReady}
    - {lastTransitionTime: '2026-12-29T05:12:28Z', message: Quota reserved in ClusterQueue s180-a, reason: QuotaReserved, status: 'True', type: QuotaReserved}
    - {lastTransitionTime: '2026-12-29T05:12:28Z', message: The workload is admitted, reason: Admitted, status: 'True', type: Admitted}
- apiVersion: kueue.x-k8s.io/v1beta2
  kind: Workload
  metadata:
    creationTimestamp: '2026-12-29T05:12:35Z'
    labels: {}
    name: job-j1-3e11f
    namespace: s180-a
    ownerReferences:
    - {apiVersion: batch/v1, controller: true, kind: Job, name: j1, uid: 221b4c73-99ae-4c09-a2d3-4a101262ad10}
    uid: c3ca5486-0a4a-4432-b4f3-0fcbebd5f807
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
              requests: {cpu: '4', memory: 32Gi}
          tolerations:
          - {effect: NoSchedule, key: example.com/h100, operator: Exists}
          - {effect: NoSchedule, key: example.com/l4, operator: Exists}
      topologyRequest: {}
    priority: 10
    priorityClassRef: {group: kueue.x-k8s.io, kind: WorkloadPriorityClass, name: s180-low}
    queueName: gpus
  status:
    admission:
      clusterQueue: s180-a
      podSetAssignments:
      - count: 2
        flavors: {cpu: s180-h100, memory: s180-h100, nvidia.com/gpu: s180-h100}
        name: main
        resourceUsage: {cpu: '8', memory: 64Gi, nvidia.com/gpu: '2'}
    conditions:
    - {lastTransitionTime: '2026-12-29T05:12:35Z', message: Not all pods are ready or succeeded, reason: WaitForStart, status: 'False', type: PodsReady}
    - {lastTransitionTime: '2026-12-29T05:12:35Z', message: Quota reserved in ClusterQueue s180-a, reason: QuotaReserved, status: 'True', type: QuotaReserved}
    - {lastTransitionTime: '2026-12-29T05:12:35Z', message: The workload is admitted, reason: Admitted, status: 'True', type: Admitted}
- apiVersion: kueue.x-k8s.io/v1beta2
  kind: Workload
  metadata:
    creationTimestamp: '2026-12-29T05:12:44Z'
    labels: {}
    name: job-j2-6244b
    namespace: s180-b
    ownerReferences:
    - {apiVersion: batch/v1, controller: true, kind: Job, name: j2, uid: fec58be1-bd1b-4856-a5b4-7b62d3226cb7}
    uid: c9ddf549-c082-45fc-bd47-097c2f67a5a0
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
          initContainers:
          - name: fetch
            resources:
              requests: {cpu: '12'}
      topologyRequest: {}
    priority: 0
    queueName: gpus
  status:
    conditions:
    - {lastTransitionTime: '2026-12-29T05:12:45Z', message: 'couldn''t assign flavors to pod set main: untolerated taint {example.com/h100 true
        NoSchedule <nil>} in flavor s180-h100, untolerated taint {example.com/l4 true NoSchedule <nil>} in flavor s180-l4', reason: Pending, status: 'False',
      type: QuotaReserved}
    - {lastTransitionTime: '2026-12-29T05:12:45Z', message: Not all pods are ready or succeeded, reason: WaitForStart, status: 'False', type: PodsReady}
    resourceRequests:
    - name: main
      resources: {cpu: '12', memory: 64Gi, nvidia.com/gpu: '4'}
- apiVersion: kueue.x-k8s.io/v1beta2
  kind: Workload
  metadata:
    creationTimestamp: '2026-12-29T05:12:53Z'
    labels: {}
    name: job-j3-f2799
    namespace: s180-b
    ownerReferences:
    - {apiVersion: batch/v1, controller: true, kind: Job, name: j3, uid: e0928dad-ac9f-46d7-9bd2-257e72ea46c4}
    uid: 84756aaf-7347-4026-bf7e-3339fbc181e4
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
              limits: {cpu: '2', memory: 32Gi, nvidia.com/gpu: '1'}
          priorityClassName: s180-pods
          tolerations:
          - {effect: NoSchedule, key: example.com/h100, operator: Exists}
          - {effect: NoSchedule, key: example.com/l4, operator: Exists}
      topologyRequest: {}
    priority: 100
    priorityClassRef: {group: kueue.x-k8s.io, kind: WorkloadPriorityClass, name: s180-mid}
    queueName: gpus
  status:
    admission:
      clusterQueue: s180-b
      podSetAssignments:
      - count: 2
        flavors: {cpu: s180-h100, memory: s180-h100, nvidia.com/gpu: s180-h100}
        name: main
        resourceUsage: {cpu: '4', memory: 64Gi, nvidia.com/gpu: '2'}
    conditions:
    - {lastTransitionTime: '2026-12-29T05:12:53Z', message: Quota reserved in ClusterQueue s180-b, reason: QuotaReserved, status: 'True', type: QuotaReserved}
    - {lastTransitionTime: '2026-12-29T05:12:53Z', message: The workload is admitted, reason: Admitted, status: 'True', type: Admitted}
    - {lastTransitionTime: '2026-12-29T05:12:54Z', message: Not all pods are ready or succeeded, reason: WaitForStart, status: 'False', type: PodsReady}
- apiVersion: kueue.x-k8s.io/v1beta2
  kind: Workload
  metadata:
    creationTimestamp: '2026-12-29T05:13:00Z'
    labels: {}
    name: job-j4-999e2
    namespace: s180-b
    ownerReferences:
    - {apiVersion: batch/v1, controller: true, kind: Job, name: j4, uid: 25a04699-0c51-42e9-a9df-c40e174598a1}
    uid: c8c5904c-56f6-4dca-a1fd-c718c42f7515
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
              requests: {cpu: '16', memory: 64Gi}
          nodeSelector: {nvidia.com/gpu.product: NVIDIA-L4}
          priorityClassName: s180-pods
          tolerations:
          - {effect: NoSchedule, key: example.com/h100, operator: Exists}
      topologyRequest: {}
    priority: 10
    priorityClassRef: {group: kueue.x-k8s.io, kind: WorkloadPriorityClass, name: s180-low}
    queueName: gpus
  status:
    conditions:
    - {lastTransitionTime: '2026-12-29T05:13:01Z', message: 'couldn''t assign flavors to pod set main: flavor s180-h100 doesn''t match node affinity,
        untolerated taint {example.com/l4 true NoSchedule <nil>} in flavor s180-l4', reason: Pending, status: 'False', type: QuotaReserved}
    - {lastTransitionTime: '2026-12-29T05:13:01Z', message: Not all pods are ready or succeeded, reason: WaitForStart, status: 'False', type: PodsReady}
    resourceRequests:
    - name: main
      resources: {cpu: '16', memory: 64Gi, nvidia.com/gpu: '4'}
- apiVersion: kueue.x-k8s.io/v1beta2
  kind: Workload
  metadata:
    creationTimestamp: '2026-12-29T05:13:07Z'
    labels: {}
    name: job-j5-5ea01
    namespace: s180-b
    ownerReferences:
    - {apiVersion: batch/v1, controller: true, kind: Job, name: j5, uid: 900ac0d2-eb84-4371-91f3-b0efb63c2144}
    uid: ffc692b3-8951-4a04-bd64-01d112b87bf8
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
              limits: {nvidia.com/gpu: '2'}
              requests: {cpu: '16', memory: 64Gi}
          priorityClassName: s180-pods
          tolerations:
          - {effect: NoSchedule, key: example.com/l4, operator: Exists}
      topologyRequest: {}
    priority: 10
    priorityClassRef: {group: kueue.x-k8s.io, kind: WorkloadPriorityClass, name: s180-low}
    queueName: gpus
  status:
    conditions:
    - {lastTransitionTime: '2026-12-29T05:13:07Z', message: Not all pods are ready or succeeded, reason: WaitForStart, status: 'False', type: PodsReady}
- apiVersion: v1
  kind: PodList
  items: []
- apiVersion: v1
  kind: ResourceQuotaList
  items: []
- apiVersion: v1
  kind: LimitRangeList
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
