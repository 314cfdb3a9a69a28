features: [later-flavor, not-first-flavor, pods-quota, fungibility, flavor-taints, others-pending]
kueue:
  state: [admitted]
  flavors: {cpu: s087-l4, memory: s087-l4, nvidia.com/gpu: s087-l4, pods: s087-l4}
  preempted: []
  message: Quota reserved in ClusterQueue s087-b
job:
  apiVersion: batch/v1
  kind: Job
  metadata:
    name: probe
    namespace: s087-b
    labels: {kueue.x-k8s.io/queue-name: gpus, kueue.x-k8s.io/priority-class: s087-mid}
  spec:
    parallelism: 3
    completions: 3
    suspend: true
    template:
      spec:
        containers:
        - name: main
          resources:
            requests: {cpu: 1500m, memory: 32Gi}
            limits: {nvidia.com/gpu: '1'}
        tolerations:
        - {key: example.com/l4, operator: Exists, effect: NoSchedule}
cluster:
- apiVersion: v1
  kind: Node
  metadata:
    name: s087-a100-0
    uid: 21ff4f4c-7fe2-4537-84d4-2485358be6fd
    creationTimestamp: '2026-12-29T05:04:02Z'
    labels: {example.com/capacity: on-demand, kubernetes.io/hostname: s087-a100-0, nvidia.com/gpu.product: NVIDIA-A100-SXM4-80GB}
  spec: {}
  status:
    capacity: {cpu: '96', memory: 768Gi, nvidia.com/gpu: '8', pods: '110'}
    allocatable: {cpu: '96', memory: 768Gi, nvidia.com/gpu: '8', pods: '110'}
    conditions:
    - {type: Ready, status: 'True'}
- apiVersion: v1
  kind: Node
  metadata:
    name: s087-a100-1
    uid: 75b08ad6-2b18-4674-acb4-7ff7c791bf3c
    creationTimestamp: '2026-12-29T05:04:02Z'
    labels: {example.com/capacity: on-demand, kubernetes.io/hostname: s087-a100-1, nvidia.com/gpu.product: NVIDIA-A100-SXM4-80GB}
  spec: {}
  status:
    capacity: {cpu: '96', memory: 768Gi, nvidia.com/gpu: '8', pods: '110'}
    allocatable: {cpu: '96', memory: 768Gi, nvidia.com/gpu: '8', pods: '110'}
    conditions:
    - {type: Ready, status: 'True'}
- apiVersion: v1
  kind: Node
  metadata:
    name: s087-a100-2
    uid: e73d3623-f23f-477a-8b52-594310a96514
    creationTimestamp: '2026-12-29T05:04:02Z'
    labels: {example.com/capacity: on-demand, kubernetes.io/hostname: s087-a100-2, nvidia.com/gpu.product: NVIDIA-A100-SXM4-80GB}
  spec: {}
  status:
    capacity: {cpu: '96', memory: 768Gi, nvidia.com/gpu: '8', pods: '110'}
    allocatable: {cpu: '96', memory: 768Gi, nvidia.com/gpu: '8', pods: '110'}
    conditions:
    - {type: Ready, status: 'True'}
- apiVersion: v1
  kind: Node
  metadata:
    name: s087-l4-0
    uid: db3c7a41-c631-4c98-aac3-e0131f1a782b
    creationTimestamp: '2026-12-29T05:04:02Z'
    labels: {example.com/capacity: on-demand, kubernetes.io/hostname: s087-l4-0, nvidia.com/gpu.product: NVIDIA-L4}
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
    name: s087-l4-1
    uid: a2e77d28-0992-49ff-b6bd-16300090e5d7
    creationTimestamp: '2026-12-29T05:04:02Z'
    labels: {example.com/capacity: on-demand, kubernetes.io/hostname: s087-l4-1, nvidia.com/gpu.product: NVIDIA-L4}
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
    name: s087-l4-2
    uid: 059027cf-6270-4cae-8e47-8e84480c60f3
    creationTimestamp: '2026-12-29T05:04:02Z'
    labels: {example.com/capacity: on-demand, kubernetes.io/hostname: s087-l4-2, nvidia.com/gpu.product: NVIDIA-L4}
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
    name: s087-a
    uid: f4422e16-39ba-42bc-a4b5-c73692137c74
    creationTimestamp: '2026-12-29T05:04:03Z'
    labels: {kubernetes.io/metadata.name: s087-a, team: a}
  spec: {}
  status: {phase: Active}
