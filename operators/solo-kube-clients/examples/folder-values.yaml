# Values for a mounted folder. Here it is a Secret, so that the manifests may hold Secrets:
#   kubectl -n NAMESPACE create secret generic manifests --from-file=FOLDER
source:
  path: /manifests
kinds: [configmaps, secrets, services, deployments.apps]
extraVolumes:
  - name: manifests
    secret: {secretName: manifests}
extraVolumeMounts:
  - {name: manifests, mountPath: /manifests, readOnly: true}
