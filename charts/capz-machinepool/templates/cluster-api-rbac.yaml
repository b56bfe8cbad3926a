# Cluster API's own manager may work only in its own groups, and in those that a role with this label adds.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: {{ include "chart.fullname" . }}-cluster-api.{{ .Release.Namespace }}
  labels:
    {{- include "chart.labels" . | nindent 4 }}
    cluster.x-k8s.io/aggregate-to-manager: "true"
rules:
  - apiGroups: [{{ quote .Values.apiGroup }}]
    resources:
      - azuremachinepoolmachines
      - azuremachinepools
      - azuremachinepooltemplates
      - azuremanagedclusters
      - azuremanagedclustertemplates
      - azuremanagedcontrolplanes
      - azuremanagedcontrolplanetemplates
      - azuremanagedmachinepools
      - azuremanagedmachinepooltemplates
    verbs: [create, delete, get, list, patch, update, watch]
