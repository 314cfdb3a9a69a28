features: [placed-some, cause-limit, deployment, host-anti, limit-neuron, neuroncore, node-affinity, op-In, pools-1,
  preferred-affinity, startup-taints, taints, weight]
karpenter:
  pods: 5
  pods_with_a_node: 4
  nodepools: [neuron-a357]
  message: Failed to schedule pod, all available instance types exceed limits for nodepool (NodePool=neuron-a357)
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
            requests: {aws.amazon.com/neuroncore: '1', cpu: '6', memory: 2Gi}
            limits: {aws.amazon.com/neuroncore: '1'}
        tolerations:
        - {key: aws.amazon.com/neuron, operator: Exists, effect: NoSchedule}
        - {key: dedicated, operator: Equal, value: ml}
        affinity:
          nodeAffinity:
            requiredDuringSchedulingIgnoredDuringExecution:
              nodeSelectorTerms:
              - matchExpressions:
                - key: workload
                  operator: NotIn
                  values: [inference]
            preferredDuringSchedulingIgnoredDuringExecution:
            - weight: 50
              preference:
                matchExpressions:
                - {key: workload, operator: Exists}
          podAntiAffinity:
            requiredDuringSchedulingIgnoredDuringExecution:
            - labelSelector:
                matchLabels: {app: probe}
              topologyKey: kubernetes.io/hostname
cluster:
- apiVersion: karpenter.sh/v1
  kind: NodePool
  metadata: {creationTimestamp: '2026-12-29T05:01:22Z', name: neuron-a357}
  spec:
    limits: {aws.amazon.com/neuron: '4'}
    template:
      spec:
        nodeClassRef: {group: karpenter.k8s.aws, kind: EC2NodeClass, name: default}
        requirements:
        - key: karpenter.k8s.aws/instance-family
          operator: In
          values: [inf2, trn1]
        startupTaints:
        - {effect: NoExecute, key: node.cilium.io/agent-not-ready, value: 'true'}
        taints:
        - {effect: NoSchedule, key: aws.amazon.com/neuron}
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
