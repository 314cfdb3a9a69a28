features: [placed-none, cause-min-values, gpu, job, min-values, op-Exists, op-In, op-Lt, op-NotIn, pool-not-ready,
  pools-2, startup-taints, taints, template-labels, weight]
karpenter:
  pods: 3
  pods_with_a_node: 0
  nodepools: []
  message: Failed to schedule pod, nodepool requirements filtered out all available instance types
job:
  apiVersion: batch/v1
  kind: Job
  metadata: {name: probe, namespace: default}
  spec:
    parallelism: 3
    completions: 3
    template:
      metadata:
        labels: {app: probe}
      spec:
        containers:
        - name: main
          resources:
            requests: {nvidia.com/gpu: '1', cpu: '1', memory: 8Gi}
            limits: {nvidia.com/gpu: '1'}
        tolerations:
        - {key: nvidia.com/gpu, operator: Exists, effect: NoSchedule}
        - {key: dedicated, operator: Equal, value: ml}
        restartPolicy: Never
cluster:
- apiVersion: karpenter.sh/v1
  kind: NodePool
  metadata: {creationTimestamp: '2026-12-29T05:00:47Z', name: gpu-a227}
  spec:
    template:
      spec:
        nodeClassRef: {group: karpenter.k8s.aws, kind: EC2NodeClass, name: default}
        requirements:
        - {key: karpenter.k8s.aws/instance-gpu-name, operator: Exists}
        - key: karpenter.k8s.aws/instance-gpu-count
          operator: Lt
          values: ['2']
        - {key: karpenter.k8s.aws/instance-family, minValues: 3, operator: Exists}
        - key: topology.kubernetes.io/zone
          operator: NotIn
          values: [us-west-2a]
        - key: kubernetes.io/arch
          operator: In
          values: [arm64]
        taints:
        - {effect: NoSchedule, key: nvidia.com/gpu}
        - {effect: NoSchedule, key: dedicated, value: ml}
    weight: 10
  status:
    conditions:
    - {reason: Ready, status: 'True', type: Ready}
    nodes: 0
    resources: {cpu: '0', ephemeral-storage: '0', memory: '0', nodes: '0', pods: '0'}
- apiVersion: karpenter.sh/v1
  kind: NodePool
  metadata: {creationTimestamp: '2026-12-29T05:00:47Z', name: gpu-b227}
  spec:
    template:
      metadata:
        labels: {workload: inference}
      spec:
        nodeClassRef: {group: karpenter.k8s.aws, kind: EC2NodeClass, name: broken}
        requirements:
        - key: karpenter.k8s.aws/instance-gpu-name
          operator: In
          values: [t4]
        - key: karpenter.sh/capacity-type
          operator: In
          values: [spot]
        startupTaints:
        - {effect: NoExecute, key: node.cilium.io/agent-not-ready, value: 'true'}
        taints:
        - {effect: NoSchedule, key: nvidia.com/gpu, value: 'true'}
    weight: 10
  status:
    conditions:
    - {message: SubnetsReady=False, reason: UnhealthyDependents, status: 'False', type: NodeClassReady}
    - {message: NodeClassReady=False, reason: UnhealthyDependents, status: 'False', type: Ready}
    nodes: 0
    resources: {cpu: '0', ephemeral-storage: '0', memory: '0', nodes: '0', pods: '0'}
- apiVersion: v1
  kind: PodList
  items: []
- apiVersion: v1
  kind: NodeList
  items: []
