{{- if eq (include "psc.crdWriter" .) "operator" }}
{{- include "chart.grant" (dict "root" . "suffix" "-crd" "rules" (list (dict "apiGroups" (list "apiextensions.k8s.io")
      "resources" (list "customresourcedefinitions") "resourceNames" (list "serviceattachments.networking.gke.io") "verbs" (list "create" "patch")))) }}
{{- end }}
