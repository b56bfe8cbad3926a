{{- with .Values.metrics }}
{{- if .enabled }}
{{- $name := include "chart.fullname" $ }}
apiVersion: v1
kind: Service
metadata:
  {{- include "chart.metadata" $ | nindent 2 }}
  {{- with .serviceAnnotations }}
  annotations: {{- toYaml . | nindent 4 }}
  {{- end }}
spec:
  clusterIP: None
  selector: {{- include "chart.selectorLabels" $ | nindent 4 }}
  ports:
    - {name: metrics, port: {{ $.Values.ports.metrics }}, targetPort: metrics}

{{- if .secure }}
{{- include "chart.grant" (dict "root" $ "suffix" "-metrics-auth" "rules" (list
      (dict "apiGroups" (list "authentication.k8s.io") "resources" (list "tokenreviews") "verbs" (list "create"))
      (dict "apiGroups" (list "authorization.k8s.io") "resources" (list "subjectaccessreviews") "verbs" (list "create")))) }}
{{- with .scrapers }}
{{- include "chart.grant" (dict "root" $ "suffix" "-metrics-reader" "subjects" . "rules" (list (dict "nonResourceURLs" (list "/metrics") "verbs" (list "get")))) }}
{{- end }}
{{- end }}

{{- if .serviceMonitor.enabled }}
{{- /* The namespace label of a condition is the object's, not the pod's, so the job tells releases apart. */}}
{{- $endpoint := dict "port" "metrics" "honorLabels" true "relabelings" (list (dict "action" "replace" "targetLabel" "job" "replacement" (include "chart.job" $))) }}
{{- if .secure }}
{{- $_ := merge $endpoint (dict "scheme" "https" "tlsConfig" (dict "insecureSkipVerify" true)) }}
{{- with .certificateSecret }}
{{- $_ := set $endpoint "tlsConfig" (dict "serverName" (printf "%s.%s.svc" $name $.Release.Namespace) "ca" (dict "secret" (dict "name" . "key" "ca.crt"))) }}
{{- end }}
{{- if not (.serviceMonitor.endpoint).authorization }}
{{- $_ := set $endpoint "bearerTokenFile" "/var/run/secrets/kubernetes.io/serviceaccount/token" }}
{{- end }}
{{- end }}
{{- range $field, $value := .serviceMonitor.endpoint }}
{{- $_ := set $endpoint $field (eq $field "relabelings" | ternary (concat $endpoint.relabelings (kindIs "slice" $value | ternary $value list)) $value) }}
{{- end }}
---
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata: {{- include "chart.labelled" (list $ .serviceMonitor.labels) | nindent 2 }}
spec:
  selector:
    matchLabels: {{- include "chart.selectorLabels" $ | nindent 6 }}
  endpoints: {{- list $endpoint | toYaml | nindent 4 }}
{{- end }}

{{- if .dashboard.enabled }}
---
apiVersion: v1
kind: ConfigMap
metadata: {{- merge (dict "name" (printf "%s-dashboard" $name)) (include "chart.labelled" (list $ .dashboard.labels) | fromYaml) | toYaml | nindent 2 }}
data:
  microoperators.json: {{ $.Files.Get "dashboard.json" | quote }}
{{- end }}
{{- else if or .serviceMonitor.enabled .alerts.enabled .dashboard.enabled }}
{{- fail "the ServiceMonitor, the alerts and the dashboard need metrics.enabled" }}
{{- end }}
{{- end }}
