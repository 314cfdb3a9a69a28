features: [placed-all, deployment, limit-memory, neuron, op-In, pools-1, prefer-no-schedule, taints]
karpenter:
  pods: 1
  pods_with_a_node: 1
  nodepools: [neuron-a108]
  message: null
job:
  apiVersion: apps/v1
  kind: Deployment
  metadata: {name: probe, namespace: default}
  spec:
    replicas: 1
    selector:
      matchLabels: {app: probe}
    template:
      metadata:
        labels: {app: probe}
      spec:
        containers:
        - name: main
          resources:
            requests: {aws.amazon.com/neuron: '1', cpu: '3', memory: 8Gi}
            limits: {aws.amazon.com/neuron: '1'}
        tolerations:
        - {key: aws.amazon.com/neuron, operator: Exists, effect: NoSchedule}
cluster:
- apiVersion: karpenter.sh/v1
  kind: NodePool
  metadata: {creationTimestamp: '2026-12-29T05:08:51Z', name: neuron-a108}
  spec:
    limits: {memory: 100Gi}
    template:
      spec:
        nodeClassRef: {group: karpenter.k8s.aws, kind: EC2NodeClass, name: default}
        requirements:
        - key: karpenter.k8s.aws/instance-accelerator-manufacturer
          operator: In
          values: [aws]
        - key: karpenter.k8s.aws/instance-accelerator-count
          operator: In
          values: ['1']
        - key: kubernetes.io/arch
          operator: In
          values: [amd64]
        taints:
        - {effect: PreferNoSchedule, key: dedicated, value: batch}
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
