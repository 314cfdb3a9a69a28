features: [placed-none, fractional-gpu-family, gpu, job, op-In, pools-1]
karpenter:
  pods: 1
  pods_with_a_node: 0
  nodepools: []
  message: Failed to schedule pod, no instance type has enough resources, requirements=karpenter.k8s.aws/instance-family
    In [g6f], karpenter.k8s.aws/ec2nodeclass In [default], karpenter.sh/nodepool In [gpu-h6], resources={"cpu":"2","memory":"8Gi","nvidia.com/gpu":"1","pods":"1"}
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
  metadata: {creationTimestamp: '2026-12-29T05:10:26Z', name: gpu-h6}
  spec:
    template:
      spec:
        nodeClassRef: {group: karpenter.k8s.aws, kind: EC2NodeClass, name: default}
        requirements:
        - key: karpenter.k8s.aws/instance-family
          operator: In
          values: [g6f]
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
