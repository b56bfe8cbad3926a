# The Secret psc-credentials holds service_account.json: an external account whose token file is
# /var/run/secrets/openshift/serviceaccount/token, as ccoctl writes it, or a service account's key.
apiVersion: operators.coreos.com/v1alpha1
kind: Subscription
metadata: {name: psc, namespace: psc-system}
spec:
  name: psc
  source: microoperators
  sourceNamespace: openshift-marketplace
  config:
    env:
      - {name: GOOGLE_APPLICATION_CREDENTIALS, value: /var/run/google/service_account.json}
    volumes:
      - {name: google, secret: {secretName: psc-credentials}}
    volumeMounts:
      - {name: google, mountPath: /var/run/google, readOnly: true}
