# A GPU node whose device plugin crashes, and a job that waits for it.
apiVersion: v1
kind: List
items:
  - apiVersion: v1
    kind: Node
    metadata:
      name: gpu-a
      labels: {node.kubernetes.io/instance-type: g4dn.xlarge}
    status:
      capacity: {cpu: "4", memory: 16Gi, pods: "29"}
      allocatable: {cpu: "4", memory: 16Gi, pods: "29"}
      conditions: [{type: Ready, status: "True"}]
  - apiVersion: v1
    kind: Pod
    metadata:
      name: nvidia-device-plugin-x7
      namespace: kube-system
      ownerReferences: [{apiVersion: apps/v1, kind: DaemonSet, name: nvidia-device-plugin, controller: true}]
    spec: {nodeName: gpu-a, containers: [{name: plugin}]}
    status:
      phase: Running
      containerStatuses: [{name: plugin, restartCount: 41, state: {waiting: {reason: CrashLoopBackOff}}}]
  - apiVersion: v1
    kind: Pod
    metadata: {name: train, namespace: default}
    spec: {containers: [{name: main, resources: {limits: {nvidia.com/gpu: "1"}}}]}
    status:
      phase: Pending
      conditions:
        - type: PodScheduled
          status: "False"
          reason: Unschedulable
          message: "0/1 nodes are available: 1 Insufficient nvidia.com/gpu."
