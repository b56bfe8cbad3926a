{{/* What only this operator has. shared/_defaults.tpl has the rest. */}}

{{/*
Fails unless the CRD of this name may be written. In the group infrastructure.cluster.x-k8s.io it may be CAPZ's.
Helm can see that it is not; helm template cannot, and must be told. Takes a dict of root and name.
*/}}
{{- define "capz.checkCRD" -}}
{{- if not (lookup "v1" "Namespace" "" "kube-system") }}
{{- fail "the CRDs of infrastructure.cluster.x-k8s.io may be CAPZ's, and the chart cannot look: set crds.takeOver=true if CAPZ is removed, or crds.enabled=false; or keep the default apiGroup to run beside it" }}
{{- end }}
{{- $found := (lookup "apiextensions.k8s.io/v1" "CustomResourceDefinition" "" .name).metadata | default dict }}
{{- if and $found (ne (dig "labels" "microoperators.io/operator" "" $found) .root.Chart.Name) }}
{{- fail (printf "the CRD %s is another controller's, and is left alone: keep the default apiGroup to run beside CAPZ; or remove CAPZ, and set crds.takeOver=true with Helm's --take-ownership --force-conflicts" .name) }}
{{- end }}
{{- end }}

{{- define "operator.crds" -}}
{{- $crds := include "chart.generatedCRDs" . | fromYamlArray }}
{{- range $crd := $crds }}
{{- if ne $.Values.apiGroup $crd.spec.group }}
{{- $_ := set $crd.metadata "name" (printf "%s.%s" $crd.spec.names.plural $.Values.apiGroup) }}
{{- $_ := set $crd.spec "group" $.Values.apiGroup }}
{{- if not $.Values.crds.takeOver }}{{ include "capz.checkCRD" (dict "root" $ "name" $crd.metadata.name) }}{{ end }}
{{- end }}
{{- end }}
{{- toYaml $crds }}
{{- end }}

{{- define "operator.roles" -}}
{{ .Files.Get "generated/role.yaml" | replace "- azure.microoperators.io\n" (printf "- %s\n" .Values.apiGroup) }}
{{- end }}

{{- define "operator.args" -}}
- --api-group={{ .Values.apiGroup }}
- --sync-period={{ .Values.syncPeriod }}
- --poll-period={{ .Values.pollPeriod }}
{{- end }}

{{/* The token for workload identity. Azure's webhook is not needed; where it runs, it finds the volume that it would add. */}}
{{- define "operator.volumes" -}}
- name: azure-identity-token
  projected:
    sources:
      - serviceAccountToken: {path: azure-identity-token, audience: "api://AzureADTokenExchange", expirationSeconds: 3600}
{{- end }}

{{- define "operator.volumeMounts" -}}
- {name: azure-identity-token, mountPath: /var/run/secrets/azure/tokens, readOnly: true}
{{- end }}
