# A CoreDNS for clusterset.local alone, to which one older than 1.12.2 can forward.
# It runs as the cluster's own CoreDNS does, so the chart's RBAC covers it.
apiVersion: v1
kind: ConfigMap
metadata:
  namespace: kube-system
  name: coredns-clusterset
data:
  Corefile: |
    clusterset.local:1053 {
        errors
        ready
        kubernetes clusterset.local {
            multicluster clusterset.local
        }
    }
---
apiVersion: apps/v1
kind: Deployment
metadata:
  namespace: kube-system
  name: coredns-clusterset
spec:
  replicas: 2
  selector:
    matchLabels: {app: coredns-clusterset}
  template:
    metadata:
      labels: {app: coredns-clusterset}
    spec:
      serviceAccountName: coredns
      dnsPolicy: Default
      containers:
        - name: coredns
          image: registry.k8s.io/coredns/coredns:v1.13.1
          args: [-conf, /etc/coredns/Corefile]
          readinessProbe:
            httpGet: {path: /ready, port: 8181}
          volumeMounts:
            - {name: config, mountPath: /etc/coredns}
      volumes:
        - name: config
          configMap: {name: coredns-clusterset}
---
apiVersion: v1
kind: Service
metadata:
  namespace: kube-system
  name: coredns-clusterset
spec:
  selector: {app: coredns-clusterset}
  ports:
    - {name: dns, protocol: UDP, port: 53, targetPort: 1053}
    - {name: dns-tcp, protocol: TCP, port: 53, targetPort: 1053}
