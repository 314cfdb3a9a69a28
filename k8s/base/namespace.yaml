apiVersion: v1
kind: Namespace
metadata:
  name: nodecensus
  labels:
    pod-security.kubernetes.io/enforce: restricted
