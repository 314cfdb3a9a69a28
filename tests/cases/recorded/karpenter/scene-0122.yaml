features: [placed-none, cause-no-such-device, daemonset, gpu, job, limit-gpu, limit-neuron, node-selector, op-Gt,
  op-In, op-NotIn, pools-3, prefer-no-schedule, startup-taints, taints, template-labels, weight]
karpenter:
  pods: 4
  pods_with_a_node: 0
  nodepools: []
  message: Failed to schedule pod, incompatible requirements, label "workload" does not have known values; no instance
    type has enough resources, requirements=karpenter.k8s.aws/instance-category In [c m r], karpenter.k8s.aws/instance-generation
    Exists >=3, karpenter.k8s.aws/ec2nodeclass In [default], karpenter.sh/capacity-type In [on-demand], karpenter.sh/nodepool
    In [cpu-b122], kubernetes.io/arch In [amd64], workload In [inference], resources={"cpu":"30","memory":"4352Mi","nvidia.com/gpu":"2","pods":"2"};
    incompatible requirements, label "workload" does not have known values
job:
  apiVersion: batch/v1
  kind: Job
  metadata: {name: probe, namespace: default}
  spec:
    parallelism: 4
    completions: 4
    template:
      metadata:
        labels: {app: probe}
      spec:
        containers:
        - name: main
          resources:
            requests: {nvidia.com/gpu: '2', cpu: '28', memory: 4Gi}
            limits: {nvidia.com/gpu: '2'}
        tolerations:
        - {key: nvidia.com/gpu, operator: Exists, effect: NoSchedule}
        nodeSelector: {workload: inference}
        restartPolicy: Never
cluster:
- apiVersion: apps/v1
  kind: DaemonSet
  metadata:
    name: agent
    namespace: kube-system
    creationTimestamp: '2026-12-29T05:06:51Z'
    annotations: {deprecated.daemonset.template.generation: '1'}
  spec:
    selector:
      matchLabels: {app: agent}
    template:
      metadata:
        labels: {app: agent}
      spec:
        containers:
        - name: main
          resources:
            requests: {cpu: '2', memory: 256Mi}
        restartPolicy: Always
        schedulerName: default-scheduler
        tolerations:
        - {operator: Exists}
        priorityClassName: system-node-critical
    updateStrategy:
      type: RollingUpdate
      rollingUpdate: {maxUnavailable: 1, maxSurge: 0}
    revisionHistoryLimit: 10
  status: {currentNumberScheduled: 0, numberMisscheduled: 0, desiredNumberScheduled: 0, numberReady: 0}
- apiVersion: karpenter.sh/v1
  kind: NodePool
  metadata: {creationTimestamp: '2026-12-29T05:06:51Z', name: cpu-b122}
  spec:
    template:
      metadata:
        labels: {workload: inference}
      spec:
        nodeClassRef: {group: karpenter.k8s.aws, kind: EC2NodeClass, name: default}
        requirements:
        - key: karpenter.k8s.aws/instance-category
          operator: In
          values: [c, m, r]
        - key: karpenter.k8s.aws/instance-generation
          operator: Gt
          values: ['2']
        - key: karpenter.sh/capacity-type
          operator: In
          values: [on-demand]
        - key: kubernetes.io/arch
          operator: In
          values: [amd64]
    weight: 50
  status:
    conditions:
    - {reason: Ready, status: 'True', type: Ready}
    nodes: 0
    resources: {cpu: '0', ephemeral-storage: '0', memory: '0', nodes: '0', pods: '0'}
- apiVersion: karpenter.sh/v1
  kind: NodePool
  metadata: {creationTimestamp: '2026-12-29T05:06:51Z', name: gpu-a122}
  spec:
    limits: {nvidia.com/gpu: '1'}
    template:
      spec:
        nodeClassRef: {group: karpenter.k8s.aws, kind: EC2NodeClass, name: default}
        requirements:
        - key: karpenter.k8s.aws/instance-family
          operator: NotIn
          values: [g4dn, g5g, g7e]
        - key: topology.kubernetes.io/zone
          operator: NotIn
          values: [us-west-2b]
        - key: kubernetes.io/arch
          operator: In
          values: [amd64]
        startupTaints:
        - {effect: NoExecute, key: node.cilium.io/agent-not-ready, value: 'true'}
        taints:
        - {effect: NoSchedule, key: nvidia.com/gpu}
    weight: 100
  status:
    conditions:
    - {reason: Ready, status: 'True', type: Ready}
    nodes: 0
    resources: {cpu: '0', ephemeral-storage: '0', memory: '0', nodes: '0', pods: '0'}
- apiVersion: karpenter.sh/v1
  kind: NodePool
  metadata: {creationTimestamp: '2026-12-29T05:06:51Z', name: neuron-c122}
  spec:
    limits: {aws.amazon.com/neuron: '1'}
    template:
      spec:
        nodeClassRef: {group: karpenter.k8s.aws, kind: EC2NodeClass, name: default}
        requirements:
        - key: karpenter.k8s.aws/instance-family
          operator: In
          values: [inf1]
        - key: topology.kubernetes.io/zone
          operator: NotIn
          values: [us-west-2a]
        taints:
        - {effect: PreferNoSchedule, key: dedicated, value: ml}
  status:
    conditions:
    - {reason: Ready, status: 'True', type: Ready}
    nodes: 0
    resources: {cpu: '0', ephemeral-storage: '0', memory: '0', nodes: '0', pods: '0'}
- apiVersion: v1
  kind: PodList
  items: []
- apiVersion: v1
  kind: NodeList
  items: []
