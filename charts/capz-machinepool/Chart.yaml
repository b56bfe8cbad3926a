apiVersion: v2
name: capz-machinepool
description: Cluster API provider for Azure scale-set pools and AKS
type: application
version: 0.1.0-dev
appVersion: 0.1.0-dev
kubeVersion: ">=1.31.0-0"
