features: [placed-some, cause-zones, daemonset, gpu, job, op-Gt, op-In, pools-1, startup-taints, zone-anti]
karpenter:
  pods: 3
  pods_with_a_node: 2
  nodepools: [gpu-a197]
  message: 'Failed to schedule pod, unsatisfiable topology constraint for pod anti-affinity, key=topology.kubernetes.io/zone
    (counts = us-west-2a: 1, us-west-2c: 1, podDomains = topology.kubernetes.io/zone Exists, nodeDomains = topology.kubernetes.io/zone
    In [us-west-2a us-west-2c]'
job:
  apiVersion: batch/v1
  kind: Job
  metadata: {name: probe, namespace: default}
  spec:
    parallelism: 3
    completions: 3
    template:
      metadata:
        labels: {app: probe}
      spec:
        containers:
        - name: main
          resources:
            requests: {nvidia.com/gpu: '2', cpu: '6', memory: 2Gi}
            limits: {nvidia.com/gpu: '2'}
        tolerations:
        - {key: nvidia.com/gpu, operator: Exists, effect: NoSchedule}
        - {key: dedicated, operator: Equal, value: ml}
        affinity:
          podAntiAffinity:
            requiredDuringSchedulingIgnoredDuringExecution:
            - labelSelector:
                matchLabels: {app: probe}
              topologyKey: topology.kubernetes.io/zone
        restartPolicy: Never
cluster:
- apiVersion: apps/v1
  kind: DaemonSet
  metadata:
    name: agent
    namespace: kube-system
    creationTimestamp: '2026-12-29T05:03:51Z'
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
            requests: {cpu: '3', memory: 256Mi}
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
  metadata: {creationTimestamp: '2026-12-29T05:03:51Z', name: gpu-a197}
  spec:
    template:
      spec:
        nodeClassRef: {group: karpenter.k8s.aws, kind: EC2NodeClass, name: default}
        requirements:
        - key: karpenter.k8s.aws/instance-gpu-count
          operator: Gt
          values: ['3']
        - key: topology.kubernetes.io/zone
          operator: In
          values: [us-west-2a, us-west-2c]
        - key: karpenter.sh/capacity-type
          operator: In
          values: [on-demand, spot]
        - key: kubernetes.io/arch
          operator: In
          values: [amd64]
        startupTaints:
        - {effect: NoExecute, key: node.cilium.io/agent-not-ready, value: 'true'}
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
