# With no config given, Antrea gets the release's own. Make the ConfigMap first:
#   antrea-install render --manifest antrea.yml --version 2.7.0 -o configmap | kubectl apply -f -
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
