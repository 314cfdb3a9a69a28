# Rendered from ../chart by `make manifests`. Change the chart, not this file.
---
# Source: nodecensus/templates/rbac.yaml
apiVersion: v1
kind: ServiceAccount
metadata:
  name: nodecensus
  labels:
    app.kubernetes.io/name: nodecensus
    app.kubernetes.io/instance: nodecensus
  namespace: nodecensus
---
# Source: nodecensus/templates/deployment.yaml
apiVersion: v1
kind: ConfigMap
metadata:
  name: nodecensus
  labels:
    app.kubernetes.io/name: nodecensus
    app.kubernetes.io/instance: nodecensus
  namespace: nodecensus
data:
  config.yaml: |
    {}
---
# Source: nodecensus/templates/rbac.yaml
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: nodecensus
  labels:
    app.kubernetes.io/name: nodecensus
    app.kubernetes.io/instance: nodecensus
rules:
  - apiGroups: [""]
    resources: [nodes]
    verbs: [get, list, watch, patch]
  - apiGroups: [resource.k8s.io]
    resources: [resourceslices, devicetaintrules]
    verbs: [list, watch]
---
# Source: nodecensus/templates/rbac.yaml
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: nodecensus
  labels:
    app.kubernetes.io/name: nodecensus
    app.kubernetes.io/instance: nodecensus
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: nodecensus
subjects:
  - kind: ServiceAccount
    name: nodecensus
    namespace: nodecensus
---
# Source: nodecensus/templates/rbac.yaml
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: nodecensus
  labels:
    app.kubernetes.io/name: nodecensus
    app.kubernetes.io/instance: nodecensus
  namespace: nodecensus
rules:
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    resourceNames: ["nodecensus"]
    verbs: [get, update]
  # RBAC can't limit a create by name.
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    verbs: [create]
---
# Source: nodecensus/templates/rbac.yaml
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: nodecensus
  labels:
    app.kubernetes.io/name: nodecensus
    app.kubernetes.io/instance: nodecensus
  namespace: nodecensus
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: nodecensus
subjects:
  - kind: ServiceAccount
    name: nodecensus
    namespace: nodecensus

---
# Source: nodecensus/templates/deployment.yaml
apiVersion: v1
kind: Service
metadata:
  name: nodecensus
  labels:
    app.kubernetes.io/name: nodecensus
    app.kubernetes.io/instance: nodecensus
  namespace: nodecensus
spec:
  clusterIP: None
  # A replica that has lost the API server is not ready, and that is when its metrics matter.
  publishNotReadyAddresses: true
  selector:
    app.kubernetes.io/name: nodecensus
    app.kubernetes.io/instance: nodecensus
  ports:
    - {name: metrics, port: 8080, targetPort: metrics}

---
# Source: nodecensus/templates/deployment.yaml
apiVersion: apps/v1
kind: Deployment
metadata:
  name: nodecensus
  labels:
    app.kubernetes.io/name: nodecensus
    app.kubernetes.io/instance: nodecensus
  namespace: nodecensus
spec:
  replicas: 1
  selector:
    matchLabels:
      app.kubernetes.io/name: nodecensus
      app.kubernetes.io/instance: nodecensus
  template:
    metadata:
      labels:
        app.kubernetes.io/name: nodecensus
        app.kubernetes.io/instance: nodecensus
      annotations:
        # The config is read at start, so a change must replace the pods.
        checksum/config: 44136fa355b3678a1146ad16f7e8649e94fb4fc21fe77e8310c060f61caaff8a
    spec:
      serviceAccountName: nodecensus
      nodeSelector: {"kubernetes.io/os":"linux"}
      securityContext:
        # The user is left to the image, because OpenShift assigns its own and refuses any other.
        runAsNonRoot: true
        seccompProfile:
          type: RuntimeDefault
      topologySpreadConstraints:
        - topologyKey: kubernetes.io/hostname
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels:
              app.kubernetes.io/name: nodecensus
              app.kubernetes.io/instance: nodecensus
      containers:
        - name: nodecensus
          image: "nodecensus:0.2.0"
          imagePullPolicy: IfNotPresent
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities:
              drop: [ALL]
          args:
            - run
            - --config=/etc/nodecensus/config.yaml
            # Even one replica overlaps with its successor during an upgrade.
            - --leader-elect
          ports:
            - name: metrics
              containerPort: 8080
            - name: probes
              containerPort: 8081
          livenessProbe:
            httpGet: {path: /healthz, port: probes}
            initialDelaySeconds: 10
            periodSeconds: 20
            timeoutSeconds: 5
          readinessProbe:
            httpGet: {path: /readyz, port: probes}
            periodSeconds: 5
            timeoutSeconds: 5
          resources:
            requests:
              cpu: 50m
              memory: 128Mi
            limits:
              memory: 320Mi
          volumeMounts:
            - {name: config, mountPath: /etc/nodecensus, readOnly: true}
            - {name: repl-socket, mountPath: /tmp}
      volumes:
        - name: config
          configMap:
            name: nodecensus
        - name: repl-socket
          emptyDir: {medium: Memory, sizeLimit: 1Mi}
---
# Source: nodecensus/templates/policy.yaml
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: nodecensus
  labels:
    app.kubernetes.io/name: nodecensus
    app.kubernetes.io/instance: nodecensus
spec:
  failurePolicy: Fail
  matchConstraints:
    resourceRules:
      - apiGroups: [""]
        apiVersions: [v1]
        operations: [UPDATE]
        resources: [nodes]
  matchConditions:
    # In any namespace, so that moving the manifests with kustomize can't leave them unconfined.
    - name: is-nodecensus
      expression: >-
        request.userInfo.username.startsWith("system:serviceaccount:") &&
        request.userInfo.username.endsWith(":nodecensus")
  variables:
    - name: own
      expression: '["cloudwatch.aws.amazon.com/gpu.present","cloudwatch.aws.amazon.com/neuron.present"]'
    # An empty map is absent, and reading an absent field would deny the patch.
    - name: before
      expression: oldObject.metadata.?labels.orValue({})
    - name: after
      expression: object.metadata.?labels.orValue({})
  validations:
    # Forbidden, since the default of Invalid is also the answer to a wrong uid.
    - reason: Forbidden
      message: nodecensus may change only its own labels
      expression: >-
        variables.after.all(key, key in variables.own ||
          (key in variables.before && variables.before[key] == variables.after[key])) &&
        variables.before.all(key, key in variables.own || key in variables.after)
    - reason: Forbidden
      message: nodecensus may not change a node's spec or status
      expression: object.?spec == oldObject.?spec && object.?status == oldObject.?status
    # Not managedFields, which the server has rewritten by now.
    - reason: Forbidden
      message: nodecensus may change no metadata but labels
      expression: >-
        object.metadata.?annotations == oldObject.metadata.?annotations &&
        object.metadata.?finalizers == oldObject.metadata.?finalizers &&
        object.metadata.?ownerReferences == oldObject.metadata.?ownerReferences &&
        object.metadata.?generateName == oldObject.metadata.?generateName
---
# Source: nodecensus/templates/policy.yaml
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: nodecensus
  labels:
    app.kubernetes.io/name: nodecensus
    app.kubernetes.io/instance: nodecensus
spec:
  policyName: nodecensus
  validationActions: [Deny]
