{{- if .Values.coredns.rbac }}
{{- include "chart.grant" (dict "root" . "suffix" "-coredns"
      "subjects" (list (dict "name" .Values.coredns.serviceAccount "namespace" .Values.coredns.namespace))
      "rules" (list (dict "apiGroups" (list "multicluster.x-k8s.io") "resources" (list "serviceimports") "verbs" (list "list" "watch")))) }}
{{- end }}
