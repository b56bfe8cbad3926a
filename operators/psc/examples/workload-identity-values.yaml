# Values for Workload Identity Federation off GKE. First put workload-identity.json, filled in, in a ConfigMap:
#   kubectl -n psc-system create configmap psc-credentials --from-file=workload-identity.json
extraEnv:
  - {name: GOOGLE_APPLICATION_CREDENTIALS, value: /var/run/google/workload-identity.json}
extraVolumes:
  - name: google
    projected:
      sources:
        - configMap: {name: psc-credentials}
        - serviceAccountToken:
            path: token
            audience: https://iam.googleapis.com/projects/PROJECT_NUMBER/locations/global/workloadIdentityPools/POOL/providers/PROVIDER
extraVolumeMounts:
  - {name: google, mountPath: /var/run/google, readOnly: true}
