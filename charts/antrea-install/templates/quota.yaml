{{- /* GKE admits the system's priority classes outside kube-system only under a quota. The limit is not meant to bind. */}}
{{- if and .Values.resourceQuota.enabled (hasPrefix "system-" (.Values.priorityClassName | default "")) (ne .Release.Namespace "kube-system") }}
apiVersion: v1
kind: ResourceQuota
metadata: {{- include "chart.metadata" . | nindent 2 }}
spec:
  hard: {pods: 1M}
  scopeSelector:
    matchExpressions:
      - {scopeName: PriorityClass, operator: In, values: [{{ quote .Values.priorityClassName }}]}
{{- end }}
