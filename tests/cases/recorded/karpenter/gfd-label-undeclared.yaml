features: [placed-none, gfd-label-undeclared, gpu, job, node-selector, op-In, pools-1]
karpenter:
  pods: 1
  pods_with_a_node: 0
  nodepools: []
  message: Failed to schedule pod, incompatible requirements, label "nvidia.com/gpu.product" does not have known
    values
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
        nodeSelector: {nvidia.com/gpu.product: NVIDIA-A10G}
        restartPolicy: Never
cluster:
- apiVersion: karpenter.sh/v1
  kind: NodePool
  metadata: {creationTimestamp: '2026-12-29T05:14:26Z', name: gpu-h24}
  spec:
    template:
      spec:
        nodeClassRef: {group: karpenter.k8s.aws, kind: EC2NodeClass, name: default}
        requirements:
        - key: karpenter.k8s.aws/instance-family
          operator: In
          values: [g5]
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
