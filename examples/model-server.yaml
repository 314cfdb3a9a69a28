# A custom resource of your own operator. The row in workloads.yaml describes its kind.
apiVersion: example.com/v1
kind: ModelServer
metadata:
  name: chat
spec:
  instances: 2
  engine:
    resources:
      limits: {nvidia.com/gpu: 4}
  placement:
    nodeSelector: {nvidia.com/gpu.product: NVIDIA-H100-80GB-HBM3}
    tolerations:
      - {key: nvidia.com/gpu, operator: Exists}
