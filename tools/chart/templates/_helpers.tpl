{{- define "chart.fullname" -}}
{{- ternary .Release.Name (printf "%s-%s" .Release.Name .Chart.Name) (contains .Chart.Name .Release.Name) | replace "." "-" | trunc 53 | trimSuffix "-" }}
{{- end }}

{{- define "chart.serviceAccountName" -}}
{{- if .Values.serviceAccount.create }}
{{- .Values.serviceAccount.name | default (include "chart.fullname" .) }}
{{- else }}
{{- required "set serviceAccount.name when serviceAccount.create is false" .Values.serviceAccount.name }}
{{- end }}
{{- end }}

{{- define "chart.selectorLabels" -}}
app.kubernetes.io/name: {{ .Chart.Name }}
app.kubernetes.io/instance: {{ quote .Release.Name }}
{{- end }}

{{- define "chart.labels" -}}
{{ include "chart.selectorLabels" . }}
app.kubernetes.io/version: {{ quote .Chart.AppVersion }}
app.kubernetes.io/managed-by: {{ .Release.Service }}
{{- end }}

{{- define "chart.metadata" -}}
name: {{ include "chart.fullname" . }}
namespace: {{ quote .Release.Namespace }}
labels: {{- include "chart.labels" . | nindent 2 }}
{{- end }}

{{/* The metadata with extra labels. Takes a list of the root context and those labels. */}}
{{- define "chart.labelled" -}}
{{- merge (include "chart.metadata" (first .) | fromYaml) (dict "labels" (last . | default dict)) | toYaml }}
{{- end }}

{{/* The job label of the release's metrics. */}}
{{- define "chart.job" }}{{ .Release.Namespace }}/{{ include "chart.fullname" . }}{{ end }}

{{/* The CRDs that come from the Go source, as a list. */}}
{{- define "chart.generatedCRDs" -}}
{{- $crds := list }}
{{- range $path, $_ := .Files.Glob "generated/crds/*.yaml" }}
{{- $crds = append $crds ($.Files.Get $path | fromYaml) }}
{{- end }}
{{- toYaml $crds }}
{{- end }}

{{/*
A role and its binding: cluster-wide unless .namespace is set, and for the operator unless .subjects names service accounts.
Takes a dict of root, suffix, rules, namespace and subjects.
*/}}
{{- define "chart.grant" -}}
{{- $kind := ternary "ClusterRole" "Role" (empty .namespace) }}
{{- $name := printf "%s%s" (include "chart.fullname" .root) (.suffix | default "") }}
{{- /* Releases of one name in two namespaces must not share a role. */}}
{{- if ne (.namespace | default "") .root.Release.Namespace }}{{ $name = printf "%s.%s" $name .root.Release.Namespace }}{{ end }}
{{- $metadata := dict "name" $name "labels" (include "chart.labels" .root | fromYaml) }}
{{- with .namespace }}{{ $_ := set $metadata "namespace" . }}{{ end }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ $kind }}
metadata: {{- toYaml $metadata | nindent 2 }}
rules: {{- toYaml .rules | nindent 2 }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ $kind }}Binding
metadata: {{- toYaml $metadata | nindent 2 }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: {{ $kind }}, name: {{ $name }}}
subjects:
  {{- range .subjects | default (list (dict "name" (include "chart.serviceAccountName" .root) "namespace" .root.Release.Namespace)) }}
  - {kind: ServiceAccount, name: {{ quote .name }}, namespace: {{ quote .namespace }}}
  {{- end }}
{{- end }}
