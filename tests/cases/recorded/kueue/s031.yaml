features: [borrowing, borrows, cohort, lending-limit, node-affinity]
kueue:
  state: [admitted]
  flavors: {cpu: s031-spot, memory: s031-spot, nvidia.com/gpu: s031-spot}
  preempted: []
  message: Quota reserved in ClusterQueue s031-a
job:
  apiVersion: batch/v1
  kind: Job
  metadata:
    name: probe
    namespace: s031-a
    labels: {kueue.x-k8s.io/queue-name: gpus}
  spec:
    parallelism: 1
    completions: 1
    suspend: true
    template:
      spec:
        containers:
        - name: main
          resources:
            requests: {cpu: 3000m, memory: 16Gi}
            limits: {nvidia.com/gpu: '2'}
        affinity:
          nodeAffinity:
            requiredDuringSchedulingIgnoredDuringExecution:
              nodeSelectorTerms:
              - matchExpressions:
                - key: example.com/capacity
                  operator: In
                  values: [spot]
cluster:
- apiVersion: v1
  kind: Node
  metadata:
    name: s031-spot-0
    uid: 111592f5-a66a-4130-ae34-af60b148b68e
    creationTimestamp: '2026-12-29T05:00:08Z'
    labels: {example.com/capacity: spot, kubernetes.io/hostname: s031-spot-0, nvidia.com/gpu.product: NVIDIA-H100-80GB-HBM3}
  spec:
    taints:
    - {key: example.com/spot, value: 'true', effect: NoSchedule}
  status:
    capacity: {cpu: '96', memory: 768Gi, nvidia.com/gpu: '8', pods: '110'}
    allocatable: {cpu: '96', memory: 768Gi, nvidia.com/gpu: '8', pods: '110'}
    conditions:
    - {type: Ready, status: 'True'}
- apiVersion: v1
  kind: Node
  metadata:
    name: s031-spot-1
    uid: bbd40abb-98bf-4ddb-8159-a16b36c8a1e9
    creationTimestamp: '2026-12-29T05:00:08Z'
    labels: {example.com/capacity: spot, kubernetes.io/hostname: s031-spot-1, nvidia.com/gpu.product: NVIDIA-H100-80GB-HBM3}
  spec:
    taints:
    - {key: example.com/spot, value: 'true', effect: NoSchedule}
  status:
    capacity: {cpu: '96', memory: 768Gi, nvidia.com/gpu: '8', pods: '110'}
    allocatable: {cpu: '96', memory: 768Gi, nvidia.com/gpu: '8', pods: '110'}
    conditions:
    - {type: Ready, status: 'True'}
- apiVersion: v1
  kind: Node
  metadata:
    name: s031-spot-2
    uid: 50ac380f-783d-4d53-86cf-5f0e37da7ef5
    creationTimestamp: '2026-12-29T05:00:08Z'
    labels: {example.com/capacity: spot, kubernetes.io/hostname: s031-spot-2, nvidia.com/gpu.product: NVIDIA-H100-80GB-HBM3}
  spec:
    taints:
    - {key: example.com/spot, value: 'true', effect: NoSchedule}
  status:
    capacity: {cpu: '96', memory: 768Gi, nvidia.com/gpu: '8', pods: '110'}
    allocatable: {cpu: '96', memory: 768Gi, nvidia.com/gpu: '8', pods: '110'}
    conditions:
    - {type: Ready, status: 'True'}
- apiVersion: v1
  kind: Namespace
  metadata:
    name: s031-a
    uid: 124d7707-abad-45c2-9dc2-f2baee1c7936
    creationTimestamp: '2026-12-29T05:00:09Z'
    labels: {kubernetes.io/metadata.name: s031-a, team: a}
  spec: {}
  status: {phase: Active}
- apiVersion: v1
  kind: Namespace
  metadata:
    name: s031-b
    uid: a05ac07c-8b3d-486d-8a7d-35261580a5d1
    creationTimestamp: '2026-12-29T05:00:09Z'
    labels: {kubernetes.io/metadata.name: s031-b, team: b}
  spec: {}
  status: {phase: Active}
- apiVersion: kueue.x-k8s.io/v1beta2
  kind: ResourceFlavor
  metadata: {creationTimestamp: '2026-12-29T05:00:10Z', name: s031-spot, uid: fa624c93-8216-4d40-a6c2-a8c1a3768734}
  spec:
    nodeLabels: {example.com/capacity: spot, nvidia.com/gpu.product: NVIDIA-H100-80GB-HBM3}
    tolerations:
    - {effect: NoSchedule, key: example.com/spot, operator: Exists}
