apiVersion: v2
name: mcs-cloudmap
description: Multi-cluster Services (ServiceExport, ServiceImport) through AWS Cloud Map
type: application
version: 0.1.0-dev
appVersion: 0.1.0-dev
kubeVersion: ">=1.31.0-0"
