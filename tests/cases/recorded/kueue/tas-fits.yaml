features: [Two whole nodes in one rack; only rack-1 has them.]
kueue:
  state: [admitted]
  flavors: {cpu: h14-h100, memory: h14-h100, nvidia.com/gpu: h14-h100}
  preempted: []
  message: Quota reserved in ClusterQueue h14-a
  bound: 2
job:
  apiVersion: batch/v1
  kind: Job
  metadata:
    name: probe
    namespace: h14-a
    labels: {kueue.x-k8s.io/queue-name: gpus}
  spec:
    parallelism: 2
    completions: 2
    template:
      metadata:
        annotations: {kueue.x-k8s.io/podset-required-topology: example.com/rack}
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
    name: h14-h100-0
    uid: 3ca1ae26-cd01-4473-a9b5-6906e29efa5e
    creationTimestamp: '2026-12-29T04:59:19Z'
    labels: {example.com/pool: h14-h100, example.com/rack: rack-0, kubernetes.io/hostname: h14-h100-0, nvidia.com/gpu.product: NVIDIA-H100-80GB-HBM3}
  spec: {}
  status:
    capacity: {cpu: '96', memory: 768Gi, nvidia.com/gpu: '8', pods: '110'}
    allocatable: {cpu: '96', memory: 768Gi, nvidia.com/gpu: '8', pods: '110'}
    conditions:
    - {type: Ready, status: 'True'}
- apiVersion: v1
  kind: Node
  metadata:
    name: h14-h100-1
    uid: c14f45b9-faff-4f2d-8598-6a08622bde83
    creationTimestamp: '2026-12-29T04:59:19Z'
    labels: {example.com/pool: h14-h100, example.com/rack: rack-0, kubernetes.io/hostname: h14-h100-1, nvidia.com/gpu.product: NVIDIA-H100-80GB-HBM3}
  spec: {}
  status:
    capacity: {cpu: '96', memory: 768Gi, nvidia.com/gpu: '8', pods: '110'}
    allocatable: {cpu: '96', memory: 768Gi, nvidia.com/gpu: '8', pods: '110'}
    conditions:
    - {type: Ready, status: 'True'}
- apiVersion: v1
  kind: Node
  metadata:
    name: h14-h100-2
    uid: 45ebceae-5bbc-4c69-9e78-60c6c13b27ff
    creationTimestamp: '2026-12-29T04:59:19Z'
    labels: {example.com/pool: h14-h100, example.com/rack: rack-1, kubernetes.io/hostname: h14-h100-2, nvidia.com/gpu.product: NVIDIA-H100-80GB-HBM3}
  spec: {}
  status:
    capacity: {cpu: '96', memory: 768Gi, nvidia.com/gpu: '8', pods: '110'}
    allocatable: {cpu: '96', memory: 768Gi, nvidia.com/gpu: '8', pods: '110'}
    conditions:
    - {type: Ready, status: 'True'}
- apiVersion: v1
  kind: Node
  metadata:
    name: h14-h100-3
    uid: 326a701c-4d17-4d92-8614-5b32807398cb
    creationTimestamp: '2026-12-29T04:59:19Z'
    labels: {example.com/pool: h14-h100, example.com/rack: rack-1, kubernetes.io/hostname: h14-h100-3, nvidia.com/gpu.product: NVIDIA-H100-80GB-HBM3}
  spec: {}
  status:
    capacity: {cpu: '96', memory: 768Gi, nvidia.com/gpu: '8', pods: '110'}
    allocatable: {cpu: '96', memory: 768Gi, nvidia.com/gpu: '8', pods: '110'}
    conditions:
    - {type: Ready, status: 'True'}
- apiVersion: v1
  kind: Namespace
  metadata:
    name: h14-a
    uid: e38ec2d0-b9cf-430c-9faf-8799ee406fd7
    creationTimestamp: '2026-12-29T04:59:19Z'
    labels: {kubernetes.io/metadata.name: h14-a, team: a}
  spec: {}
  status: {phase: Active}
- apiVersion: kueue.x-k8s.io/v1beta2
  kind: Topology
  metadata: {creationTimestamp: '2026-12-29T04:59:19Z', name: h14-racks, uid: 31fca928-56b6-49a1-a7a4-35a8967476e1}
  spec:
    levels:
    - {nodeLabel: example.com/rack}
    - {nodeLabel: kubernetes.io/hostname}
- apiVersion: kueue.x-k8s.io/v1beta2
  kind: ResourceFlavor
  metadata: {creationTimestamp: '2026-12-29T04:59:19Z', name: h14-h100, uid: 93bb405c-42d8-4778-abef-f3ad0f71ca12}
  spec:
    nodeLabels: {example.com/pool: h14-h100}
    topologyName: h14-racks
- apiVersion: kueue.x-k8s.io/v1beta2
  kind: ClusterQueue
  metadata: {creationTimestamp: '2026-12-29T04:59:19Z', name: h14-a, uid: 1431796d-d4da-4b26-bfa3-942dda277e56}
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
      - name: h14-h100
        resources:
        - {name: cpu, nominalQuota: '180'}
        - {name: memory, nominalQuota: 1400Gi}
        - {name: nvidia.com/gpu, nominalQuota: '32'}
    stopPolicy: None
  status:
    conditions:
    - {lastTransitionTime: '2026-12-29T04:59:21Z', message: Can admit new workloads, reason: Ready, status: 'True', type: Active}
    flavorsReservation:
    - name: h14-h100
      resources:
      - {name: cpu, total: '4'}
      - {name: memory, total: 32Gi}
      - {name: nvidia.com/gpu, total: '8'}
    pendingWorkloads: 0
