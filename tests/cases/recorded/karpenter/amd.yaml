features: [placed-all, amd, gpu, job, op-In, pools-1]
karpenter:
  pods: 2
  pods_with_a_node: 2
  nodepools: [gpu-h8]
  message: null
job:
  apiVersion: batch/v1
  kind: Job
  metadata: {name: probe, namespace: default}
  spec:
    parallelism: 2
    completions: 2
    template:
      metadata:
        labels: {app: probe}
      spec:
        containers:
        - name: main
          resources:
            requests: {amd.com/gpu: '1', cpu: '1', memory: 4Gi}
            limits: {amd.com/gpu: '1'}
        tolerations:
        - {key: nvidia.com/gpu, operator: Exists}
        restartPolicy: Never
cluster:
- apiVersion: karpenter.sh/v1
  kind: NodePool
  metadata: {creationTimestamp: '2026-12-29T05:10:29Z', name: gpu-h8}
  spec:
    template:
      spec:
        nodeClassRef: {group: karpenter.k8s.aws, kind: EC2NodeClass, name: default}
        requirements:
        - key: karpenter.k8s.aws/instance-category
          operator: In
          values: [g]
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