- apiVersion: kueue.x-k8s.io/v1beta2
  kind: ClusterQueue
  metadata: {creationTimestamp: '2026-12-29T05:00:12Z', name: s031-a, uid: 0e02f0ad-b2f2-48fd-a4ec-d69c39c43e87}
  spec:
    cohortName: s031-org
    flavorFungibility: {whenCanBorrow: MayStopSearch, whenCanPreempt: TryNextFlavor}
    namespaceSelector: {}
    preemption:
      borrowWithinCohort: {policy: Never}
      reclaimWithinCohort: LowerPriority
      withinClusterQueue: LowerPriority
    queueingStrategy: BestEffortFIFO
    resourceGroups:
    - coveredResources: [cpu, memory, nvidia.com/gpu]
      flavors:
      - name: s031-spot
        resources:
        - {lendingLimit: '12', name: cpu, nominalQuota: '18'}
        - {lendingLimit: 256Gi, name: memory, nominalQuota: 384Gi}
        - {lendingLimit: '4', name: nvidia.com/gpu, nominalQuota: '6'}
    stopPolicy: None
  status:
    conditions:
    - {lastTransitionTime: '2026-12-29T05:00:12Z', message: Can admit new workloads, reason: Ready, status: 'True', type: Active}
    flavorsReservation:
    - name: s031-spot
      resources:
      - {name: cpu, total: '33'}
      - {name: memory, total: 192Gi}
      - {name: nvidia.com/gpu, total: '9'}
    pendingWorkloads: 0
- apiVersion: kueue.x-k8s.io/v1beta2
  kind: ClusterQueue
  metadata: {creationTimestamp: '2026-12-29T05:00:12Z', name: s031-b, uid: cbc77bf2-c6f8-4318-9f83-bad783b4e749}
  spec:
    cohortName: s031-org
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
      - name: s031-spot
        resources:
        - {name: cpu, nominalQuota: '48'}
        - {name: memory, nominalQuota: 384Gi}
        - {name: nvidia.com/gpu, nominalQuota: '6'}
    stopPolicy: None
  status:
    conditions:
    - {lastTransitionTime: '2026-12-29T05:00:12Z', message: Can admit new workloads, reason: Ready, status: 'True', type: Active}
    flavorsReservation:
    - name: s031-spot
      resources:
      - {name: cpu, total: 1500m}
      - {name: memory, total: 32Gi}
      - {name: nvidia.com/gpu, total: '1'}
    pendingWorkloads: 0
- apiVersion: kueue.x-k8s.io/v1beta2
  kind: LocalQueue
  metadata: {creationTimestamp: '2026-12-29T05:00:16Z', name: gpus, namespace: s031-a, uid: ba8f7781-217a-4a8e-97ba-fb6296e4365d}
  spec: {clusterQueue: s031-a, stopPolicy: None}
- apiVersion: kueue.x-k8s.io/v1beta2
  kind: LocalQueue
  metadata: {creationTimestamp: '2026-12-29T05:00:16Z', name: gpus, namespace: s031-b, uid: c586e223-4177-45f6-aa56-e7b65f72ec4b}
  spec: {clusterQueue: s031-b, stopPolicy: None}
- apiVersion: kueue.x-k8s.io/v1beta2
  kind: WorkloadPriorityClass
  metadata: {creationTimestamp: '2026-12-29T05:00:21Z', name: s031-high, uid: b3e31844-aa60-4146-b75d-632be5ee2713}
  value: 1000
- apiVersion: kueue.x-k8s.io/v1beta2
  kind: WorkloadPriorityClass
  metadata: {creationTimestamp: '2026-12-29T05:00:21Z', name: s031-low, uid: 3dfd7f1f-d4fe-4e31-95e1-589b36968bea}
  value: 10
- apiVersion: kueue.x-k8s.io/v1beta2
  kind: WorkloadPriorityClass
  metadata: {creationTimestamp: '2026-12-29T05:00:21Z', name: s031-mid, uid: 68c9f1d1-9fb0-46b6-b8ce-d7566e02be87}
  value: 100
