features: [placed-none, cause-limit, affinity-or-terms, deployment, gpu, limit-memory, node-affinity, op-Gt, op-In,
  op-NotIn, pools-1, taints, template-labels, weight]
karpenter:
  pods: 4
  pods_with_a_node: 0
  nodepools: []
  message: Failed to schedule pod, all available instance types exceed limits for nodepool (NodePool=gpu-a61)
job:
  apiVersion: apps/v1
  kind: Deployment
  metadata: {name: probe, namespace: default}
  spec:
    replicas: 4
    selector:
      matchLabels: {app: probe}
    template:
      metadata:
        labels: {app: probe}
      spec:
        containers:
        - name: main
          resources:
            requests: {nvidia.com/gpu: '1', cpu: '3', memory: 8Gi}
            limits: {nvidia.com/gpu: '1'}
        tolerations:
        - {key: nvidia.com/gpu, operator: Equal, value: 'true'}
        affinity:
          nodeAffinity:
            requiredDuringSchedulingIgnoredDuringExecution:
              nodeSelectorTerms:
              - matchExpressions:
                - key: workload
                  operator: In
                  values: [inference]
              - matchExpressions:
                - key: karpenter.k8s.aws/instance-cpu
                  operator: Gt
                  values: ['32']
cluster:
- apiVersion: karpenter.sh/v1
  kind: NodePool
  metadata: {creationTimestamp: '2026-12-29T05:06:44Z', name: gpu-a61}
  spec:
    limits: {memory: 100Gi}
    template:
      metadata:
        labels: {nvidia.com/gpu.present: 'true', workload: training}
      spec:
        nodeClassRef: {group: karpenter.k8s.aws, kind: EC2NodeClass, name: default}
        requirements:
        - key: karpenter.k8s.aws/instance-gpu-count
          operator: Gt
          values: ['1']
        - key: topology.kubernetes.io/zone
          operator: NotIn
          values: [us-west-2c]
        - key: karpenter.sh/capacity-type
          operator: In
          values: [on-demand, spot]
        - key: kubernetes.io/arch
          operator: In
          values: [arm64]
        taints:
        - {effect: NoSchedule, key: nvidia.com/gpu, value: 'true'}
    weight: 100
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