- apiVersion: kueue.x-k8s.io/v1beta2
  kind: LocalQueue
  metadata: {creationTimestamp: '2026-12-29T04:59:20Z', name: gpus, namespace: h14-a, uid: 7d790084-dab9-4e67-a853-89455f5c3b1a}
  spec: {clusterQueue: h14-a, stopPolicy: None}
- apiVersion: kueue.x-k8s.io/v1beta2
  kind: WorkloadPriorityClass
  metadata: {creationTimestamp: '2026-12-29T04:59:20Z', name: h14-high, uid: c3b6d245-48f7-4d62-92ab-b0af345354cf}
  value: 1000
- apiVersion: kueue.x-k8s.io/v1beta2
  kind: WorkloadPriorityClass
  metadata: {creationTimestamp: '2026-12-29T04:59:20Z', name: h14-low, uid: 1cb0836a-472d-4ec7-b8a1-8b7af9f8f288}
  value: 10
- apiVersion: kueue.x-k8s.io/v1beta2
  kind: Workload
  metadata:
    creationTimestamp: '2026-12-29T04:59:25Z'
    labels: {}
    name: job-left-0689f
    namespace: h14-a
    ownerReferences:
    - {apiVersion: batch/v1, controller: true, kind: Job, name: left, uid: 7d413844-7d20-4541-8403-53e36f314a14}
    uid: 431851f7-50fa-40a7-ade4-0097ff228f2e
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
              limits: {nvidia.com/gpu: '8'}
              requests: {cpu: '4', memory: 32Gi}
          nodeSelector: {kubernetes.io/hostname: h14-h100-0}
      topologyRequest: {}
    priority: 0
    queueName: gpus
  status:
    admission:
      clusterQueue: h14-a
      podSetAssignments:
      - count: 1
        flavors: {cpu: h14-h100, memory: h14-h100, nvidia.com/gpu: h14-h100}
        name: main
        resourceUsage: {cpu: '4', memory: 32Gi, nvidia.com/gpu: '8'}
    conditions:
    - {lastTransitionTime: '2026-12-29T04:59:25Z', message: Quota reserved in ClusterQueue h14-a, reason: QuotaReserved, status: 'True', type: QuotaReserved}
    - {lastTransitionTime: '2026-12-29T04:59:25Z', message: The workload is admitted, reason: Admitted, status: 'True', type: Admitted}
    - {lastTransitionTime: '2026-12-29T04:59:37Z', message: All pods reached readiness and the workload is running, reason: Started, status: 'True',
      type: PodsReady}
- apiVersion: batch/v1
  kind: Job
  metadata:
    name: left
    namespace: h14-a
    uid: 7d413844-7d20-4541-8403-53e36f314a14
    creationTimestamp: '2026-12-29T04:59:25Z'
    labels: {kueue.x-k8s.io/queue-name: gpus}
  spec:
    parallelism: 1
    completions: 1
    template:
      metadata:
        labels: {batch.kubernetes.io/job-name: left, job-name: left, kueue.x-k8s.io/cluster-queue-name: h14-a, kueue.x-k8s.io/local-queue-name: gpus,
          kueue.x-k8s.io/podset: main}
        annotations: {kueue.x-k8s.io/podset-unconstrained-topology: 'true', kueue.x-k8s.io/workload: job-left-0689f}
      spec:
        containers:
        - name: main
          resources:
            limits: {nvidia.com/gpu: '8'}
            requests: {cpu: '4', memory: 32Gi}
        nodeSelector: {example.com/pool: h14-h100, kubernetes.io/hostname: h14-h100-0}
        schedulingGates:
        - {name: kueue.x-k8s.io/topology}
    suspend: false
  status:
    conditions:
    - {type: Suspended, status: 'False', lastTransitionTime: '2026-12-29T04:59:26Z', reason: JobResumed, message: Job resumed}
    startTime: '2026-12-29T04:59:26Z'
    active: 1
    terminating: 0
    ready: 1
- apiVersion: v1
  kind: Pod
  metadata:
    name: left-fhq78
    namespace: h14-a
    uid: 7311f16d-0356-4247-a270-764a5308759b
    creationTimestamp: '2026-12-29T04:59:26Z'
    labels: {batch.kubernetes.io/job-name: left, job-name: left, kueue.x-k8s.io/cluster-queue-name: h14-a, kueue.x-k8s.io/local-queue-name: gpus,
      kueue.x-k8s.io/podset: main}
    annotations: {kueue.x-k8s.io/podset-unconstrained-topology: 'true', kueue.x-k8s.io/workload: job-left-0689f}
    ownerReferences:
    - {apiVersion: batch/v1, kind: Job, name: left, uid: 7d413844-7d20-4541-8403-53e36f314a14, controller: true}
  spec:
    containers:
    - name: main
      resources:
        limits: {nvidia.com/gpu: '8'}
        requests: {cpu: '4', memory: 32Gi, nvidia.com/gpu: '8'}
    nodeSelector: {example.com/pool: h14-h100, kubernetes.io/hostname: h14-h100-0}
    nodeName: h14-h100-0
    tolerations:
    - {key: node.kubernetes.io/not-ready, operator: Exists, effect: NoExecute}
    - {key: node.kubernetes.io/unreachable, operator: Exists, effect: NoExecute}
    priority: 0
    preemptionPolicy: PreemptLowerPriority
  status:
    phase: Running
    conditions:
    - {type: PodScheduled, status: 'True', lastTransitionTime: '2026-12-29T04:59:27Z'}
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
