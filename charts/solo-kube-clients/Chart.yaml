apiVersion: v2
name: solo-kube-clients
description: Keep a set of Kubernetes objects as the manifests in ConfigMaps or a folder say
type: application
version: 0.1.0-dev
appVersion: 0.1.0-dev
kubeVersion: ">=1.31.0-0"
