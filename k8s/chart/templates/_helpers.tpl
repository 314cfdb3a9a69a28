{{- define "nodecensus.labels" -}}
app.kubernetes.io/name: nodecensus
app.kubernetes.io/instance: {{ .Release.Name }}
{{- end }}

{{- define "nodecensus.metadata" -}}
name: {{ .Release.Name }}
labels:
  {{- include "nodecensus.labels" . | nindent 2 }}
{{- end }}

{{- define "nodecensus.namespacedMetadata" -}}
{{ include "nodecensus.metadata" . }}
namespace: {{ .Release.Namespace }}
{{- end }}

{{/* The label keys that the config gives the controller, as a list in CEL. */}}
{{- define "nodecensus.labelKeys" -}}
{{- $keys := list }}
{{- if ne (lower (toString .Values.config.defaultLabels)) "false" }}
{{- $keys = list "cloudwatch.aws.amazon.com/gpu.present" "cloudwatch.aws.amazon.com/neuron.present" }}
{{- end }}
{{- range .Values.config.labels }}
{{- $keys = append $keys (required "each rule in config.labels needs a key" .key) }}
{{- end }}
{{- toJson (uniq $keys) }}
{{- end }}

{{- define "nodecensus.resources" -}}
{{- if .Values.resources }}
{{- toYaml .Values.resources }}
{{- else -}}
requests:
  cpu: 50m
  memory: {{ ternary "256Mi" "128Mi" .Values.trackUsage }}
limits:
  memory: {{ ternary "768Mi" "320Mi" .Values.trackUsage }}
{{- end }}
{{- end }}
