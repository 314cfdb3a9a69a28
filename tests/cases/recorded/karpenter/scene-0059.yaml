features: [placed-all, custom-requirement, deployment, efa, gpu, node-affinity, node-selector, op-Exists, op-Gt,
  op-In, pools-3, startup-taints, template-labels, weight]
karpenter:
  pods: 5
  pods_with_a_node: 5
  nodepools: [gpu-a59]
  message: null
job:
  apiVersion: apps/v1
  kind: Deployment
  metadata: {name: probe, namespace: default}
  spec:
    replicas: 5
    selector:
      matchLabels: {app: probe}
    template:
      metadata:
        labels: {app: probe}
      spec:
        containers:
        - name: main
          resources:
            requests: {nvidia.com/gpu: '2', cpu: '6', memory: 24Gi, vpc.amazonaws.com/efa: '1'}
            limits: {nvidia.com/gpu: '2', vpc.amazonaws.com/efa: '1'}
        tolerations:
        - {key: dedicated, operator: Equal, value: ml}
        nodeSelector: {topology.kubernetes.io/zone: us-west-2b}
        affinity:
          nodeAffinity:
            requiredDuringSchedulingIgnoredDuringExecution:
              nodeSelectorTerms:
              - matchExpressions:
                - key: workload
                  operator: NotIn
                  values: [inference]
cluster:
- apiVersion: karpenter.sh/v1
  kind: NodePool
  metadata: {creationTimestamp: '2026-12-29T05:03:02Z', name: cpu-b59}
  spec:
    template:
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
          values: [on-demand, spot]
    weight: 50
  status:
    conditions:
    - {reason: Ready, status: 'True', type: Ready}
    nodes: 0
    resources: {cpu: '0', ephemeral-storage: '0', memory: '0', nodes: '0', pods: '0'}
- apiVersion: karpenter.sh/v1
  kind: NodePool
  metadata: {creationTimestamp: '2026-12-29T05:03:02Z', name: cpu-c59}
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
          values: [on-demand, spot]
        - key: kubernetes.io/arch
          operator: In
          values: [amd64]
        startupTaints:
        - {effect: NoExecute, key: node.cilium.io/agent-not-ready, value: 'true'}
  status:
    conditions:
    - {reason: Ready, status: 'True', type: Ready}
    nodes: 0
    resources: {cpu: '0', ephemeral-storage: '0', memory: '0', nodes: '0', pods: '0'}
- apiVersion: karpenter.sh/v1
  kind: NodePool
  metadata: {creationTimestamp: '2026-12-29T05:03:02Z', name: gpu-a59}
  spec:
    template:
      spec:
        nodeClassRef: {group: karpenter.k8s.aws, kind: EC2NodeClass, name: default}
        requirements:
        - key: karpenter.k8s.aws/instance-family
          operator: In
          values: [g6e, p5]
        - key: karpenter.k8s.aws/instance-gpu-memory
          operator: Gt
          values: ['20000']
        - key: karpenter.sh/capacity-type
          operator: In
          values: [on-demand, spot]
        - {key: team, operator: Exists}
    weight: 10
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
