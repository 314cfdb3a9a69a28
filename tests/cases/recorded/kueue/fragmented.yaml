features: ['Admitted: 8 of 16 GPUs are free, but as 4 and 4.']
kueue:
  state: [admitted]
  flavors: {cpu: h11-h100, memory: h11-h100, nvidia.com/gpu: h11-h100}
  preempted: []
  message: Quota reserved in ClusterQueue h11-a
  bound: 0
job:
  apiVersion: batch/v1
  kind: Job
  metadata:
    name: probe
    namespace: h11-a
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
            limits: {nvidia.com/gpu: '8'}
cluster:
- apiVersion: v1
  kind: Node
  metadata:
    name: h11-h100-0
    uid: 97e0540e-8fc1-4b67-ad8b-b7ae727b1851
    creationTimestamp: '2026-12-29T04:59:19Z'
    labels: {example.com/pool: h11-h100, example.com/rack: rack-0, kubernetes.io/hostname: h11-h100-0, nvidia.com/gpu.product: NVIDIA-H100-80GB-HBM3}
  spec: {}
  status:
    capacity: {cpu: '96', memory: 768Gi, nvidia.com/gpu: '8', pods: '110'}
    allocatable: {cpu: '96', memory: 768Gi, nvidia.com/gpu: '8', pods: '110'}
    conditions:
    - {type: Ready, status: 'True'}
- apiVersion: v1
  kind: Node
  metadata:
    name: h11-h100-1
    uid: 8834e49f-3d3c-46b7-866b-664dd9c3534d
    creationTimestamp: '2026-12-29T04:59:19Z'
    labels: {example.com/pool: h11-h100, example.com/rack: rack-0, kubernetes.io/hostname: h11-h100-1, nvidia.com/gpu.product: NVIDIA-H100-80GB-HBM3}
  spec: {}
  status:
    capacity: {cpu: '96', memory: 768Gi, nvidia.com/gpu: '8', pods: '110'}
    allocatable: {cpu: '96', memory: 768Gi, nvidia.com/gpu: '8', pods: '110'}
    conditions:
    - {type: Ready, status: 'True'}
- apiVersion: v1
  kind: Namespace
  metadata:
    name: h11-a
    uid: 85b91b5a-24d8-470c-bff6-385eba98a54c
    creationTimestamp: '2026-12-29T04:59:19Z'
    labels: {kubernetes.io/metadata.name: h11-a, team: a}
  spec: {}
  status: {phase: Active}
- apiVersion: kueue.x-k8s.io/v1beta2
  kind: ResourceFlavor
  metadata: {creationTimestamp: '2026-12-29T04:59:19Z', name: h11-h100, uid: 89124ce6-49ba-4993-aa6b-92492f695cdb}
  spec:
    nodeLabels: {example.com/pool: h11-h100}
- apiVersion: kueue.x-k8s.io/v1beta2
  kind: ClusterQueue
  metadata: {creationTimestamp: '2026-12-29T04:59:19Z', name: h11-a, uid: e0eacc25-ca0d-42d0-a7c3-ca325cbfbbfc}
  spec:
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
      - name: h11-h100
        resources:
        - {name: cpu, nominalQuota: '180'}
        - {name: memory, nominalQuota: 1400Gi}
        - {name: nvidia.com/gpu, nominalQuota: '16'}
    stopPolicy: None
  status:
    conditions:
    - {lastTransitionTime: '2026-12-29T04:59:21Z', message: Can admit new workloads, reason: Ready, status: 'True', type: Active}
    flavorsReservation:
    - name: h11-h100
      resources:
      - {name: cpu, total: '8'}
      - {name: memory, total: 64Gi}
      - {name: nvidia.com/gpu, total: '8'}
    pendingWorkloads: 0
- apiVersion: kueue.x-k8s.io/v1beta2
  kind: LocalQueue
  metadata: {creationTimestamp: '2026-12-29T04:59:19Z', name: gpus, namespace: h11-a, uid: 4a1d0138-41be-461b-b61e-4eb46d942f1b}
  spec: {clusterQueue: h11-a, stopPolicy: None}
- apiVersion: kueue.x-k8s.io/v1beta2
  kind: WorkloadPriorityClass
  metadata: {creationTimestamp: '2026-12-29T04:59:20Z', name: h11-high, uid: 3397b641-cccf-47db-bf04-3f146e0611fe}
  value: 1000
