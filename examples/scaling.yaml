# A cluster that has scaled to zero, with two of Karpenter's NodePools and a pod that waits.
apiVersion: v1
kind: List
items:
  - {apiVersion: v1, kind: NodeList, items: []}
  - {apiVersion: apps/v1, kind: DaemonSetList, items: []}
  - {apiVersion: v1, kind: ResourceQuotaList, items: []}
  - {apiVersion: v1, kind: LimitRangeList, items: []}
  - {apiVersion: scheduling.k8s.io/v1, kind: PriorityClassList, items: []}
  - apiVersion: karpenter.sh/v1
    kind: NodePool
    metadata: {name: training}
    spec:
      limits: {nvidia.com/gpu: 16}
      template:
        spec:
          nodeClassRef: {group: karpenter.k8s.aws, kind: EC2NodeClass, name: default}
          requirements: [{key: karpenter.k8s.aws/instance-family, operator: In, values: [p5]}]
          taints: [{key: nvidia.com/gpu, effect: NoSchedule}]
    status:
      conditions: [{type: Ready, status: "True"}]
  - apiVersion: karpenter.sh/v1
    kind: NodePool
    metadata: {name: serving}
    spec:
      template:
        spec:
          nodeClassRef: {group: karpenter.k8s.aws, kind: EC2NodeClass, name: default}
          requirements: [{key: karpenter.k8s.aws/instance-family, operator: In, values: [g4dn]}]
    status:
      conditions: [{type: Ready, status: "True"}]
  - apiVersion: v1
    kind: Pod
    metadata: {name: notebook, namespace: default}
    spec:
      nodeSelector: {karpenter.k8s.aws/instance-family: p5}
      containers: [{name: main, resources: {limits: {nvidia.com/gpu: 1}}}]
    status: {phase: Pending}
