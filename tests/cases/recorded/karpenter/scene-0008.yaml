features: [placed-none, cause-requirements, custom-requirement, deployment, gpu, limit-cpu, limit-gpu, node-affinity,
  node-selector, op-Gt, op-In, op-NotIn, pools-1, template-labels]
karpenter:
  pods: 2
  pods_with_a_node: 0
  nodepools: []
  message: Failed to schedule pod, incompatible requirements, key team, team In [nlp] not in team In [speech vision];
    key workload, workload DoesNotExist not in workload In [inference]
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
            requests: {nvidia.com/gpu: '4', cpu: '60', memory: 8Gi}
            limits: {nvidia.com/gpu: '4'}
        tolerations:
        - {key: nvidia.com/gpu, operator: Exists, effect: NoSchedule}
        nodeSelector: {team: nlp}
        affinity:
          nodeAffinity:
            requiredDuringSchedulingIgnoredDuringExecution:
              nodeSelectorTerms:
              - matchExpressions:
                - {key: workload, operator: DoesNotExist}
cluster:
- apiVersion: karpenter.sh/v1
  kind: NodePool
  metadata: {creationTimestamp: '2026-12-29T05:02:17Z', name: gpu-a8}
  spec:
    limits: {cpu: '1000', nvidia.com/gpu: '2'}
    template:
      metadata:
        labels: {workload: inference}
      spec:
        nodeClassRef: {group: karpenter.k8s.aws, kind: EC2NodeClass, name: default}
        requirements:
        - key: node.kubernetes.io/instance-type
          operator: In
          values: [g4dn.xlarge, g5.2xlarge]
        - key: karpenter.k8s.aws/instance-size
          operator: NotIn
          values: [metal, 48xlarge, 8xlarge]
        - key: karpenter.k8s.aws/instance-gpu-memory
          operator: Gt
          values: ['20000']
        - key: team
          operator: In
          values: [speech, vision]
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
