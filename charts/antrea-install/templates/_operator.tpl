{{/* What only this operator has. shared/_defaults.tpl has the rest. */}}

{{- define "operator.namespace" }}{{ .Values.watchNamespace | default .Release.Namespace }}{{ end }}

{{- define "operator.args" -}}
- --sync-period={{ .Values.syncPeriod }}
{{- if not .Values.watchNamespace }}
- --namespace={{ .Release.Namespace }}
{{- end }}
{{- end }}

{{- define "operator.env" -}}
- {name: NODE_IP, valueFrom: {fieldRef: {fieldPath: status.hostIP}}}
{{- with .Values.apiServer }}
{{- if .host }}
- {name: KUBERNETES_SERVICE_HOST, value: {{ quote .host }}}
- {name: KUBERNETES_SERVICE_PORT, value: {{ quote .port }}}
{{- end }}
{{- end }}
{{- end }}

{{- /* It runs before there is a pod network or cluster DNS. Its ports are its node's, so a new pod cannot start beside the old. */}}
{{- define "operator.deployment" -}}
strategy: {type: RollingUpdate, rollingUpdate: {maxSurge: 0, maxUnavailable: 1}}
{{- end }}

{{- define "operator.pod" -}}
hostNetwork: true
dnsPolicy: Default
{{- end }}

{{- define "operator.lease" }}antrea-operator.antrea.vmware.com{{ end }}
