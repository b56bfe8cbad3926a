apiVersion: v2
name: psc
description: Publish and consume Services through Google Cloud's Private Service Connect
type: application
version: 0.1.0-dev
appVersion: 0.1.0-dev
kubeVersion: ">=1.31.0-0"
