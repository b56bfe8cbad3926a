# What infrastructure-components.yaml holds besides the chart's objects.
apiVersion: v1
kind: Namespace
metadata:
  name: capz-machinepool-system
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: capz-machinepool-authorities
  namespace: capz-machinepool-system
binaryData:
  ca.crt: ${CAPZ_MACHINEPOOL_CA_B64:=""}
