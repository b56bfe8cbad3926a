# Connects to an attachment. Pods then reach it at shop.storefront.svc.cluster.local.
apiVersion: v1
kind: Namespace
metadata:
  name: storefront
---
apiVersion: psc.microoperators.io/v1
kind: PrivateEndpoint
metadata:
  name: shop
  namespace: storefront
spec:
  # The producer's status.serviceAttachmentURL.
  serviceAttachment: projects/producer/regions/us-central1/serviceAttachments/attachment-name
  subnetwork: nodes
  service:
    ports:
      - port: 80
