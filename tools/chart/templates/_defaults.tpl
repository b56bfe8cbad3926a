{{/* A chart may redefine these in its own _operator.tpl. Helm reads that file later, because its path is shorter. */}}

{{/* Extra list items for the container and the pod. */}}
{{- define "operator.args" }}{{ end }}
{{- define "operator.env" }}[]{{ end }}
{{- define "operator.volumes" }}[]{{ end }}
{{- define "operator.volumeMounts" }}[]{{ end }}

{{/* More fields of the Deployment's spec, and of the pod's. */}}
{{- define "operator.deployment" }}{{ end }}
{{- define "operator.pod" }}{{ end }}

{{- define "operator.crds" }}{{ include "chart.generatedCRDs" . }}{{ end }}
{{- define "operator.roles" }}{{ .Files.Get "generated/role.yaml" }}{{ end }}
{{- define "operator.lease" }}{{ list .Chart.Name .Values.watchFilter | compact | join "-" }}{{ end }}

{{/* Where the rules that are marked "watched" apply. Empty: everywhere. */}}
{{- define "operator.namespace" }}{{ .Values.watchNamespace }}{{ end }}
