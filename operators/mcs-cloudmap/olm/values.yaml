# The chart's values for the bundle.
# A bundle cannot bind a role to another namespace's service account.
coredns: {rbac: false}
# A Subscription can set variables, and not flags.
extraArgs:
  - --cleanup=$(MCS_CLEANUP)
  - --migration=$(MCS_MIGRATION)
extraEnv:
  - {name: MCS_CLEANUP, value: "false"}
  - {name: MCS_MIGRATION, value: "false"}
# The token for AWS_WEB_IDENTITY_TOKEN_FILE, with the audience that OpenShift's identity provider in IAM has.
extraVolumes:
  - name: bound-sa-token
    projected: {sources: [{serviceAccountToken: {path: token, audience: openshift}}]}
extraVolumeMounts:
  - {name: bound-sa-token, mountPath: /var/run/secrets/openshift/serviceaccount, readOnly: true}
