features: [placed-none, cause-taint, efa, existing-nodes, existing-room, gpu, host-anti, job, limit-cpu, node-selector,
  op-In, op-NotIn, pools-1, taints, template-labels]
karpenter:
  pods: 6
  pods_with_a_node: 0
  nodepools: []
  message: Failed to schedule pod, all available instance types exceed limits for nodepool (NodePool=gpu-a15)
job:
  apiVersion: batch/v1
  kind: Job
  metadata: {name: probe, namespace: default}
  spec:
    parallelism: 6
    completions: 6
    template:
      metadata:
        labels: {app: probe}
      spec:
        containers:
        - name: main
          resources:
            requests: {nvidia.com/gpu: '4', cpu: '6', memory: 48Gi, vpc.amazonaws.com/efa: '4'}
            limits: {nvidia.com/gpu: '4', vpc.amazonaws.com/efa: '4'}
        nodeSelector: {karpenter.k8s.aws/instance-family: g5}
        affinity:
          podAntiAffinity:
            requiredDuringSchedulingIgnoredDuringExecution:
            - labelSelector:
                matchLabels: {app: probe}
              topologyKey: kubernetes.io/hostname
        restartPolicy: Never
cluster:
- apiVersion: v1
  kind: Node
  metadata:
    name: ip-10-5-144-211.us-west-2.compute.internal
    creationTimestamp: '2026-12-29T05:04:17Z'
    labels: {karpenter.k8s.aws/instance-capability-flex: 'false', karpenter.k8s.aws/instance-category: g, karpenter.k8s.aws/instance-cpu: '192',
      karpenter.k8s.aws/instance-cpu-manufacturer: amd, karpenter.k8s.aws/instance-cpu-sustained-clock-speed-mhz: '3400',
      karpenter.k8s.aws/instance-ebs-bandwidth: '60000', karpenter.k8s.aws/instance-encryption-in-transit-supported: 'true',
      karpenter.k8s.aws/instance-family: g6, karpenter.k8s.aws/instance-generation: '6', karpenter.k8s.aws/instance-gpu-count: '8',
      karpenter.k8s.aws/instance-gpu-manufacturer: nvidia, karpenter.k8s.aws/instance-gpu-memory: '22888', karpenter.k8s.aws/instance-gpu-name: l4,
      karpenter.k8s.aws/instance-hypervisor: nitro, karpenter.k8s.aws/instance-local-nvme: '7520', karpenter.k8s.aws/instance-memory: '786432',
      karpenter.k8s.aws/instance-network-bandwidth: '100000', karpenter.k8s.aws/instance-size: 48xlarge, karpenter.k8s.aws/ec2nodeclass: default,
      karpenter.sh/capacity-type: on-demand, karpenter.sh/initialized: 'true', karpenter.sh/nodepool: gpu-a15, karpenter.sh/registered: 'true',
      kubernetes.io/arch: amd64, kubernetes.io/hostname: ip-10-5-144-211.us-west-2.compute.internal, kubernetes.io/os: linux,
      node.kubernetes.io/instance-type: g6.48xlarge, topology.kubernetes.io/region: us-west-2, topology.kubernetes.io/zone: us-west-2c,
      workload: inference}
    annotations: {karpenter.sh/nodeclaim-min-values-relaxed: 'false'}
    ownerReferences:
    - {apiVersion: karpenter.sh/v1, kind: NodeClaim, name: gpu-a15-6scmh}
  spec:
    taints:
    - {key: nvidia.com/gpu, value: 'true', effect: NoSchedule}
  status:
    capacity: {cpu: '192', ephemeral-storage: 20Gi, memory: 727449Mi, nvidia.com/gpu: '8', pods: '737', vpc.amazonaws.com/efa: '1',
      vpc.amazonaws.com/pod-eni: '107'}
    allocatable: {cpu: 191450m, ephemeral-storage: 17Gi, memory: 718987Mi, nvidia.com/gpu: '8', pods: '737', vpc.amazonaws.com/efa: '1',
      vpc.amazonaws.com/pod-eni: '107'}
    conditions:
    - {type: Ready, status: 'True', reason: KubeletReady}
- apiVersion: v1
  kind: Pod
  metadata:
    name: running-0
    namespace: default
    creationTimestamp: '2026-12-29T05:04:16Z'
    labels: {app: running}
  spec:
    containers:
    - name: main
      resources:
        limits: {nvidia.com/gpu: '4'}
        requests: {cpu: '1', memory: 2Gi, nvidia.com/gpu: '4'}
    restartPolicy: Always
    nodeSelector: {karpenter.sh/capacity-type: on-demand, karpenter.sh/nodepool: gpu-a15, node.kubernetes.io/instance-type: g6.48xlarge,
      topology.kubernetes.io/zone: us-west-2c}
    nodeName: ip-10-5-144-211.us-west-2.compute.internal
    schedulerName: default-scheduler
    tolerations:
    - {key: nvidia.com/gpu, operator: Exists}
    - {key: aws.amazon.com/neuron, operator: Exists}
    - {key: dedicated, operator: Exists}
    - {key: node.kubernetes.io/not-ready, operator: Exists, effect: NoExecute, tolerationSeconds: 300}
    - {key: node.kubernetes.io/unreachable, operator: Exists, effect: NoExecute, tolerationSeconds: 300}
    priority: 0
    preemptionPolicy: PreemptLowerPriority
  status:
    phase: Running
    conditions:
    - {type: PodScheduled, status: 'True'}
    - {type: Ready, status: 'True'}