- apiVersion: v1
  kind: Namespace
  metadata:
    name: s087-b
    uid: 54cc0b38-ee79-4a81-88f5-cdcc0c5aa594
    creationTimestamp: '2026-12-29T05:04:03Z'
    labels: {kubernetes.io/metadata.name: s087-b, team: b}
  spec: {}
  status: {phase: Active}
- apiVersion: v1
  kind: Namespace
  metadata:
    name: s087-c
    uid: 1990f2a7-ec15-402f-97d4-0dbc7d12c5ad
    creationTimestamp: '2026-12-29T05:04:03Z'
    labels: {kubernetes.io/metadata.name: s087-c, team: c}
  spec: {}
  status: {phase: Active}
- apiVersion: kueue.x-k8s.io/v1beta2
  kind: ResourceFlavor
  metadata: {creationTimestamp: '2026-12-29T05:04:04Z', name: s087-a100, uid: 27227385-4a4f-4ac7-b147-6d93de74a5df}
  spec:
    nodeLabels: {example.com/capacity: on-demand, nvidia.com/gpu.product: NVIDIA-A100-SXM4-80GB}
- apiVersion: kueue.x-k8s.io/v1beta2
  kind: ResourceFlavor
  metadata: {creationTimestamp: '2026-12-29T05:04:04Z', name: s087-l4, uid: 43528bf0-88b9-439f-9541-338437224172}
  spec:
    nodeLabels: {example.com/capacity: on-demand, nvidia.com/gpu.product: NVIDIA-L4}
    nodeTaints:
    - {effect: NoSchedule, key: example.com/l4, value: 'true'}
    tolerations:
    - {effect: NoSchedule, key: example.com/l4, operator: Exists}
- apiVersion: kueue.x-k8s.io/v1beta2
  kind: ClusterQueue
  metadata: {creationTimestamp: '2026-12-29T05:04:08Z', name: s087-a, uid: 6650ffad-f676-4cc5-a86a-96e485a01047}
  spec:
    flavorFungibility: {preference: PreemptionOverBorrowing, whenCanBorrow: TryNextFlavor, whenCanPreempt: TryNextFlavor}
    namespaceSelector: {}
    preemption:
      borrowWithinCohort: {policy: Never}
      reclaimWithinCohort: Never
      withinClusterQueue: Never
    queueingStrategy: BestEffortFIFO
    resourceGroups:
    - coveredResources: [cpu, memory, nvidia.com/gpu, pods]
      flavors:
      - name: s087-a100
        resources:
        - {name: cpu, nominalQuota: '64'}
        - {name: memory, nominalQuota: 512Gi}
        - {name: nvidia.com/gpu, nominalQuota: '8'}
        - {name: pods, nominalQuota: '8'}
      - name: s087-l4
        resources:
        - {name: cpu, nominalQuota: '32'}
        - {name: memory, nominalQuota: 256Gi}
        - {name: nvidia.com/gpu, nominalQuota: '4'}
        - {name: pods, nominalQuota: '4'}
    stopPolicy: None
  status:
    conditions:
    - {lastTransitionTime: '2026-12-29T05:04:08Z', message: Can admit new workloads, reason: Ready, status: 'True', type: Active}
    flavorsReservation:
    - name: s087-a100
      resources:
      - {name: cpu, total: '0'}
      - {name: memory, total: '0'}
      - {name: nvidia.com/gpu, total: '0'}
      - {name: pods, total: '0'}
    - name: s087-l4
      resources:
      - {name: cpu, total: '0'}
      - {name: memory, total: '0'}
      - {name: nvidia.com/gpu, total: '0'}
      - {name: pods, total: '0'}
    pendingWorkloads: 0
