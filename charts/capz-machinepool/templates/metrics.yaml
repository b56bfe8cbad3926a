{{- if .Values.metrics.enabled }}
apiVersion: v1
kind: Service
metadata: {{- include "chart.metadata" . | nindent 2 }}
spec:
  clusterIP: None
  selector: {{- include "chart.selectorLabels" . | nindent 4 }}
  ports:
    - {name: metrics, port: 8080, targetPort: metrics}
{{- if .Values.metrics.serviceMonitor.enabled }}
---
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata: {{- merge (include "chart.metadata" . | fromYaml) (dict "labels" .Values.metrics.serviceMonitor.labels) | toYaml | nindent 2 }}
spec:
  selector:
    matchLabels: {{- include "chart.selectorLabels" . | nindent 6 }}
  endpoints:
    # The namespace label of a condition is the object's, not the pod's.
    - {port: metrics, honorLabels: true}
{{- end }}
{{- end }}
