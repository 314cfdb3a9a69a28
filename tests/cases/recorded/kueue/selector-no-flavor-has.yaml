features: ['It selects an A100. No flavor names that label, so Kueue admits it on h100, and the two selectors then exclude every node.']
kueue:
  state: [admitted]
  flavors: {cpu: h26-h100, memory: h26-h100, nvidia.com/gpu: h26-h100}
  preempted: []
  message: Quota reserved in ClusterQueue h26-a
  bound: 0
job:
  apiVersion: batch/v1
  kind: Job
  metadata:
    name: probe
    namespace: h26-a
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
            limits: {nvidia.com/gpu: '4'}
        nodeSelector: {nvidia.com/gpu.product: NVIDIA-A100-SXM4-80GB}
cluster:
- apiVersion: v1
  kind: Node
  metadata:
    name: h26-a100-0
    uid: 9e146c7b-8af1-488c-941d-d1e88d9c4b60
    creationTimestamp: '2026-12-29T04:59:19Z'
    labels: {example.com/pool: h26-a100, example.com/rack: rack-0, kubernetes.io/hostname: h26-a100-0, nvidia.com/gpu.product: NVIDIA-A100-SXM4-80GB}
  spec: {}
  status:
    capacity: {cpu: '96', memory: 768Gi, nvidia.com/gpu: '8', pods: '110'}
    allocatable: {cpu: '96', memory: 768Gi, nvidia.com/gpu: '8', pods: '110'}
    conditions:
    - {type: Ready, status: 'True'}
- apiVersion: v1
  kind: Node
  metadata:
    name: h26-h100-0
    uid: 1f1603df-203d-4809-ab3a-a74846ec2eb0
    creationTimestamp: '2026-12-29T04:59:19Z'
    labels: {example.com/pool: h26-h100, example.com/rack: rack-0, kubernetes.io/hostname: h26-h100-0, nvidia.com/gpu.product: NVIDIA-H100-80GB-HBM3}
  spec: {}
  status:
    capacity: {cpu: '96', memory: 768Gi, nvidia.com/gpu: '8', pods: '110'}
    allocatable: {cpu: '96', memory: 768Gi, nvidia.com/gpu: '8', pods: '110'}
    conditions:
    - {type: Ready, status: 'True'}
- apiVersion: v1
  kind: Node
  metadata:
    name: h26-h100-1
    uid: d942cff1-ac1a-4d04-9a86-588820f7678e
    creationTimestamp: '2026-12-29T04:59:19Z'
    labels: {example.com/pool: h26-h100, example.com/rack: rack-0, kubernetes.io/hostname: h26-h100-1, nvidia.com/gpu.product: NVIDIA-H100-80GB-HBM3}
  spec: {}
  status:
    capacity: {cpu: '96', memory: 768Gi, nvidia.com/gpu: '8', pods: '110'}
    allocatable: {cpu: '96', memory: 768Gi, nvidia.com/gpu: '8', pods: '110'}
    conditions:
    - {type: Ready, status: 'True'}
- apiVersion: v1
  kind: Namespace
  metadata:
    name: h26-a
    uid: f0c046f0-6db6-49ce-b809-eff4628709d7
    creationTimestamp: '2026-12-29T04:59:19Z'
    labels: {kubernetes.io/metadata.name: h26-a, team: a}
  spec: {}
  status: {phase: Active}
- apiVersion: kueue.x-k8s.io/v1beta2
  kind: ResourceFlavor
  metadata: {creationTimestamp: '2026-12-29T04:59:19Z', name: h26-h100, uid: 484c45b1-3c17-4ba1-9979-c06ae62f0ed6}
  spec:
    nodeLabels: {example.com/pool: h26-h100}
- apiVersion: kueue.x-k8s.io/v1beta2
  kind: ClusterQueue
  metadata: {creationTimestamp: '2026-12-29T04:59:19Z', name: h26-a, uid: 23302383-715e-46a6-90f5-84c440617be6}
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
      - name: h26-h100
        resources:
        - {name: cpu, nominalQuota: '180'}
        - {name: memory, nominalQuota: 1400Gi}
        - {name: nvidia.com/gpu, nominalQuota: '16'}
    stopPolicy: None
  status:
    conditions:
    - {lastTransitionTime: '2026-12-29T04:59:20Z', message: Can admit new workloads, reason: Ready, status: 'True', type: Active}
    flavorsReservation:
    - name: h26-h100
      resources:
      - {name: cpu, total: '0'}
      - {name: memory, total: '0'}
      - {name: nvidia.com/gpu, total: '0'}
    pendingWorkloads: 0
- apiVersion: kueue.x-k8s.io/v1beta2
  kind: LocalQueue
  metadata: {creationTimestamp: '2026-12-29T04:59:20Z', name: gpus, namespace: h26-a, uid: 8b274dec-e9f9-4805-8bd9-417de8faab80}
  spec: {clusterQueue: h26-a, stopPolicy: None}
- apiVersion: kueue.x-k8s.io/v1beta2
  kind: WorkloadPriorityClass
  metadata: {creationTimestamp: '2026-12-29T04:59:21Z', name: h26-high, uid: ce8ecb45-3f22-483e-a943-01a70f88db72}
  value: 1000
- apiVersion: kueue.x-k8s.io/v1beta2
  kind: WorkloadPriorityClass
  metadata: {creationTimestamp: '2026-12-29T04:59:21Z', name: h26-low, uid: f4689155-fe0b-4412-a318-51b69250de56}
  value: 10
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
- apiVersion: batch/v1
  kind: JobList
  items: []
- apiVersion: policy/v1
  kind: PodDisruptionBudgetList
  items: []
- apiVersion: kueue.x-k8s.io/v1beta2
  kind: CohortList
  items: []
- apiVersion: kueue.x-k8s.io/v1beta2
  kind: WorkloadList
  items: []
- apiVersion: kueue.x-k8s.io/v1beta2
  kind: AdmissionCheckList
  items: []
- apiVersion: kueue.x-k8s.io/v1beta2
  kind: TopologyList
  items: []
