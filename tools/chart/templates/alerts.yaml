{{- if .Values.metrics.alerts.enabled }}
{{- $job := printf "job=%q" (include "chart.job" .) }}
{{- $object := "{{ $labels.kind }} {{ $labels.namespace }}/{{ $labels.name }}" }}
{{- $logs := printf "kubectl -n %s logs deployment/%s" .Release.Namespace (include "chart.fullname" .) }}
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata: {{- include "chart.labelled" (list . .Values.metrics.alerts.labels) | nindent 2 }}
spec:
  groups:
    - name: {{ include "chart.job" . }}
      rules:
        - alert: MicrooperatorHasNoLeader
          expr: absent(leader_election_master_status{ {{- $job -}} } == 1)
          for: 5m
          labels: {severity: critical}
          annotations:
            summary: No replica of {{ .Chart.Name }} is working, or none can be scraped. See {{ $logs }}
        - alert: MicrooperatorObjectStalled
          expr: max by (job, kind, namespace, exported_namespace, name, reason) (microoperators_condition{ {{- $job }}, type="Stalled", status="True"})
          for: 5m
          labels: {severity: warning}
          annotations:
            summary: "{{ $object }} is stalled: {{ "{{ $labels.reason }}" }}. Its Ready condition says what to do."
        # Without the reason, which may change while the object stays unready.
        - alert: MicrooperatorObjectNotReady
          expr: |-
            max by (job, kind, namespace, exported_namespace, name) (microoperators_condition{ {{- $job }}, type="Ready", status="False"})
            unless on (job, kind, namespace, exported_namespace, name) microoperators_condition{ {{- $job }}, type=~"Stalled|Paused", status="True"}
          for: {{ .Values.metrics.alerts.notReadyFor }}
          labels: {severity: warning}
          annotations:
            summary: "{{ $object }} has not been Ready for {{ .Values.metrics.alerts.notReadyFor }}."
        - alert: MicrooperatorPassesFailing
          expr: |-
            sum by (job, controller) (rate(controller_runtime_reconcile_errors_total{ {{- $job -}} }[15m]))
            / sum by (job, controller) (rate(controller_runtime_reconcile_total{ {{- $job -}} }[15m])) > 0.5
          for: 15m
          labels: {severity: warning}
          annotations:
            summary: Most reconciles of the controller {{ "{{ $labels.controller }}" }} fail. See {{ $logs }}
        # Asking whether something exists is not a failure.
        - alert: MicrooperatorCloudCallsFailing
          expr: |-
            sum by (job) (rate(microoperators_cloud_calls_total{ {{- $job }}, result!~"OK|(?i:.*notfound.*)"}[15m]))
            / sum by (job) (rate(microoperators_cloud_calls_total{ {{- $job -}} }[15m])) > 0.2
          for: 15m
          labels: {severity: warning}
          annotations:
            summary: Over a fifth of the cloud calls of {{ .Chart.Name }} fail. The label result of microoperators_cloud_calls_total says how.
{{- end }}
