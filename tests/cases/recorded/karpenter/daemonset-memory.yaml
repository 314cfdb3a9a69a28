features: [placed-none, daemonset-memory, daemonset, deployment, gpu, op-In, pools-1]
karpenter:
  pods: 3
  pods_with_a_node: 0
  nodepools: []
  message: Failed to schedule pod, no instance type has enough resources, requirements=karpenter.k8s.aws/instance-family
    In [g5], karpenter.k8s.aws/instance-size In [2xlarge xlarge], karpenter.k8s.aws/ec2nodeclass In [default], karpenter.sh/nodepool
    In [gpu-h2], resources={"cpu":"1200m","memory":"36Gi","nvidia.com/gpu":"1","pods":"2"}
job:
  apiVersion: apps/v1
  kind: Deployment
  metadata: {name: probe, namespace: default}
  spec:
    replicas: 3
    selector:
      matchLabels: {app: probe}
    template:
      metadata:
        labels: {app: probe}
      spec:
        containers:
        - name: main
          resources:
            requests: {nvidia.com/gpu: '1', cpu: '1', memory: 24Gi}
            limits: {nvidia.com/gpu: '1'}
        tolerations:
        - {key: nvidia.com/gpu, operator: Exists}
cluster:
- apiVersion: apps/v1
  kind: DaemonSet
  metadata:
    name: agent
    namespace: kube-system
    creationTimestamp: '2026-12-29T05:10:14Z'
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
            requests: {cpu: 200m, memory: 12Gi}
        restartPolicy: Always
        schedulerName: default-scheduler
        tolerations:
        - {operator: Exists}
        priorityClassName: system-node-critical
    updateStrategy:
      type: RollingUpdate
      rollingUpdate: {maxUnavailable: 1, maxSurge: 0}
    revisionHistoryLimit: 10
  status: {currentNumberScheduled: 0, numberMisscheduled: 0, desiredNumberScheduled: 0, numberReady: 0}
- apiVersion: karpenter.sh/v1
  kind: NodePool
  metadata: {creationTimestamp: '2026-12-29T05:10:14Z', name: gpu-h2}
  spec:
    template:
      spec:
        nodeClassRef: {group: karpenter.k8s.aws, kind: EC2NodeClass, name: default}
        requirements:
        - key: karpenter.k8s.aws/instance-family
          operator: In
          values: [g5]
        - key: karpenter.k8s.aws/instance-size
          operator: In
          values: [xlarge, 2xlarge]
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
