apiVersion: v1
kind: ConfigMap
metadata:
  name: settings
data:
  greeting: hello
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: banner
data:
  text: sale
