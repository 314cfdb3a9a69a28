tenants:
  chat:
    nodeSelector: pool=prod
  "*":
    nodeSelector: pool=research
    quota: {NVIDIA-H100-80GB-HBM3: 4}
