features: [placed-none, cause-pool-matches-no-type, deployment, gpu, op-Gt, op-Gte, op-In, pools-1, taints, template-labels,
  weight]
karpenter:
  pods: 6
  pods_with_a_node: 0
  nodepools: []
  message: Failed to schedule pod, nodepool requirements filtered out all available instance types
job:
  apiVersion: apps/v1
  kind: Deployment
  metadata: {name: probe, namespace: default}
  spec:
    replicas: 6
    selector:
      matchLabels: {app: probe}
    template:
      metadata:
        labels: {app: probe}
      spec:
        containers:
        - name: main
          resources:
            requests: {nvidia.com/gpu: '1', cpu: '1', memory: 48Gi}
            limits: {nvidia.com/gpu: '1'}
cluster:
- apiVersion: karpenter.sh/v1
  kind: NodePool
  metadata: {creationTimestamp: '2026-12-29T04:59:52Z', name: gpu-a13}
  spec:
    template:
      metadata:
        labels: {workload: training}
      spec:
        nodeClassRef: {group: karpenter.k8s.aws, kind: EC2NodeClass, name: default}
        requirements:
        - key: karpenter.k8s.aws/instance-gpu-count
          operator: Gt
          values: ['1']
        - key: karpenter.k8s.aws/instance-gpu-memory
          operator: Gt
          values: ['40000']
        - key: karpenter.k8s.aws/instance-generation
          operator: Gte
          values: ['5']
        - key: kubernetes.io/arch
          operator: In
          values: [arm64]
        taints:
        - {effect: NoSchedule, key: nvidia.com/gpu, value: 'true'}
    weight: 50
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