- apiVersion: kueue.x-k8s.io/v1beta2
  kind: WorkloadPriorityClass
  metadata: {creationTimestamp: '2026-12-29T04:59:20Z', name: h11-low, uid: 10a4dca1-eaaf-4c25-bbdf-3948b4ca7c84}
  value: 10
- apiVersion: kueue.x-k8s.io/v1beta2
  kind: Workload
  metadata:
    creationTimestamp: '2026-12-29T04:59:25Z'
    labels: {}
    name: job-left-71f91
    namespace: h11-a
    ownerReferences:
    - {apiVersion: batch/v1, controller: true, kind: Job, name: left, uid: 017aedc5-4d2b-41b6-9f8f-508885878251}
    uid: 5f312d2c-6938-4635-81cc-b623fd8cd1f3
  spec:
    active: true
    podSets:
    - count: 1
      name: main
      template:
        metadata:
          labels: {batch.kubernetes.io/job-name: left}
        spec:
          containers:
          - name: main
            resources:
              limits: {nvidia.com/gpu: '4'}
              requests: {cpu: '4', memory: 32Gi}
          nodeSelector: {kubernetes.io/hostname: h11-h100-0}
      topologyRequest: {}
    priority: 0
    queueName: gpus
  status:
    admission:
      clusterQueue: h11-a
      podSetAssignments:
      - count: 1
        flavors: {cpu: h11-h100, memory: h11-h100, nvidia.com/gpu: h11-h100}
        name: main
        resourceUsage: {cpu: '4', memory: 32Gi, nvidia.com/gpu: '4'}
    conditions:
    - {lastTransitionTime: '2026-12-29T04:59:36Z', message: All pods reached readiness and the workload is running, reason: Started, status: 'True',
      type: PodsReady}
    - {lastTransitionTime: '2026-12-29T04:59:25Z', message: Quota reserved in ClusterQueue h11-a, reason: QuotaReserved, status: 'True', type: QuotaReserved}
    - {lastTransitionTime: '2026-12-29T04:59:25Z', message: The workload is admitted, reason: Admitted, status: 'True', type: Admitted}
- apiVersion: kueue.x-k8s.io/v1beta2
  kind: Workload
  metadata:
    creationTimestamp: '2026-12-29T04:59:29Z'
    labels: {}
    name: job-right-71657
    namespace: h11-a
    ownerReferences:
    - {apiVersion: batch/v1, controller: true, kind: Job, name: right, uid: ec0708e7-9142-4487-ba8e-00c5c5a39c1d}
    uid: de7eb320-2198-409d-934c-07297a4cb538
  spec:
    active: true
    podSets:
    - count: 1
      name: main
      template:
        metadata:
          labels: {batch.kubernetes.io/job-name: right}
        spec:
          containers:
          - name: main
            resources:
              limits: {nvidia.com/gpu: '4'}
              requests: {cpu: '4', memory: 32Gi}
          nodeSelector: {kubernetes.io/hostname: h11-h100-1}
      topologyRequest: {}
    priority: 0
    queueName: gpus
  status:
    admission:
      clusterQueue: h11-a
      podSetAssignments:
      - count: 1
        flavors: {cpu: h11-h100, memory: h11-h100, nvidia.com/gpu: h11-h100}
        name: main
        resourceUsage: {cpu: '4', memory: 32Gi, nvidia.com/gpu: '4'}
    conditions:
    - {lastTransitionTime: '2026-12-29T04:59:29Z', message: Quota reserved in ClusterQueue h11-a, reason: QuotaReserved, status: 'True', type: QuotaReserved}
    - {lastTransitionTime: '2026-12-29T04:59:29Z', message: The workload is admitted, reason: Admitted, status: 'True', type: Admitted}
    - {lastTransitionTime: '2026-12-29T04:59:36Z', message: All pods reached readiness and the workload is running, reason: Started, status: 'True',
      type: PodsReady}
- apiVersion: batch/v1
  kind: Job
  metadata:
    name: left
    namespace: h11-a
    uid: 017aedc5-4d2b-41b6-9f8f-508885878251
    creationTimestamp: '2026-12-29T04:59:25Z'
    labels: {kueue.x-k8s.io/queue-name: gpus}
  spec:
    parallelism: 1
    completions: 1
    template:
      metadata:
        labels: {batch.kubernetes.io/job-name: left, job-name: left, kueue.x-k8s.io/cluster-queue-name: h11-a, kueue.x-k8s.io/local-queue-name: gpus,
          kueue.x-k8s.io/podset: main}
        annotations: {kueue.x-k8s.io/workload: job-left-71f91}
      spec:
        containers:
        - name: main
          resources:
            limits: {nvidia.com/gpu: '4'}
            requests: {cpu: '4', memory: 32Gi}
        nodeSelector: {example.com/pool: h11-h100, kubernetes.io/hostname: h11-h100-0}
    suspend: false
  status:
    conditions:
    - {type: Suspended, status: 'False', lastTransitionTime: '2026-12-29T04:59:26Z', reason: JobResumed, message: Job resumed}
    startTime: '2026-12-29T04:59:26Z'
    active: 1
    terminating: 0
    ready: 1
