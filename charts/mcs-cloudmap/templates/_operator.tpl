{{/* What only this operator has. The other templates know nothing of it. */}}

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

{{- define "operator.crds" }}{{ include "chart.generatedCRDs" . }}{{ end }}

{{- define "operator.roles" }}{{ .Files.Get "generated/role.yaml" }}{{ end }}

{{- define "operator.lease" }}{{ .Chart.Name }}{{ end }}

{{- define "operator.namespace" }}{{ .Values.watchNamespace }}{{ end }}
{{- define "operator.deployment" }}{{ end }}
{{- define "operator.pod" }}{{ end }}
{{- define "operator.volumes" }}[]{{ end }}
{{- define "operator.volumeMounts" }}[]{{ end }}
