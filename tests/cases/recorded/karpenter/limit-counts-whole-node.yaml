features: [placed-none, limit-counts-whole-node, gpu, job, limit-gpu, op-In, pools-1]
karpenter:
  pods: 1
  pods_with_a_node: 0
  nodepools: []
  message: Failed to schedule pod, all available instance types exceed limits for nodepool (NodePool=gpu-h21)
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
        restartPolicy: Never
cluster:
- apiVersion: karpenter.sh/v1
  kind: NodePool
  metadata: {creationTimestamp: '2026-12-29T05:14:09Z', name: gpu-h21}
  spec:
    limits: {nvidia.com/gpu: '4'}
    template:
      spec:
        nodeClassRef: {group: karpenter.k8s.aws, kind: EC2NodeClass, name: default}
        requirements:
        - key: karpenter.k8s.aws/instance-family
          operator: In
          values: [p4d]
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