- apiVersion: batch/v1
  kind: Job
  metadata:
    name: right
    namespace: h11-a
    uid: ec0708e7-9142-4487-ba8e-00c5c5a39c1d
    creationTimestamp: '2026-12-29T04:59:29Z'
    labels: {kueue.x-k8s.io/queue-name: gpus}
  spec:
    parallelism: 1
    completions: 1
    template:
      metadata:
        labels: {batch.kubernetes.io/job-name: right, job-name: right, kueue.x-k8s.io/cluster-queue-name: h11-a, kueue.x-k8s.io/local-queue-name: gpus,
          kueue.x-k8s.io/podset: main}
        annotations: {kueue.x-k8s.io/workload: job-right-71657}
      spec:
        containers:
        - name: main
          resources:
            limits: {nvidia.com/gpu: '4'}
            requests: {cpu: '4', memory: 32Gi}
        nodeSelector: {example.com/pool: h11-h100, kubernetes.io/hostname: h11-h100-1}
    suspend: false
  status:
    conditions:
    - {type: Suspended, status: 'False', lastTransitionTime: '2026-12-29T04:59:30Z', reason: JobResumed, message: Job resumed}
    startTime: '2026-12-29T04:59:30Z'
    active: 1
    terminating: 0
    ready: 1
- apiVersion: v1
  kind: Pod
  metadata:
    name: left-gtlkh
    namespace: h11-a
    uid: 5bdab46a-2857-4c4a-a018-3217c7de36e5
    creationTimestamp: '2026-12-29T04:59:26Z'
    labels: {batch.kubernetes.io/job-name: left, job-name: left, kueue.x-k8s.io/cluster-queue-name: h11-a, kueue.x-k8s.io/local-queue-name: gpus,
      kueue.x-k8s.io/podset: main}
    annotations: {kueue.x-k8s.io/workload: job-left-71f91}
    ownerReferences:
    - {apiVersion: batch/v1, kind: Job, name: left, uid: 017aedc5-4d2b-41b6-9f8f-508885878251, controller: true}
  spec:
    containers:
    - name: main
      resources:
        limits: {nvidia.com/gpu: '4'}
        requests: {cpu: '4', memory: 32Gi, nvidia.com/gpu: '4'}
    nodeSelector: {example.com/pool: h11-h100, kubernetes.io/hostname: h11-h100-0}
    nodeName: h11-h100-0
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
    name: right-b66tc
    namespace: h11-a
    uid: dea71045-ef4b-4d7f-a3d8-1b112ef37a63
    creationTimestamp: '2026-12-29T04:59:30Z'
    labels: {batch.kubernetes.io/job-name: right, job-name: right, kueue.x-k8s.io/cluster-queue-name: h11-a, kueue.x-k8s.io/local-queue-name: gpus,
      kueue.x-k8s.io/podset: main}
    annotations: {kueue.x-k8s.io/workload: job-right-71657}
    ownerReferences:
    - {apiVersion: batch/v1, kind: Job, name: right, uid: ec0708e7-9142-4487-ba8e-00c5c5a39c1d, controller: true}
  spec:
    containers:
    - name: main
      resources:
        limits: {nvidia.com/gpu: '4'}
        requests: {cpu: '4', memory: 32Gi, nvidia.com/gpu: '4'}
    nodeSelector: {example.com/pool: h11-h100, kubernetes.io/hostname: h11-h100-1}
    nodeName: h11-h100-1
    tolerations:
    - {key: node.kubernetes.io/not-ready, operator: Exists, effect: NoExecute}
    - {key: node.kubernetes.io/unreachable, operator: Exists, effect: NoExecute}
    priority: 0
    preemptionPolicy: PreemptLowerPriority
  status:
    phase: Running
    conditions:
    - {type: PodScheduled, status: 'True', lastTransitionTime: '2026-12-29T04:59:30Z'}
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
