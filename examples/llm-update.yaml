# A new version of the Deployment that runs in serving.yaml.
apiVersion: apps/v1
kind: Deployment
metadata: {name: llm, namespace: chat}
spec:
  replicas: 2
  selector:
    matchLabels: {app: llm}
  template:
    metadata:
      labels: {app: llm}
    spec:
      containers:
        - name: main
          image: registry.example/llm:2
          resources:
            limits: {nvidia.com/gpu: 4}
