apiVersion: v2
name: antrea-install
description: Install, upgrade and report on the Antrea CNI, on Kubernetes and OpenShift
type: application
version: 0.1.0-dev
appVersion: 0.1.0-dev
kubeVersion: ">=1.31.0-0"
