---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.23.0
  labels:
    cluster.x-k8s.io/v1beta2: v1beta1
    microoperators.io/operator: capz-machinepool
  name: azuremachinepools.azure.microoperators.io
spec:
  group: azure.microoperators.io
  names:
    categories:
    - cluster-api
    kind: AzureMachinePool
    listKind: AzureMachinePoolList
    plural: azuremachinepools
    shortNames:
    - amp
    singular: azuremachinepool
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .metadata.labels['cluster\.x-k8s\.io/cluster-name']
      name: Cluster
      type: string
    - jsonPath: .status.conditions[?(@.type=='Ready')].status
      name: Ready
      type: string
    - jsonPath: .status.conditions[?(@.type=='Ready')].reason
      name: Reason
      type: string
    - jsonPath: .status.replicas
      name: VMs
      type: integer
    - jsonPath: .status.outdatedReplicas
      name: Outdated
      type: integer
    - jsonPath: .spec.template.vmSize
      name: Size
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    - jsonPath: .spec.providerID
      name: Scale set
      priority: 1
      type: string
    name: v1beta1
    schema:
      openAPIV3Schema:
        description: AzureMachinePool is the scale set behind a MachinePool, which
          gives it replicas, version, bootstrap data and zones.
        properties:
          apiVersion:
            description: |-
              APIVersion defines the versioned schema of this representation of an object.
              Servers should convert recognized schemas to the latest internal value, and
              may reject unrecognized values.
              More info: https://git.k8s.io/community/contributors/devel/sig-architecture/api-conventions.md#resources
            type: string
          kind:
            description: |-
              Kind is a string value representing the REST resource this object represents.
              Servers may infer this from the endpoint the client submits requests to.
              Cannot be updated.
              In CamelCase.
              More info: https://git.k8s.io/community/contributors/devel/sig-architecture/api-conventions.md#types-kinds
            type: string
          metadata:
            type: object
          spec:
            description: AzureMachinePoolSpec is a ScaleSetSpec, and what the provider
              writes for Cluster API.
            properties:
              additionalTags:
                additionalProperties:
                  type: string
                description: Tags that override the cluster's. A change replaces no
                  VM.
                maxProperties: 40
                type: object
              deletionPolicy:
                description: |-
                  Retain leaves the scale set, its VMs and their Nodes as they are when this object is deleted.
                  The default is Delete or, for a pool that is joined to AKS, the control plane's policy.
                enum:
                - Delete
                - Retain
                type: string
              identity:
                description: The VMs' managed identity; None by default. The provider
                  grants it no role. A change replaces the VMs.
                enum:
                - None
                - SystemAssigned
                - UserAssigned
                maxLength: 16
                type: string
              location:
                description: The region.
                maxLength: 64
                pattern: ^[0-9A-Za-z][ 0-9A-Za-z]*$
                type: string
                x-kubernetes-validations:
                - message: 'location cannot change in place: create another pool'
                  rule: self == oldSelf
              networkRef:
                description: |-
                  An AzureNetwork in this namespace. By default the network is that of the Cluster's AzureCluster or
                  AzureManagedControlPlane.
                properties:
                  name:
                    description: The AzureNetwork, in the pool's namespace.
                    maxLength: 253
                    minLength: 1
                    type: string
                required:
                - name
                type: object
              orchestrationMode:
                description: The default is Uniform.
                enum:
                - Uniform
                - Flexible
                maxLength: 8
                type: string
              platformFaultDomainCount:
                description: UnsupportedNumber is Unsupported for a number.
                format: int32
                type: integer
                x-kubernetes-validations:
                - message: 'capz-machinepool does not support this field of CAPZ''s:
                    remove it'
                  rule: "false"
              providerID:
                description: The provider ID of the scale set. Written by the provider.
                maxLength: 512
                type: string
              providerIDList:
                description: The provider IDs of the VMs. Written by the provider.
                items:
                  maxLength: 512
                  type: string
                maxItems: 10000
                type: array
              roleAssignmentName:
                description: UnsupportedText is Unsupported for a string.
                type: string
                x-kubernetes-validations:
                - message: 'capz-machinepool does not support this field of CAPZ''s:
                    remove it'
                  rule: self.size() == 0
              strategy:
                description: How VMs are replaced.
                properties:
                  rollingUpdate:
                    description: RollingUpdate bounds a rollout.
                    properties:
                      deletePolicy:
                        description: Which of two equal candidates is deleted first.
                          The default is Oldest.
                        enum:
                        - Oldest
                        - Newest
                        - Random
                        type: string
                      maxSurge:
                        anyOf:
                        - type: integer
                        - type: string
                        description: 'How many VMs there may be above replicas: a
                          number, or a percentage that is rounded up. The default
                          is 1.'
                        x-kubernetes-int-or-string: true
                        x-kubernetes-validations:
                        - message: must be a number or a percentage, and not negative
                          rule: 'type(self) == int ? self >= 0 : self.matches(''^(0|[1-9][0-9]{0,3})%$'')'
                      maxUnavailable:
                        anyOf:
                        - type: integer
                        - type: string
                        description: |-
                          How many ready VMs there may be below replicas: a number, or a percentage that is rounded down. The default is 0;
                          it is 1 if both come to 0.
                        x-kubernetes-int-or-string: true
                        x-kubernetes-validations:
                        - message: must be a number or a percentage up to 100%, and
                            not negative
                          rule: 'type(self) == int ? self >= 0 : self.matches(''^(0|100|[1-9][0-9]?)%$'')'
                    type: object
                    x-kubernetes-validations:
                    - message: maxSurge and maxUnavailable cannot both be 0
                      rule: '!has(self.maxSurge) || !(string(self.maxSurge) in [''0'',
                        ''0%'']) || has(self.maxUnavailable) && !(string(self.maxUnavailable)
                        in [''0'', ''0%''])'
                  type:
                    description: Optional, since there is only one value.
                    enum:
                    - RollingUpdate
                    type: string
                type: object
              systemAssignedIdentityRole:
                description: |-
                  Unsupported stands for an object of CAPZ's API that this provider refuses. Left out of the schema, it would be
                  dropped silently.
                type: object
                x-kubernetes-preserve-unknown-fields: true
                x-kubernetes-validations:
                - message: 'capz-machinepool does not support this field of CAPZ''s:
                    remove it'
                  rule: "false"
              template:
                description: The template of the VMs. A change replaces them.
                properties:
                  acceleratedNetworking:
                    description: Use networkInterfaces.
                    type: boolean
                    x-kubernetes-validations:
                    - message: 'capz-machinepool does not support this field of CAPZ''s:
                        set it in networkInterfaces'
                      rule: "false"
                  additionalCapabilities:
                    description: |-
                      Unsupported stands for an object of CAPZ's API that this provider refuses. Left out of the schema, it would be
                      dropped silently.
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                    x-kubernetes-validations:
                    - message: 'capz-machinepool does not support this field of CAPZ''s:
                        remove it'
                      rule: "false"
                  dataDisks:
                    description: More disks for each VM.
                    items:
                      description: DataDisk describes an empty disk.
                      properties:
                        cachingType:
                          description: By default Azure chooses.
                          enum:
                          - None
                          - ReadOnly
                          - ReadWrite
                          type: string
                        diskSizeGB:
                          description: The disk's size.
                          format: int32
                          maximum: 32767
                          minimum: 4
                          type: integer
                        lun:
                          description: By default the lowest that is free.
                          format: int32
                          maximum: 63
                          minimum: 0
                          type: integer
                        managedDisk:
                          description: ManagedDisk describes a disk's storage.
                          properties:
                            diskEncryptionSet:
                              description: |-
                                Unsupported stands for an object of CAPZ's API that this provider refuses. Left out of the schema, it would be
                                dropped silently.
                              type: object
                              x-kubernetes-preserve-unknown-fields: true
                              x-kubernetes-validations:
                              - message: 'capz-machinepool does not support this field
                                  of CAPZ''s: remove it'
                                rule: "false"
                            securityProfile:
                              description: |-
                                Unsupported stands for an object of CAPZ's API that this provider refuses. Left out of the schema, it would be
                                dropped silently.
                              type: object
                              x-kubernetes-preserve-unknown-fields: true
                              x-kubernetes-validations:
                              - message: 'capz-machinepool does not support this field
                                  of CAPZ''s: remove it'
                                rule: "false"
                            storageAccountType:
                              description: Such as Premium_LRS. By default Azure chooses.
                              type: string
                          type: object
                        nameSuffix:
                          description: Tells the disks apart. Azure names a scale
                            set's disks itself.
                          maxLength: 80
                          minLength: 1
                          type: string
                      required:
                      - diskSizeGB
                      - nameSuffix
                      type: object
                    maxItems: 64
                    type: array
                    x-kubernetes-list-map-keys:
                    - nameSuffix
                    x-kubernetes-list-type: map
                  diagnostics:
                    description: |-
                      Unsupported stands for an object of CAPZ's API that this provider refuses. Left out of the schema, it would be
                      dropped silently.
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                    x-kubernetes-validations:
                    - message: 'capz-machinepool does not support this field of CAPZ''s:
                        remove it'
                      rule: "false"
                  disableVMBootstrapExtension:
                    description: The provider never adds CAPZ's bootstrap extension,
                      so this may only be true.
                    type: boolean
                    x-kubernetes-validations:
                    - message: 'capz-machinepool never adds the bootstrap extension:
                        remove this field'
                      rule: self
                  image:
                    description: By default the Cluster API project's image for the
                      MachinePool's version, from its community gallery.
                    properties:
                      computeGallery:
                        description: GalleryImage is an image of a community gallery
                          or, with a subscription and a group, of a private one.
                        properties:
                          gallery:
                            description: ResourceName is the name of an Azure resource
                              or resource group.
                            maxLength: 90
                            pattern: ^[-\p{L}\p{N}_.()]*[-\p{L}\p{N}_()]$
                            type: string
                          name:
                            description: ResourceName is the name of an Azure resource
                              or resource group.
                            maxLength: 90
                            pattern: ^[-\p{L}\p{N}_.()]*[-\p{L}\p{N}_()]$
                            type: string
                          plan:
                            description: The plan of the marketplace image that this
                              one was made from, if that has one.
                            properties:
                              offer:
                                description: As az vm image list shows it.
                                minLength: 1
                                type: string
                              publisher:
                                description: As az vm image list shows it.
                                minLength: 1
                                type: string
                              sku:
                                description: As az vm image list shows it.
                                minLength: 1
                                type: string
                            required:
                            - offer
                            - publisher
                            - sku
                            type: object
                          resourceGroup:
                            description: ResourceName is the name of an Azure resource
                              or resource group.
                            maxLength: 90
                            pattern: ^[-\p{L}\p{N}_.()]*[-\p{L}\p{N}_()]$
                            type: string
                          subscriptionID:
                            description: SubscriptionID is the ID of an Azure subscription.
                            maxLength: 64
                            pattern: ^[-0-9A-Za-z]+$
                            type: string
                          version:
                            description: A version, or latest. A newer latest replaces
                              no VM.
                            maxLength: 90
                            pattern: ^[-\p{L}\p{N}_.()]*[-\p{L}\p{N}_()]$
                            type: string
                        required:
                        - gallery
                        - name
                        - version
                        type: object
                        x-kubernetes-validations:
                        - message: subscriptionID and resourceGroup go together
                          rule: has(self.subscriptionID) == has(self.resourceGroup)
                      id:
                        description: The ID of a managed image or of a gallery's image
                          version.
                        minLength: 1
                        type: string
                      marketplace:
                        description: MarketplaceImage is an image of the Azure Marketplace.
                        properties:
                          offer:
                            description: As az vm image list shows it.
                            minLength: 1
                            type: string
                          publisher:
                            description: As az vm image list shows it.
                            minLength: 1
                            type: string
                          sku:
                            description: As az vm image list shows it.
                            minLength: 1
                            type: string
                          thirdPartyImage:
                            description: Whether the image needs a purchase plan.
                            type: boolean
                          version:
                            description: A version, or latest. A newer latest replaces
                              no VM.
                            minLength: 1
                            type: string
                        required:
                        - offer
                        - publisher
                        - sku
                        - version
                        type: object
                      sharedGallery:
                        description: Use computeGallery.
                        type: object
                        x-kubernetes-preserve-unknown-fields: true
                        x-kubernetes-validations:
                        - message: 'capz-machinepool does not support this field of
                            CAPZ''s: remove it'
                          rule: "false"
                    type: object
                    x-kubernetes-validations:
                    - message: set exactly one of id, marketplace and computeGallery
                      rule: '[has(self.id), has(self.marketplace), has(self.computeGallery)].exists_one(set,
                        set)'
                  networkInterfaces:
                    description: By default one, in the cluster's only node subnet.
                    items:
                      description: NetworkInterface describes one of a VM's NICs.
                      properties:
                        acceleratedNetworking:
                          description: By default on if the size has it.
                          type: boolean
                        privateIPConfigs:
                          description: The number of private addresses. The default
                            is 1.
                          format: int32
                          maximum: 256
                          minimum: 1
                          type: integer
                        subnetName:
                          description: By default the cluster's only node subnet.
                          maxLength: 90
                          pattern: ^[-\p{L}\p{N}_.()]*[-\p{L}\p{N}_()]$
                          type: string
                      type: object
                    maxItems: 8
                    type: array
                  osDisk:
                    description: OSDisk describes the disk that a VM boots from.
                    properties:
                      cachingType:
                        description: The default is None, or ReadOnly for an ephemeral
                          disk.
                        enum:
                        - None
                        - ReadOnly
                        - ReadWrite
                        type: string
                      diffDiskSettings:
                        description: If set, the disk is ephemeral.
                        properties:
                          option:
                            description: Local is the only option that Azure has.
                            enum:
                            - Local
                            type: string
                          placement:
                            description: By default Azure chooses.
                            enum:
                            - CacheDisk
                            - NvmeDisk
                            - ResourceDisk
                            type: string
                        required:
                        - option
                        type: object
                      diskSizeGB:
                        description: By default the image's size.
                        format: int32
                        maximum: 2048
                        minimum: 1
                        type: integer
                      managedDisk:
                        description: ManagedDisk describes a disk's storage.
                        properties:
                          diskEncryptionSet:
                            description: |-
                              Unsupported stands for an object of CAPZ's API that this provider refuses. Left out of the schema, it would be
                              dropped silently.
                            type: object
                            x-kubernetes-preserve-unknown-fields: true
                            x-kubernetes-validations:
                            - message: 'capz-machinepool does not support this field
                                of CAPZ''s: remove it'
                              rule: "false"
                          securityProfile:
                            description: |-
                              Unsupported stands for an object of CAPZ's API that this provider refuses. Left out of the schema, it would be
                              dropped silently.
                            type: object
                            x-kubernetes-preserve-unknown-fields: true
                            x-kubernetes-validations:
                            - message: 'capz-machinepool does not support this field
                                of CAPZ''s: remove it'
                              rule: "false"
                          storageAccountType:
                            description: Such as Premium_LRS. By default Azure chooses.
                            type: string
                        type: object
                      osType:
                        description: The default is Linux.
                        enum:
                        - Linux
                        - Windows
                        maxLength: 7
                        type: string
                    type: object
                  securityProfile:
                    description: |-
                      Unsupported stands for an object of CAPZ's API that this provider refuses. Left out of the schema, it would be
                      dropped silently.
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                    x-kubernetes-validations:
                    - message: 'capz-machinepool does not support this field of CAPZ''s:
                        remove it'
                      rule: "false"
                  spotVMOptions:
                    description: If set, even to {}, the VMs are spot VMs. One that
                      is evicted is replaced.
                    properties:
                      evictionPolicy:
                        description: The default is Deallocate, or Delete with an
                          ephemeral disk.
                        enum:
                        - Deallocate
                        - Delete
                        type: string
                      maxPrice:
                        anyOf:
                        - type: integer
                        - type: string
                        description: The maximum hourly price, in US dollars. If it
                          is unset or -1, the limit is the regular price.
                        pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                        x-kubernetes-int-or-string: true
                    type: object
                  sshPublicKey:
                    description: |-
                      A public key, in base64, for the user capi. By default a key is generated and its private half discarded. Windows
                      VMs take none.
                    maxLength: 8192
                    type: string
                  subnetName:
                    description: Use networkInterfaces.
                    type: string
                    x-kubernetes-validations:
                    - message: 'capz-machinepool does not support this field of CAPZ''s:
                        remove it'
                      rule: self.size() == 0
                  terminateNotificationTimeout:
                    description: UnsupportedNumber is Unsupported for a number.
                    format: int32
                    type: integer
                    x-kubernetes-validations:
                    - message: 'capz-machinepool does not support this field of CAPZ''s:
                        remove it'
                      rule: "false"
                  vmExtensions:
                    items:
                      description: |-
                        Unsupported stands for an object of CAPZ's API that this provider refuses. Left out of the schema, it would be
                        dropped silently.
                      type: object
                      x-kubernetes-preserve-unknown-fields: true
                      x-kubernetes-validations:
                      - message: 'capz-machinepool does not support this field of
                          CAPZ''s: remove it'
                        rule: "false"
                    type: array
                  vmSize:
                    description: A size with at least 2 vCPUs and 2 GiB, such as Standard_D2s_v3.
                    maxLength: 128
                    minLength: 1
                    type: string
                required:
                - osDisk
                - vmSize
                type: object
                x-kubernetes-validations:
                - message: 'a pool cannot change between spot and regular VMs: create
                    another pool'
                  rule: has(self.spotVMOptions) == has(oldSelf.spotVMOptions)
                - message: 'osDisk.osType cannot change in place: create another pool'
                  rule: (self.osDisk.?osType.orValue('Linux') == 'Linux') == (oldSelf.osDisk.?osType.orValue('Linux')
                    == 'Linux')
                - message: 'a spot VM with an ephemeral disk cannot be deallocated:
                    use evictionPolicy Delete'
                  rule: '!has(self.osDisk.diffDiskSettings) || self.?spotVMOptions.?evictionPolicy.orValue(''Delete'')
                    != ''Deallocate'''
              userAssignedIdentities:
                description: The identities of UserAssigned. The first goes into azure.json.
                items:
                  description: UserAssignedIdentity names a managed identity.
                  properties:
                    providerID:
                      description: Its resource ID, with or without azure:// before
                        it.
                      maxLength: 512
                      pattern: ^(azure://)?/?subscriptions/.+$
                      type: string
                  required:
                  - providerID
                  type: object
                maxItems: 32
                type: array
              zoneBalance:
                description: UnsupportedFlag is Unsupported for a feature that may
                  only be off.
                type: boolean
                x-kubernetes-validations:
                - message: 'capz-machinepool does not support this field of CAPZ''s:
                    remove it'
                  rule: '!self'
            required:
            - location
            - template
            type: object
            x-kubernetes-validations:
            - message: 'orchestrationMode cannot change in place: create another pool'
              rule: (self.?orchestrationMode.orValue('Uniform') == 'Uniform') == (oldSelf.?orchestrationMode.orValue('Uniform')
                == 'Uniform')
            - message: identity UserAssigned and userAssignedIdentities go together
              rule: (self.?identity.orValue('None') == 'UserAssigned') == (self.?userAssignedIdentities.orValue([]).size()
                > 0)
          status:
            default:
              observedGeneration: 0
            description: AzureMachinePoolStatus is what was last read from Azure.
            properties:
              access:
                description: How the scale set was last reached, so that it can be
                  deleted after the AzureCluster.
                properties:
                  azureEnvironment:
                    description: Environment names one of Azure's clouds.
                    enum:
                    - AzurePublicCloud
                    - AzureChinaCloud
                    - AzureUSGovernmentCloud
                    maxLength: 32
                    type: string
                  identity:
                    description: For an identity of CAPZ's, a copy of its spec, so
                      that a deletion can finish after the identity has gone.
                    properties:
                      clientID:
                        description: The client ID of the application or the managed
                          identity.
                        type: string
                      clientSecret:
                        description: The Secret that holds a service principal's password.
                        properties:
                          name:
                            description: The Secret.
                            type: string
                          namespace:
                            description: If set, it must be the identity's own.
                            type: string
                        type: object
                      tenantID:
                        description: The Entra tenant.
                        type: string
                      type:
                        description: The identity's type.
                        type: string
                    required:
                    - clientID
                    - tenantID
                    - type
                    type: object
                  identityRef:
                    description: IdentityReference names an AzureClusterIdentity.
                    properties:
                      apiVersion:
                        description: With CAPZ's group, the identity is CAPZ's. By
                          default it is in the group of the object that refers to
                          it.
                        maxLength: 316
                        type: string
                      kind:
                        description: Optional, since there is only one value.
                        enum:
                        - AzureClusterIdentity
                        type: string
                      name:
                        description: The AzureClusterIdentity.
                        maxLength: 253
                        minLength: 1
                        type: string
                      namespace:
                        description: By default that of the object that refers to
                          it.
                        maxLength: 63
                        type: string
                    required:
                    - name
                    type: object
                required:
                - identityRef
                type: object
              appliedIdentities:
                description: |-
                  The scale set's managed identities that came from the spec: resource IDs, or SystemAssigned. The operator removes
                  only these when they leave the spec.
                items:
                  type: string
                type: array
                x-kubernetes-list-type: atomic
              capacity:
                additionalProperties:
                  anyOf:
                  - type: integer
                  - type: string
                  pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                  x-kubernetes-int-or-string: true
                description: What one VM offers, so that cluster-autoscaler can scale
                  from zero.
                type: object
              conditions:
                description: The manual lists each type and reason.
                items:
                  description: Condition contains details for one aspect of the current
                    state of this API Resource.
                  properties:
                    lastTransitionTime:
                      description: |-
                        lastTransitionTime is the last time the condition transitioned from one status to another.
                        This should be when the underlying condition changed.  If that is not known, then using the time when the API field changed is acceptable.
                      format: date-time
                      type: string
                    message:
                      description: |-
                        message is a human readable message indicating details about the transition.
                        This may be an empty string.
                      maxLength: 32768
                      type: string
                    observedGeneration:
                      description: |-
                        observedGeneration represents the .metadata.generation that the condition was set based upon.
                        For instance, if .metadata.generation is currently 12, but the .status.conditions[x].observedGeneration is 9, the condition is out of date
                        with respect to the current state of the instance.
                      format: int64
                      minimum: 0
                      type: integer
                    reason:
                      description: |-
                        reason contains a programmatic identifier indicating the reason for the condition's last transition.
                        Producers of specific condition types may define expected values and meanings for this field,
                        and whether the values are considered a guaranteed API.
                        The value should be a CamelCase string.
                        This field may not be empty.
                      maxLength: 1024
                      minLength: 1
                      pattern: ^[A-Za-z]([A-Za-z0-9_,:]*[A-Za-z0-9_])?$
                      type: string
                    status:
                      description: status of the condition, one of True, False, Unknown.
                      enum:
                      - "True"
                      - "False"
                      - Unknown
                      type: string
                    type:
                      description: type of condition in CamelCase or in foo.example.com/CamelCase.
                      maxLength: 316
                      pattern: ^([a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?(([A-Za-z0-9][-A-Za-z0-9_.]*)?[A-Za-z0-9])$
                      type: string
                  required:
                  - lastTransitionTime
                  - message
                  - reason
                  - status
                  - type
                  type: object
                maxItems: 32
                type: array
                x-kubernetes-list-map-keys:
                - type
                x-kubernetes-list-type: map
              image:
                description: The image of new VMs.
                properties:
                  computeGallery:
                    description: GalleryImage is an image of a community gallery or,
                      with a subscription and a group, of a private one.
                    properties:
                      gallery:
                        description: ResourceName is the name of an Azure resource
                          or resource group.
                        maxLength: 90
                        pattern: ^[-\p{L}\p{N}_.()]*[-\p{L}\p{N}_()]$
                        type: string
                      name:
                        description: ResourceName is the name of an Azure resource
                          or resource group.
                        maxLength: 90
                        pattern: ^[-\p{L}\p{N}_.()]*[-\p{L}\p{N}_()]$
                        type: string
                      plan:
                        description: The plan of the marketplace image that this one
                          was made from, if that has one.
                        properties:
                          offer:
                            description: As az vm image list shows it.
                            minLength: 1
                            type: string
                          publisher:
                            description: As az vm image list shows it.
                            minLength: 1
                            type: string
                          sku:
                            description: As az vm image list shows it.
                            minLength: 1
                            type: string
                        required:
                        - offer
                        - publisher
                        - sku
                        type: object
                      resourceGroup:
                        description: ResourceName is the name of an Azure resource
                          or resource group.
                        maxLength: 90
                        pattern: ^[-\p{L}\p{N}_.()]*[-\p{L}\p{N}_()]$
                        type: string
                      subscriptionID:
                        description: SubscriptionID is the ID of an Azure subscription.
                        maxLength: 64
                        pattern: ^[-0-9A-Za-z]+$
                        type: string
                      version:
                        description: A version, or latest. A newer latest replaces
                          no VM.
                        maxLength: 90
                        pattern: ^[-\p{L}\p{N}_.()]*[-\p{L}\p{N}_()]$
                        type: string
                    required:
                    - gallery
                    - name
                    - version
                    type: object
                    x-kubernetes-validations:
                    - message: subscriptionID and resourceGroup go together
                      rule: has(self.subscriptionID) == has(self.resourceGroup)
                  id:
                    description: The ID of a managed image or of a gallery's image
                      version.
                    minLength: 1
                    type: string
                  marketplace:
                    description: MarketplaceImage is an image of the Azure Marketplace.
                    properties:
                      offer:
                        description: As az vm image list shows it.
                        minLength: 1
                        type: string
                      publisher:
                        description: As az vm image list shows it.
                        minLength: 1
                        type: string
                      sku:
                        description: As az vm image list shows it.
                        minLength: 1
                        type: string
                      thirdPartyImage:
                        description: Whether the image needs a purchase plan.
                        type: boolean
                      version:
                        description: A version, or latest. A newer latest replaces
                          no VM.
                        minLength: 1
                        type: string
                    required:
                    - offer
                    - publisher
                    - sku
                    - version
                    type: object
                  sharedGallery:
                    description: Use computeGallery.
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                    x-kubernetes-validations:
                    - message: 'capz-machinepool does not support this field of CAPZ''s:
                        remove it'
                      rule: "false"
                type: object
                x-kubernetes-validations:
                - message: set exactly one of id, marketplace and computeGallery
                  rule: '[has(self.id), has(self.marketplace), has(self.computeGallery)].exists_one(set,
                    set)'
              infrastructureMachineKind:
                description: Tells Cluster API to make a Machine for each AzureMachinePoolMachine.
                type: string
              initialization:
                description: Initialization tells Cluster API that infrastructure
                  has been created.
                properties:
                  provisioned:
                    description: True once it exists. It stays true.
                    type: boolean
                type: object
              instances:
                description: The VMs, as Azure last listed them.
                items:
                  description: Instance is the state of a VM.
                  properties:
                    instanceID:
                      description: The last part of its provider ID.
                      type: string
                    instanceName:
                      description: Its computer name.
                      type: string
                    "off":
                      description: Whether it has been stopped or deallocated.
                      type: boolean
                    provisioningState:
                      description: Its provisioning state in Azure, such as Succeeded.
                      type: string
                  required:
                  - instanceID
                  type: object
                maxItems: 10000
                type: array
              model:
                description: The hash of the scale set's model. An AzureMachinePoolMachine
                  with another is outdated.
                type: string
              nodeInfo:
                description: NodeInfo describes a pool's Nodes to cluster-autoscaler.
                properties:
                  architecture:
                    description: amd64 or arm64.
                    type: string
                  operatingSystem:
                    description: linux or windows.
                    type: string
                type: object
              observedGeneration:
                description: The generation that the status describes.
                format: int64
                type: integer
              outdatedReplicas:
                description: The number of VMs that were not made from the current
                  spec.
                format: int32
                type: integer
              provisioningState:
                description: The scale set's provisioning state in Azure.
                type: string
              ready:
                description: |-
                  True once spec.providerIDList holds what Azure has, which is when Cluster API may copy it. For health, see the
                  Ready condition.
                type: boolean
              replicas:
                description: The number of VMs, ready or not.
                format: int32
                type: integer
              version:
                description: The Kubernetes version of new VMs.
                type: string
            type: object
        required:
        - spec
        type: object
        x-kubernetes-validations:
        - message: the name can have at most 63 characters
          rule: self.metadata.name.size() <= 63
    served: true
    storage: true
    subresources:
      status: {}
