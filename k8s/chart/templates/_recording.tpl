{{- /* The rules that `usage --over` reads. The argument is the matcher of our scrape job. */}}
{{- define "nodecensus.recordingRules" -}}
{{- $known := printf "nodecensus_usage_known{%s} == 1" . -}}
# Each takes the maximum over the servers that know the usage, so replicas count once.
- name: nodecensus-usage
  # A series lasts five minutes, so a longer global interval would leave gaps.
  interval: 1m
  rules:
    - record: nodecensus:usage_known
      expr: max by (job, label_key) ({{ $known }})
    - record: nodecensus:usage_incomplete
      expr: >-
        group by (job, model, kind) (
        (nodecensus_accelerators{ {{- . -}} } unless nodecensus_accelerators_in_use{ {{- . -}} })
        and on (job, instance) {{ $known }})
    {{- range $by, $labels := dict "namespace" "namespace" "label" "namespace, label_key, label_value" }}
    - record: nodecensus:{{ $by }}_accelerators_in_use
      # A scrape without honor_labels has moved the pods' namespace to exported_namespace.
      expr: >-
        max by (job, {{ $labels }}, model, kind) (
        label_replace(nodecensus_{{ $by }}_accelerators_in_use{ {{- $ -}} }, "namespace", "$1", "exported_namespace", "(.+)")
        and on (job, instance) {{ $known }})
    {{- end }}
{{- end }}
