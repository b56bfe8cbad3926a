# Apply in the exporting cluster. Other clusters need only the namespace.
apiVersion: v1
kind: Namespace
metadata:
  name: demo
---
apiVersion: apps/v1
kind: Deployment
metadata:
  namespace: demo
  name: web
spec:
  replicas: 2
  selector:
    matchLabels: {app: web}
  template:
    metadata:
      labels: {app: web}
    spec:
      terminationGracePeriodSeconds: 1
      containers:
        - name: web
          image: alpine/socat:1.7.4.4
          # Answers each connection with the pod's name.
          command: [socat, "TCP-LISTEN:8080,fork,reuseaddr", "SYSTEM:echo hello from $HOSTNAME"]
          ports:
            - containerPort: 8080
---
apiVersion: v1
kind: Service
metadata:
  namespace: demo
  name: web
spec:
  selector: {app: web}
  ports:
    - name: hello
      port: 80
      targetPort: 8080
---
apiVersion: multicluster.x-k8s.io/v1beta1
kind: ServiceExport
metadata:
  namespace: demo
  name: web