- apiVersion: kueue.x-k8s.io/v1beta2
  kind: ClusterQueue
  metadata: {creationTimestamp: '2026-12-29T05:04:08Z', name: s087-b, uid: a2036bb7-0bbb-4283-9449-c9b6fe5dc2a4}
  spec:
    flavorFungibility: {whenCanBorrow: TryNextFlavor, whenCanPreempt: MayStopSearch}
    namespaceSelector:
      matchLabels: {team: b}
    preemption:
      borrowWithinCohort: {policy: Never}
      reclaimWithinCohort: Never
      withinClusterQueue: Never
    queueingStrategy: BestEffortFIFO
    resourceGroups:
    - coveredResources: [cpu, memory, nvidia.com/gpu, pods]
      flavors:
      - name: s087-a100
        resources:
        - {name: cpu, nominalQuota: '64'}
        - {name: memory, nominalQuota: 512Gi}
        - {name: nvidia.com/gpu, nominalQuota: '8'}
        - {name: pods, nominalQuota: '8'}
      - name: s087-l4
        resources:
        - {name: cpu, nominalQuota: '48'}
        - {name: memory, nominalQuota: 384Gi}
        - {name: nvidia.com/gpu, nominalQuota: '6'}
        - {name: pods, nominalQuota: '6'}
    stopPolicy: None
  status:
    conditions:
    - {lastTransitionTime: '2026-12-29T05:04:08Z', message: Can admit new workloads, reason: Ready, status: 'True', type: Active}
    flavorsReservation:
    - name: s087-a100
      resources:
      - {name: cpu, total: '24'}
      - {name: memory, total: 96Gi}
      - {name: nvidia.com/gpu, total: '8'}
      - {name: pods, total: '4'}
    - name: s087-l4
      resources:
      - {name: cpu, total: '0'}
      - {name: memory, total: '0'}
      - {name: nvidia.com/gpu, total: '0'}
      - {name: pods, total: '0'}
    pendingWorkloads: 1
- apiVersion: kueue.x-k8s.io/v1beta2
  kind: ClusterQueue
  metadata: {creationTimestamp: '2026-12-29T05:04:08Z', name: s087-c, uid: cb269cf5-39a3-41dd-bc24-68de193959c3}
  spec:
    flavorFungibility: {whenCanBorrow: TryNextFlavor, whenCanPreempt: TryNextFlavor}
    namespaceSelector:
      matchLabels: {team: c}
    preemption:
      borrowWithinCohort: {policy: Never}
      reclaimWithinCohort: LowerPriority
      withinClusterQueue: LowerPriority
    queueingStrategy: StrictFIFO
    resourceGroups:
    - coveredResources: [cpu, memory, nvidia.com/gpu, pods]
      flavors:
      - name: s087-a100
        resources:
        - {name: cpu, nominalQuota: '48'}
        - {name: memory, nominalQuota: 384Gi}
        - {name: nvidia.com/gpu, nominalQuota: '6'}
        - {name: pods, nominalQuota: '6'}
      - name: s087-l4
        resources:
        - {name: cpu, nominalQuota: '12'}
        - {name: memory, nominalQuota: 256Gi}
        - {name: nvidia.com/gpu, nominalQuota: '4'}
        - {name: pods, nominalQuota: '4'}
    stopPolicy: None
  status:
    conditions:
    - {lastTransitionTime: '2026-12-29T05:04:08Z', message: Can admit new workloads, reason: Ready, status: 'True', type: Active}
    flavorsReservation:
    - name: s087-a100
      resources:
      - {name: cpu, total: '8'}
      - {name: memory, total: 32Gi}
      - {name: nvidia.com/gpu, total: '2'}
      - {name: pods, total: '1'}
    - name: s087-l4
      resources:
      - {name: cpu, total: '0'}
      - {name: memory, total: '0'}
      - {name: nvidia.com/gpu, total: '0'}
      - {name: pods, total: '0'}
    pendingWorkloads: 0
- apiVersion: kueue.x-k8s.io/v1beta2
  kind: LocalQueue
  metadata: {creationTimestamp: '2026-12-29T05:04:16Z', name: gpus, namespace: s087-a, uid: 1f10685f-9b5c-4a0d-9dc1-cad62d28ad84}
  spec: {clusterQueue: s087-a, stopPolicy: None}
