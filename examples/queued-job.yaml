apiVersion: batch/v1
kind: Job
metadata:
  name: evaluate
  namespace: vision
  labels: {kueue.x-k8s.io/queue-name: gpus}
spec:
  template:
    spec:
      restartPolicy: Never
      containers:
        - {name: main, image: evaluate, resources: {limits: {nvidia.com/gpu: 4}}}
