features: [placed-none, cause-taint, gpu, job, node-affinity, op-In, pools-1, preferred-affinity, taints, weight]
karpenter:
  pods: 4
  pods_with_a_node: 0
  nodepools: []
  message: Failed to schedule pod, did not tolerate taint (taint=nvidia.com/gpu=true:NoSchedule)
job:
  apiVersion: batch/v1
  kind: Job
  metadata: {name: probe, namespace: default}
  spec:
    parallelism: 4
    completions: 4
    template:
      metadata:
        labels: {app: probe}
      spec:
        containers:
        - name: main
          resources:
            requests: {nvidia.com/gpu: '4', cpu: '3', memory: 10Gi}
            limits: {nvidia.com/gpu: '4'}
        tolerations:
        - {key: dedicated, operator: Equal, value: ml}
        affinity:
          nodeAffinity:
            requiredDuringSchedulingIgnoredDuringExecution:
              nodeSelectorTerms:
              - matchExpressions:
                - key: karpenter.k8s.aws/instance-cpu
                  operator: Gt
                  values: ['32']
            preferredDuringSchedulingIgnoredDuringExecution:
            - weight: 50
              preference:
                matchExpressions:
                - key: rack
                  operator: In
                  values: [r1]
        restartPolicy: Never
cluster:
- apiVersion: karpenter.sh/v1
  kind: NodePool
  metadata: {creationTimestamp: '2026-12-29T05:08:14Z', name: gpu-a30}
  spec:
    template:
      spec:
        nodeClassRef: {group: karpenter.k8s.aws, kind: EC2NodeClass, name: default}
        requirements:
        - key: karpenter.k8s.aws/instance-category
          operator: In
          values: [p]
        - key: kubernetes.io/arch
          operator: In
          values: [amd64]
        taints:
        - {effect: NoSchedule, key: nvidia.com/gpu, value: 'true'}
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
