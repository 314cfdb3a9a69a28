features: [placed-none, cause-not-ready, deployment, gpu, node-selector, op-In, op-NotIn, pool-not-ready, pools-1,
  preferred-affinity, taints]
karpenter:
  pods: 4
  pods_with_a_node: 0
  nodepools: []
  message: null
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
            requests: {nvidia.com/gpu: '2', cpu: '28', memory: 4Gi}
            limits: {nvidia.com/gpu: '2'}
        tolerations:
        - {key: nvidia.com/gpu, operator: Exists, effect: NoSchedule}
        nodeSelector: {team: vision}
        affinity:
          nodeAffinity:
            preferredDuringSchedulingIgnoredDuringExecution:
            - weight: 50
              preference:
                matchExpressions:
                - {key: workload, operator: Exists}
cluster:
- apiVersion: karpenter.sh/v1
  kind: NodePool
  metadata: {creationTimestamp: '2026-12-29T04:59:34Z', name: gpu-a3}
  spec:
    template:
      spec:
        nodeClassRef: {group: karpenter.k8s.aws, kind: EC2NodeClass, name: broken}
        requirements:
        - key: karpenter.k8s.aws/instance-family
          operator: In
          values: [g6e]
        - key: topology.kubernetes.io/zone
          operator: NotIn
          values: [us-west-2c]
        taints:
        - {effect: NoSchedule, key: nvidia.com/gpu, value: 'true'}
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