- apiVersion: kueue.x-k8s.io/v1beta2
  kind: Workload
  metadata:
    creationTimestamp: '2026-12-29T05:00:44Z'
    labels: {}
    name: job-j1-739ba
    namespace: s031-a
    ownerReferences:
    - {apiVersion: batch/v1, controller: true, kind: Job, name: j1, uid: 19711658-574f-43a0-a3ef-fb1bcfea83f8}
    uid: 7399c97d-e3b7-468a-a049-2d6be9954b65
  spec:
    active: true
    podSets:
    - count: 3
      name: main
      template:
        metadata:
          labels: {batch.kubernetes.io/job-name: j1}
        spec:
          containers:
          - name: main
            resources:
              limits: {nvidia.com/gpu: '2'}
              requests: {cpu: '3', memory: 32Gi}
      topologyRequest: {}
    priority: 0
    queueName: gpus
  status:
    admission:
      clusterQueue: s031-a
      podSetAssignments:
      - count: 3
        flavors: {cpu: s031-spot, memory: s031-spot, nvidia.com/gpu: s031-spot}
        name: main
        resourceUsage: {cpu: '9', memory: 96Gi, nvidia.com/gpu: '6'}
    conditions:
    - {lastTransitionTime: '2026-12-29T05:00:45Z', message: Quota reserved in ClusterQueue s031-a, reason: QuotaReserved, status: 'True', type: QuotaReserved}
    - {lastTransitionTime: '2026-12-29T05:00:45Z', message: The workload is admitted, reason: Admitted, status: 'True', type: Admitted}
    - {lastTransitionTime: '2026-12-29T05:00:51Z', message: Not all pods are ready or succeeded, reason: WaitForStart, status: 'False', type: PodsReady}
- apiVersion: kueue.x-k8s.io/v1beta2
  kind: Workload
  metadata:
    creationTimestamp: '2026-12-29T05:01:07Z'
    labels: {}
    name: job-j2-b8d1e
    namespace: s031-a
    ownerReferences:
    - {apiVersion: batch/v1, controller: true, kind: Job, name: j2, uid: 23848ecb-8e9b-45e1-b314-67bf47f1ebb6}
    uid: 839c173c-128e-44d0-b536-89f8c1e33d54
  spec:
    active: true
    podSets:
    - count: 3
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
                    operator: In
                    values: [spot]
          containers:
          - name: main
            resources:
              limits: {nvidia.com/gpu: '1'}
              requests: {cpu: '8', memory: 32Gi}
      topologyRequest: {}
    priority: 0
    queueName: gpus
  status:
    admission:
      clusterQueue: s031-a
      podSetAssignments:
      - count: 3
        flavors: {cpu: s031-spot, memory: s031-spot, nvidia.com/gpu: s031-spot}
        name: main
        resourceUsage: {cpu: '24', memory: 96Gi, nvidia.com/gpu: '3'}
    conditions:
    - {lastTransitionTime: '2026-12-29T05:01:08Z', message: Quota reserved in ClusterQueue s031-a, reason: QuotaReserved, status: 'True', type: QuotaReserved}
    - {lastTransitionTime: '2026-12-29T05:01:08Z', message: The workload is admitted, reason: Admitted, status: 'True', type: Admitted}
    - {lastTransitionTime: '2026-12-29T05:01:17Z', message: Not all pods are ready or succeeded, reason: WaitForStart, status: 'False', type: PodsReady}
- apiVersion: kueue.x-k8s.io/v1beta2
  kind: Workload
  metadata:
    creationTimestamp: '2026-12-29T05:00:29Z'
    labels: {}
    name: job-j0-adf7b
    namespace: s031-b
    ownerReferences:
    - {apiVersion: batch/v1, controller: true, kind: Job, name: j0, uid: 4f52acdb-18ed-4df4-9743-a5f3dc081284}
    uid: 47fa9e09-8d7c-4322-9856-d4308bc77540
  spec:
    active: true
    podSets:
    - count: 1
      name: main
      template:
        metadata:
          labels: {batch.kubernetes.io/job-name: j0}
        spec:
          containers:
          - name: main
            resources:
              limits: {nvidia.com/gpu: '1'}
              requests: {cpu: 1500m, memory: 32Gi}
      topologyRequest: {}
    priority: 1000
    priorityClassRef: {group: kueue.x-k8s.io, kind: WorkloadPriorityClass, name: s031-high}
    queueName: gpus
  status:
    admission:
      clusterQueue: s031-b
      podSetAssignments:
      - count: 1
        flavors: {cpu: s031-spot, memory: s031-spot, nvidia.com/gpu: s031-spot}
        name: main
        resourceUsage: {cpu: 1500m, memory: 32Gi, nvidia.com/gpu: '1'}
    conditions:
    - {lastTransitionTime: '2026-12-29T05:00:29Z', message: Quota reserved in ClusterQueue s031-b, reason: QuotaReserved, status: 'True', type: QuotaReserved}
    - {lastTransitionTime: '2026-12-29T05:00:29Z', message: The workload is admitted, reason: Admitted, status: 'True', type: Admitted}
    - {lastTransitionTime: '2026-12-29T05:00:33Z', message: Not all pods are ready or succeeded, reason: WaitForStart, status: 'False', type: PodsReady}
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
