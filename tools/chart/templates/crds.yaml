{{- if .Values.crds.enabled }}
{{- range $crd := include "operator.crds" . | fromYamlArray }}
{{- /* Deleting a CRD deletes every object of its kind, so neither Helm nor Argo CD may. */}}
{{- $keep := dict "helm.sh/resource-policy" "keep" "argocd.argoproj.io/sync-options" "Prune=false,Delete=false" }}
---
{{ merge $crd (dict "metadata" (dict "annotations" $keep "labels" (dict "app.kubernetes.io/name" $.Chart.Name "app.kubernetes.io/version" $.Chart.AppVersion))) | toYaml }}
{{- end }}
{{- end }}
