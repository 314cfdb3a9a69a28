features: [placed-all, volume-zone-allowed, gpu, job, op-In, pools-1]
karpenter:
  pods: 1
  pods_with_a_node: 1
  nodepools: [gpu-h19]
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
        volumes:
        - name: d
          persistentVolumeClaim: {claimName: data}
        restartPolicy: Never
cluster:
- apiVersion: karpenter.sh/v1
  kind: NodePool
  metadata: {creationTimestamp: '2026-12-29T05:13:40Z', name: gpu-h19}
  spec:
    template:
      spec:
        nodeClassRef: {group: karpenter.k8s.aws, kind: EC2NodeClass, name: default}
        requirements:
        - key: karpenter.k8s.aws/instance-family
          operator: In
          values: [g5]
        - key: topology.kubernetes.io/zone
          operator: In
          values: [us-west-2a, us-west-2b]
  status:
    conditions:
    - {reason: Ready, status: 'True', type: Ready}
    nodes: 0
    resources: {cpu: '0', ephemeral-storage: '0', memory: '0', nodes: '0', pods: '0'}
- apiVersion: v1
  kind: PersistentVolume
  metadata: {name: data, creationTimestamp: '2026-12-29T05:13:40Z'}
  spec:
    capacity: {storage: 1Gi}
    csi: {driver: ebs.csi.aws.com, volumeHandle: vol-0123}
    accessModes: [ReadWriteOnce]
    claimRef: {kind: PersistentVolumeClaim, namespace: default, name: data, apiVersion: v1}
    persistentVolumeReclaimPolicy: Retain
    volumeMode: Filesystem
    nodeAffinity:
      required:
        nodeSelectorTerms:
        - matchExpressions:
          - key: topology.kubernetes.io/zone
            operator: In
            values: [us-west-2b]
  status: {phase: Bound, lastPhaseTransitionTime: '2026-12-29T05:13:40Z'}
- apiVersion: v1
  kind: PersistentVolumeClaim
  metadata:
    name: data
    namespace: default
    creationTimestamp: '2026-12-29T05:13:40Z'
    annotations: {pv.kubernetes.io/bind-completed: 'yes'}
  spec:
    accessModes: [ReadWriteOnce]
    resources:
      requests: {storage: 1Gi}
    volumeName: data
    storageClassName: ''
    volumeMode: Filesystem
  status:
    phase: Bound
    accessModes: [ReadWriteOnce]
    capacity: {storage: 1Gi}
- apiVersion: v1
  kind: PodList
  items: []
- apiVersion: v1
  kind: NodeList
  items: []
