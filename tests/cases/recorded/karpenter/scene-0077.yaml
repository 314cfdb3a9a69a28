features: [placed-none, cause-cpu-or-memory, deployment, gpu, op-In, op-NotIn, pools-1, preferred-affinity]
karpenter:
  pods: 2
  pods_with_a_node: 0
  nodepools: []
  message: Failed to schedule pod, no instance type has enough resources, requirements=karpenter.k8s.aws/instance-family
    NotIn [g4dn g5], karpenter.k8s.aws/ec2nodeclass In [default], karpenter.sh/nodepool In [gpu-a77], kubernetes.io/arch
    In [arm64], resources={"cpu":"60","memory":"300Gi","nvidia.com/gpu":"2","pods":"1"}
job:
  apiVersion: apps/v1
  kind: Deployment
  metadata: {name: probe, namespace: default}
  spec:
    replicas: 2
    selector:
      matchLabels: {app: probe}
    template:
      metadata:
        labels: {app: probe}
      spec:
        containers:
        - name: main
          resources:
            requests: {nvidia.com/gpu: '2', cpu: '60', memory: 300Gi}
            limits: {nvidia.com/gpu: '2'}
        tolerations:
        - {key: nvidia.com/gpu, operator: Exists, effect: NoSchedule}
        - {key: dedicated, operator: Equal, value: ml}
        affinity:
          nodeAffinity:
            preferredDuringSchedulingIgnoredDuringExecution:
            - weight: 50
              preference:
                matchExpressions:
                - key: karpenter.k8s.aws/instance-cpu
                  operator: Gt
                  values: ['8']
cluster:
- apiVersion: karpenter.sh/v1
  kind: NodePool
  metadata: {creationTimestamp: '2026-12-29T05:00:27Z', name: gpu-a77}
  spec:
    template:
      spec:
        nodeClassRef: {group: karpenter.k8s.aws, kind: EC2NodeClass, name: default}
        requirements:
        - key: karpenter.k8s.aws/instance-family
          operator: NotIn
          values: [g4dn, g5]
        - key: kubernetes.io/arch
          operator: In
          values: [arm64]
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
