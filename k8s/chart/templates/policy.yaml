{{- if and .Values.labeler.enabled .Values.admissionPolicy.enabled }}
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  {{- include "nodecensus.metadata" . | nindent 2 }}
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
        request.userInfo.username.endsWith(":{{ .Release.Name }}")
  variables:
    - name: own
      expression: {{ include "nodecensus.labelKeys" . | squote }}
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
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  {{- include "nodecensus.metadata" . | nindent 2 }}
spec:
  policyName: {{ .Release.Name }}
  validationActions: [Deny]
{{- end }}
