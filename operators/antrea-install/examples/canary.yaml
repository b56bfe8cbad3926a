# Each change goes to the labelled nodes first. After ten minutes and an approval, the others follow zone by zone.
# To approve, copy status.canary.change to spec.rollout.canary.approved.
apiVersion: operator.antrea.vmware.com/v1
kind: AntreaInstall
metadata:
  name: antrea-install
  namespace: antrea-operator
spec:
  release:
    version: 2.7.0
    configMap:
      name: antrea-v2.7.0
  rollout:
    maxUnavailable: 5%
    minReadySeconds: 30
    oneZoneAtATime: true
    canary:
      nodeSelector:
        matchLabels:
          example.com/canary: "true"
      soakSeconds: 600
      manualApproval: true
      autoRevert: true
