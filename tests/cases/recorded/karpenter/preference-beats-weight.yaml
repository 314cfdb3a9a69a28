features: [placed-all, preference-beats-weight, gpu, job, op-In, pools-2, preferred-affinity, weight]
karpenter:
  pods: 1
  pods_with_a_node: 1
  nodepools: [gpu-h11b]
  message: null
job:
  apiVersion: batch/v1
  kind: Job
  metadata: {name: probe, namespace: default}
  spec:
    parallelism: 1
    completions: 1
    template:
      metadata:
        labels: {app: probe}
      spec:
        containers:
        - name: main
          resources:
            requests: {nvidia.com/gpu: '1', cpu: '2', memory: 8Gi}
            limits: {nvidia.com/gpu: '1'}
        tolerations:
        - {key: nvidia.com/gpu, operator: Exists}
        affinity:
          nodeAffinity:
            preferredDuringSchedulingIgnoredDuringExecution:
            - weight: 1
              preference:
                matchExpressions:
                - key: karpenter.k8s.aws/instance-gpu-name
                  operator: In
                  values: [l4]
        restartPolicy: Never
cluster:
- apiVersion: karpenter.sh/v1
  kind: NodePool
  metadata: {creationTimestamp: '2026-12-29T05:10:43Z', name: gpu-h11a}
  spec:
    template:
      spec:
        nodeClassRef: {group: karpenter.k8s.aws, kind: EC2NodeClass, name: default}
        requirements:
        - key: karpenter.k8s.aws/instance-family
          operator: In
          values: [g5]
    weight: 100
  status:
    conditions:
    - {reason: Ready, status: 'True', type: Ready}
    nodes: 0
    resources: {cpu: '0', ephemeral-storage: '0', memory: '0', nodes: '0', pods: '0'}
- apiVersion: karpenter.sh/v1
  kind: NodePool
  metadata: {creationTimestamp: '2026-12-29T05:10:43Z', name: gpu-h11b}
  spec:
    template:
      spec:
        nodeClassRef: {group: karpenter.k8s.aws, kind: EC2NodeClass, name: default}
        requirements:
        - key: karpenter.k8s.aws/instance-family
          operator: In
          values: [g6]
    weight: 1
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
