title: psc consumer
description: What psc needs for PrivateEndpoints.
stage: GA
includedPermissions:
  - compute.addresses.createInternal
  - compute.addresses.deleteInternal
  - compute.addresses.get
  - compute.addresses.list
  - compute.addresses.use
  - compute.forwardingRules.create
  - compute.forwardingRules.delete
  - compute.forwardingRules.get
  - compute.forwardingRules.list
  - compute.forwardingRules.pscCreate
  - compute.forwardingRules.pscDelete
  - compute.forwardingRules.pscSetLabels
  - compute.forwardingRules.pscUpdate
  - compute.forwardingRules.setLabels
  - compute.forwardingRules.update
  - compute.networks.use
  - compute.regionOperations.get
  - compute.regionOperations.list
  - compute.subnetworks.get
  - compute.subnetworks.use
  - servicedirectory.namespaces.create
  - servicedirectory.namespaces.delete
  - servicedirectory.services.create
  - servicedirectory.services.delete