- apiVersion: kueue.x-k8s.io/v1beta2
  kind: LocalQueue
  metadata: {creationTimestamp: '2026-12-29T05:04:16Z', name: gpus, namespace: s087-b, uid: e8d742e2-7687-432c-b66e-eec69ac047db}
  spec: {clusterQueue: s087-b, stopPolicy: None}
- apiVersion: kueue.x-k8s.io/v1beta2
  kind: LocalQueue
  metadata: {creationTimestamp: '2026-12-29T05:04:16Z', name: gpus, namespace: s087-c, uid: 0914c652-9da0-4e81-8272-ba622791b510}
  spec: {clusterQueue: s087-c, stopPolicy: None}
- apiVersion: kueue.x-k8s.io/v1beta2
  kind: WorkloadPriorityClass
  metadata: {creationTimestamp: '2026-12-29T05:04:22Z', name: s087-high, uid: d495cfe4-fc6d-4b4d-b288-c3b1f81a5a7a}
  value: 1000
- apiVersion: kueue.x-k8s.io/v1beta2
  kind: WorkloadPriorityClass
  metadata: {creationTimestamp: '2026-12-29T05:04:22Z', name: s087-low, uid: 93fa0ae4-d9a2-43a9-b0c6-7c3c156ec7c5}
  value: 10
- apiVersion: kueue.x-k8s.io/v1beta2
  kind: WorkloadPriorityClass
  metadata: {creationTimestamp: '2026-12-29T05:04:22Z', name: s087-mid, uid: 03e8bb22-a745-4dcf-abf2-f3738cf61133}
  value: 100
- apiVersion: kueue.x-k8s.io/v1beta2
  kind: Workload
  metadata:
    creationTimestamp: '2026-12-29T05:04:33Z'
    labels: {}
    name: job-j0-f2463
    namespace: s087-b
    ownerReferences:
    - {apiVersion: batch/v1, controller: true, kind: Job, name: j0, uid: f624628b-de78-475e-8691-334b06094c70}
    uid: edb86d4a-1b6f-477e-8f72-dec6373150c7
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
              limits: {nvidia.com/gpu: '2'}
              requests: {cpu: '8', memory: 32Gi}
          tolerations:
          - {effect: NoSchedule, key: example.com/l4, operator: Exists}
      topologyRequest: {}
    priority: 10
    priorityClassRef: {group: kueue.x-k8s.io, kind: WorkloadPriorityClass, name: s087-low}
    queueName: gpus
  status:
    admission:
      clusterQueue: s087-b
      podSetAssignments:
      - count: 2
        flavors: {cpu: s087-a100, memory: s087-a100, nvidia.com/gpu: s087-a100, pods: s087-a100}
        name: main
        resourceUsage: {cpu: '16', memory: 64Gi, nvidia.com/gpu: '4', pods: '2'}
    conditions:
    - {lastTransitionTime: '2026-12-29T05:04:34Z', message: Quota reserved in ClusterQueue s087-b, reason: QuotaReserved, status: 'True', type: QuotaReserved}
    - {lastTransitionTime: '2026-12-29T05:04:34Z', message: The workload is admitted, reason: Admitted, status: 'True', type: Admitted}
    - {lastTransitionTime: '2026-12-29T05:04:39Z', message: Not all pods are ready or succeeded, reason: WaitForStart, status: 'False', type: PodsReady}
