features: [placed-none, cause-unknown-label, daemonset, deployment, gpu, node-selector, op-In, op-NotIn, pools-2,
  preferred-affinity]
karpenter:
  pods: 6
  pods_with_a_node: 0
  nodepools: []
  message: Failed to schedule pod, incompatible requirements, label "nvidia.com/gpu.present" does not have known
    values; incompatible requirements, label "nvidia.com/gpu.present" does not have known values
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
            requests: {nvidia.com/gpu: '2', cpu: '6', memory: 24Gi}
            limits: {nvidia.com/gpu: '2'}
        tolerations:
        - {key: nvidia.com/gpu, operator: Exists, effect: NoSchedule}
        nodeSelector: {nvidia.com/gpu.present: 'true'}
        affinity:
          nodeAffinity:
            preferredDuringSchedulingIgnoredDuringExecution:
            - weight: 50
              preference:
                matchExpressions:
                - key: rack
                  operator: In
                  values: [r1]
cluster:
- apiVersion: apps/v1
  kind: DaemonSet
  metadata:
    name: agent
    namespace: kube-system
    creationTimestamp: '2026-12-29T05:06:21Z'
    annotations: {deprecated.daemonset.template.generation: '1'}
  spec:
    selector:
      matchLabels: {app: agent}
    template:
      metadata:
        labels: {app: agent}
      spec:
        containers:
        - name: main
          resources:
            requests: {cpu: '2', memory: 256Mi}
        restartPolicy: Always
        schedulerName: default-scheduler
        tolerations:
        - {key: node.kubernetes.io/not-ready, operator: Exists}
        - {key: node.cilium.io/agent-not-ready, operator: Exists}
        priorityClassName: system-node-critical
    updateStrategy:
      type: RollingUpdate
      rollingUpdate: {maxUnavailable: 1, maxSurge: 0}
    revisionHistoryLimit: 10
  status: {currentNumberScheduled: 0, numberMisscheduled: 0, desiredNumberScheduled: 0, numberReady: 0}
- apiVersion: karpenter.sh/v1
  kind: NodePool
  metadata: {creationTimestamp: '2026-12-29T05:06:21Z', name: gpu-a51}
  spec:
    template:
      spec:
        nodeClassRef: {group: karpenter.k8s.aws, kind: EC2NodeClass, name: default}
        requirements:
        - key: karpenter.k8s.aws/instance-category
          operator: In
          values: [g]
        - key: karpenter.k8s.aws/instance-gpu-name
          operator: NotIn
          values: [a10g]
        - key: karpenter.k8s.aws/instance-gpu-count
          operator: In
          values: ['4']
  status:
    conditions:
    - {reason: Ready, status: 'True', type: Ready}
    nodes: 0
    resources: {cpu: '0', ephemeral-storage: '0', memory: '0', nodes: '0', pods: '0'}
- apiVersion: karpenter.sh/v1
  kind: NodePool
  metadata: {creationTimestamp: '2026-12-29T05:06:21Z', name: gpu-b51}
  spec:
    template:
      spec:
        nodeClassRef: {group: karpenter.k8s.aws, kind: EC2NodeClass, name: default}
        requirements:
        - key: node.kubernetes.io/instance-type
          operator: In
          values: [g5.12xlarge, g6e.12xlarge]
        - key: karpenter.k8s.aws/instance-gpu-name
          operator: NotIn
          values: [a10g, t4]
        - key: kubernetes.io/arch
          operator: In
          values: [amd64]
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
