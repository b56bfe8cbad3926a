# The chart's values for infrastructure-components.yaml. clusterctl fills in the variables.
apiGroup: ${CAPZ_MACHINEPOOL_API_GROUP:=azure.microoperators.io}
# clusterctl writes CRDs whatever is there, so the chart has nothing to check.
crds: {takeOver: true}
syncPeriod: ${CAPZ_MACHINEPOOL_SYNC_PERIOD:=10m}
pollPeriod: ${CAPZ_MACHINEPOOL_POLL_PERIOD:=10s}
# The image has no variable, because one would break "generate provider --describe" and "init list-images". The images key of clusterctl's config sets it.

# clusterctl's only empty default is a pair of quotes, which must be a whole YAML value. So these flags go through the environment.
extraArgs:
  - --azure-authority-host=$(AUTHORITY_HOST)
  - --azure-resource-manager-endpoint=$(RESOURCE_MANAGER_ENDPOINT)
extraEnv:
  - name: AUTHORITY_HOST
    value: ${CAPZ_MACHINEPOOL_AUTHORITY_HOST:=""}
  - name: RESOURCE_MANAGER_ENDPOINT
    value: ${CAPZ_MACHINEPOOL_RESOURCE_MANAGER_ENDPOINT:=""}
  # Go trusts what is in this folder as well as the image's bundle, and ignores an empty file.
  - name: SSL_CERT_DIR
    value: /etc/capz-machinepool/authorities
extraVolumes:
  - name: authorities
    configMap: {name: capz-machinepool-authorities}
extraVolumeMounts:
  - {name: authorities, mountPath: /etc/capz-machinepool/authorities, readOnly: true}