- apiVersion: kueue.x-k8s.io/v1beta2
  kind: Workload
  metadata:
    creationTimestamp: '2026-12-29T05:05:01Z'
    labels: {}
    name: job-j1-a5015
    namespace: s087-b
    ownerReferences:
    - {apiVersion: batch/v1, controller: true, kind: Job, name: j1, uid: b8dd3c17-27f0-462e-8645-834673d53f9a}
    uid: 6f0eaa8a-1ae7-4e1a-9653-f51901270526
  spec:
    active: true
    podSets:
    - count: 2
      name: main
      template:
        metadata:
          labels: {batch.kubernetes.io/job-name: j1}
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
              requests: {cpu: '8', memory: 32Gi}
          tolerations:
          - {effect: NoSchedule, key: example.com/l4, operator: Exists}
      topologyRequest: {}
    priority: 10
    priorityClassRef: {group: kueue.x-k8s.io, kind: WorkloadPriorityClass, name: s087-low}
    queueName: gpus
  status:
    conditions:
    - {lastTransitionTime: '2026-12-29T05:05:02Z', message: 'couldn''t assign flavors to pod set main: flavor s087-a100 doesn''t match node affinity,
        flavor s087-l4 doesn''t match node affinity', reason: Pending, status: 'False', type: QuotaReserved}
    - {lastTransitionTime: '2026-12-29T05:05:08Z', message: Not all pods are ready or succeeded, reason: WaitForStart, status: 'False', type: PodsReady}
    resourceRequests:
    - name: main
      resources: {cpu: '16', memory: 64Gi, nvidia.com/gpu: '8'}
- apiVersion: kueue.x-k8s.io/v1beta2
  kind: Workload
  metadata:
    creationTimestamp: '2026-12-29T05:05:33Z'
    labels: {}
    name: job-j2-c9bc5
    namespace: s087-b
    ownerReferences:
    - {apiVersion: batch/v1, controller: true, kind: Job, name: j2, uid: 25bda656-77d8-46ff-82ff-11bfb7ca6992}
    uid: c6f54294-7a6f-4d61-9272-c39ce7f16a7e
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
              requests: {cpu: '4', memory: 16Gi}
          tolerations:
          - {effect: NoSchedule, key: example.com/l4, operator: Exists}
      topologyRequest: {}
    priority: 1000
    priorityClassRef: {group: kueue.x-k8s.io, kind: WorkloadPriorityClass, name: s087-high}
    queueName: gpus
  status:
    admission:
      clusterQueue: s087-b
      podSetAssignments:
      - count: 2
        flavors: {cpu: s087-a100, memory: s087-a100, nvidia.com/gpu: s087-a100, pods: s087-a100}
        name: main
        resourceUsage: {cpu: '8', memory: 32Gi, nvidia.com/gpu: '4', pods: '2'}
    conditions:
    - {lastTransitionTime: '2026-12-29T05:05:34Z', message: Quota reserved in ClusterQueue s087-b, reason: QuotaReserved, status: 'True', type: QuotaReserved}
    - {lastTransitionTime: '2026-12-29T05:05:34Z', message: The workload is admitted, reason: Admitted, status: 'True', type: Admitted}
    - {lastTransitionTime: '2026-12-29T05:05:39Z', message: Not all pods are ready or succeeded, reason: WaitForStart, status: 'False', type: PodsReady}
- apiVersion: kueue.x-k8s.io/v1beta2
  kind: Workload
  metadata:
    creationTimestamp: '2026-12-29T05:05:57Z'
    labels: {}
    name: job-j3-91312
    namespace: s087-c
    ownerReferences:
    - {apiVersion: batch/v1, controller: true, kind: Job, name: j3, uid: ba363601-95a9-4d45-ba26-af9d45277e17}
    uid: 6c68e112-6e73-480b-80c5-64cc928b1cb6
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
          tolerations:
          - {effect: NoSchedule, key: example.com/l4, operator: Exists}
      topologyRequest: {}
    priority: 100
    priorityClassRef: {group: kueue.x-k8s.io, kind: WorkloadPriorityClass, name: s087-mid}
    queueName: gpus
  status:
    admission:
      clusterQueue: s087-c
      podSetAssignments:
      - count: 1
        flavors: {cpu: s087-a100, memory: s087-a100, nvidia.com/gpu: s087-a100, pods: s087-a100}
        name: main
        resourceUsage: {cpu: '8', memory: 32Gi, nvidia.com/gpu: '2', pods: '1'}
    conditions:
    - {lastTransitionTime: '2026-12-29T05:05:58Z', message: Quota reserved in ClusterQueue s087-c, reason: QuotaReserved, status: 'True', type: QuotaReserved}
    - {lastTransitionTime: '2026-12-29T05:05:58Z', message: The workload is admitted, reason: Admitted, status: 'True', type: Admitted}
    - {lastTransitionTime: '2026-12-29T05:06:02Z', message: Not all pods are ready or succeeded, reason: WaitForStart, status: 'False', type: PodsReady}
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