- apiVersion: karpenter.sh/v1
  kind: NodePool
  metadata: {creationTimestamp: '2026-12-29T05:04:16Z', name: gpu-a15}
  spec:
    limits: {cpu: '32'}
    template:
      metadata:
        labels: {workload: inference}
      spec:
        nodeClassRef: {group: karpenter.k8s.aws, kind: EC2NodeClass, name: default}
        requirements:
        - key: karpenter.k8s.aws/instance-family
          operator: NotIn
          values: [g5g]
        - key: karpenter.k8s.aws/instance-gpu-count
          operator: In
          values: ['8']
        - key: topology.kubernetes.io/zone
          operator: In
          values: [us-west-2c]
        - key: karpenter.sh/capacity-type
          operator: In
          values: [on-demand, spot]
        taints:
        - {effect: NoSchedule, key: nvidia.com/gpu, value: 'true'}
  status:
    conditions:
    - {reason: Ready, status: 'True', type: Ready}
    nodes: 1
    resources: {cpu: '192', ephemeral-storage: 20Gi, memory: 727449Mi, nodes: '1', nvidia.com/gpu: '8', pods: '737',
      vpc.amazonaws.com/efa: '1', vpc.amazonaws.com/pod-eni: '107'}
- apiVersion: karpenter.sh/v1
  kind: NodeClaim
  metadata:
    annotations: {karpenter.sh/nodeclaim-min-values-relaxed: 'false'}
    creationTimestamp: '2026-12-29T05:04:17Z'
    generateName: gpu-a15-
    labels: {karpenter.k8s.aws/instance-capability-flex: 'false', karpenter.k8s.aws/instance-category: g, karpenter.k8s.aws/instance-cpu: '192',
      karpenter.k8s.aws/instance-cpu-manufacturer: amd, karpenter.k8s.aws/instance-cpu-sustained-clock-speed-mhz: '3400',
      karpenter.k8s.aws/instance-ebs-bandwidth: '60000', karpenter.k8s.aws/instance-encryption-in-transit-supported: 'true',
      karpenter.k8s.aws/instance-family: g6, karpenter.k8s.aws/instance-generation: '6', karpenter.k8s.aws/instance-gpu-count: '8',
      karpenter.k8s.aws/instance-gpu-manufacturer: nvidia, karpenter.k8s.aws/instance-gpu-memory: '22888', karpenter.k8s.aws/instance-gpu-name: l4,
      karpenter.k8s.aws/instance-hypervisor: nitro, karpenter.k8s.aws/instance-local-nvme: '7520', karpenter.k8s.aws/instance-memory: '786432',
      karpenter.k8s.aws/instance-network-bandwidth: '100000', karpenter.k8s.aws/instance-size: 48xlarge, karpenter.k8s.aws/ec2nodeclass: default,
      karpenter.sh/capacity-type: on-demand, karpenter.sh/nodepool: gpu-a15, kubernetes.io/arch: amd64, kubernetes.io/os: linux,
      node.kubernetes.io/instance-type: g6.48xlarge, topology.kubernetes.io/region: us-west-2, topology.kubernetes.io/zone: us-west-2c,
      workload: inference}
    name: gpu-a15-6scmh
    ownerReferences:
    - {apiVersion: karpenter.sh/v1, kind: NodePool, name: gpu-a15}
  spec:
    nodeClassRef: {group: karpenter.k8s.aws, kind: EC2NodeClass, name: default}
    requirements:
    - key: node.kubernetes.io/instance-type
      operator: In
      values: [g6.48xlarge]
    - key: karpenter.sh/capacity-type
      operator: In
      values: [on-demand]
    - key: karpenter.k8s.aws/instance-family
      operator: NotIn
      values: [g5g]
    - key: karpenter.k8s.aws/instance-gpu-count
      operator: In
      values: ['8']
    - key: workload
      operator: In
      values: [inference]
    - key: karpenter.sh/nodepool
      operator: In
      values: [gpu-a15]
    - key: karpenter.k8s.aws/ec2nodeclass
      operator: In
      values: [default]
    - key: topology.kubernetes.io/zone
      operator: In
      values: [us-west-2c]
    resources:
      requests: {cpu: '1', memory: 2Gi, nvidia.com/gpu: '4', pods: '1'}
    taints:
    - {effect: NoSchedule, key: nvidia.com/gpu, value: 'true'}
  status:
    allocatable: {cpu: 191450m, ephemeral-storage: 17Gi, memory: 718987Mi, nvidia.com/gpu: '8', pods: '737', vpc.amazonaws.com/efa: '1',
      vpc.amazonaws.com/pod-eni: '107'}
    capacity: {cpu: '192', ephemeral-storage: 20Gi, memory: 727449Mi, nvidia.com/gpu: '8', pods: '737', vpc.amazonaws.com/efa: '1',
      vpc.amazonaws.com/pod-eni: '107'}
    conditions:
    - {reason: Launched, status: 'True', type: Launched}
    - {reason: ConsistentStateFound, status: 'True', type: ConsistentStateFound}
    - {reason: Registered, status: 'True', type: Registered}
    - {reason: Initialized, status: 'True', type: Initialized}
    - {reason: Ready, status: 'True', type: Ready}
    lastPodEventTime: '2026-12-29T05:04:18Z'
    nodeName: ip-10-5-144-211.us-west-2.compute.internal
