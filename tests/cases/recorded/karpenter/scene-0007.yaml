features: [placed-none, cause-too-many-devices, deployment, gpu, node-affinity, op-In, op-NotIn, pools-1, startup-taints,
  taints, weight, zone-anti]
karpenter:
  pods: 4
  pods_with_a_node: 0
  nodepools: []
  message: Failed to schedule pod, no instance type has enough resources, requirements=karpenter.k8s.aws/instance-family
    In [g6e], karpenter.k8s.aws/instance-size NotIn [12xlarge 24xlarge 48xlarge metal], karpenter.k8s.aws/ec2nodeclass
    In [default], karpenter.sh/capacity-type In [on-demand], karpenter.sh/nodepool In [gpu-a7], topology.kubernetes.io/zone
    In [us-west-2a us-west-2b us-west-2c], resources={"cpu":"12","memory":"10Gi","nvidia.com/gpu":"2","pods":"1"}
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
            requests: {nvidia.com/gpu: '2', cpu: '12', memory: 10Gi}
            limits: {nvidia.com/gpu: '2'}
        tolerations:
        - {key: nvidia.com/gpu, operator: Exists, effect: NoSchedule}
        - {key: dedicated, operator: Equal, value: ml}
        affinity:
          nodeAffinity:
            requiredDuringSchedulingIgnoredDuringExecution:
              nodeSelectorTerms:
              - matchExpressions:
                - key: karpenter.sh/capacity-type
                  operator: NotIn
                  values: [spot]
          podAntiAffinity:
            requiredDuringSchedulingIgnoredDuringExecution:
            - labelSelector:
                matchLabels: {app: probe}
              topologyKey: topology.kubernetes.io/zone
cluster:
- apiVersion: karpenter.sh/v1
  kind: NodePool
  metadata: {creationTimestamp: '2026-12-29T04:59:44Z', name: gpu-a7}
  spec:
    template:
      spec:
        nodeClassRef: {group: karpenter.k8s.aws, kind: EC2NodeClass, name: default}
        requirements:
        - key: karpenter.k8s.aws/instance-family
          operator: In
          values: [g6e]
        - key: karpenter.k8s.aws/instance-size
          operator: NotIn
          values: [metal, 12xlarge, 24xlarge, 48xlarge]
        - key: topology.kubernetes.io/zone
          operator: In
          values: [us-west-2a, us-west-2b, us-west-2c]
        - key: karpenter.sh/capacity-type
          operator: In
          values: [on-demand]
        startupTaints:
        - {effect: NoExecute, key: node.cilium.io/agent-not-ready, value: 'true'}
        taints:
        - {effect: NoSchedule, key: nvidia.com/gpu}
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
