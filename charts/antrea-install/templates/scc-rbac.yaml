{{- with .Values.securityContextConstraints }}
{{- include "chart.grant" (dict "root" $ "suffix" "-scc" "namespace" $.Release.Namespace "rules" (list
      (dict "apiGroups" (list "security.openshift.io") "resources" (list "securitycontextconstraints") "resourceNames" (list .) "verbs" (list "use")))) }}
{{- end }}
