{{/* What only this operator has. shared/_defaults.tpl has the rest. */}}

{{- define "operator.args" -}}
{{- with .Values.clusterID }}
- {{ printf "--cluster-id=%s" . | quote }}
{{- end }}
{{- with .Values.clusterSetID }}
- {{ printf "--clusterset-id=%s" . | replace "$" "$$" | quote }}
{{- end }}
- --cluster-expiry={{ .Values.expiry.after }}
- --expire-last-endpoints={{ .Values.expiry.lastEndpoints }}
- --cleanup={{ .Values.cleanup }}
- --migration={{ .Values.migration }}
{{- end }}

{{- define "operator.env" -}}
{{- with .Values.region }}
- {name: AWS_REGION, value: {{ quote . }}}
{{- end }}
{{- with .Values.registryRegion }}
- {name: MCS_REGISTRY_REGION, value: {{ quote . }}}
{{- end }}
{{- end }}
