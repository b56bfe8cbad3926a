{{- if .Values.serviceAccount.create }}
apiVersion: v1
kind: ServiceAccount
metadata:
  name: {{ include "chart.serviceAccountName" . | quote }}
  namespace: {{ quote .Release.Namespace }}
  labels: {{- include "chart.labels" . | nindent 4 }}
  {{- with .Values.serviceAccount.annotations }}
  annotations: {{- toYaml . | nindent 4 }}
  {{- end }}
{{- end }}

{{- /* The rules come from the Go source. Those marked for the namespace "watched" apply wherever the operator works. */}}
{{- range $document := include "operator.roles" . | splitList "---\n" | compact }}
{{- $role := fromYaml $document }}
{{- $namespace := $role.metadata.namespace | default "" }}
{{- include "chart.grant" (dict "root" $ "rules" $role.rules
      "suffix" (ternary "" (printf "-%s" $namespace) (empty $namespace))
      "namespace" (ternary (include "operator.namespace" $) $namespace (eq $namespace "watched"))) }}
{{- end }}

{{- include "chart.grant" (dict "root" . "suffix" "-lease" "namespace" .Release.Namespace "rules" (list
      (dict "apiGroups" (list "coordination.k8s.io") "resources" (list "leases") "verbs" (list "create"))
      (dict "apiGroups" (list "coordination.k8s.io") "resources" (list "leases") "verbs" (list "get" "update") "resourceNames" (list (include "operator.lease" .)))
      (dict "apiGroups" (list "") "resources" (list "events") "verbs" (list "create" "patch")))) }}
