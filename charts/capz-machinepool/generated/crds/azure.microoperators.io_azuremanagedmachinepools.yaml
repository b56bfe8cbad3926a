---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.23.0
  labels:
    cluster.x-k8s.io/v1beta2: v1beta1
    microoperators.io/operator: capz-machinepool
  name: azuremanagedmachinepools.azure.microoperators.io
spec:
  group: azure.microoperators.io
  names:
    categories:
    - cluster-api
    kind: AzureManagedMachinePool
    listKind: AzureManagedMachinePoolList
    plural: azuremanagedmachinepools
    shortNames:
    - ammp
    singular: azuremanagedmachinepool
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
    - jsonPath: .spec.mode
      name: Mode
      type: string
    - jsonPath: .status.replicas
      name: VMs
      type: integer
    - jsonPath: .status.version
      name: Version
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    name: v1beta1
    schema:
      openAPIV3Schema:
        description: AzureManagedMachinePool is the AKS agent pool behind a MachinePool,
          which gives it replicas and version.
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
            description: AzureManagedMachinePoolSpec is an AgentPoolSpec, and what
              the provider writes for Cluster API.
            properties:
              additionalTags:
                additionalProperties:
                  type: string
                description: Tags are put on Azure resources. Tags that others put
                  there are left alone.
                maxProperties: 40
                type: object
              asoManagedClustersAgentPoolPatches:
                items:
                  description: UnsupportedText is Unsupported for a string.
                  type: string
                  x-kubernetes-validations:
                  - message: 'capz-machinepool does not support this field of CAPZ''s:
                      remove it'
                    rule: self.size() == 0
                type: array
              availabilityZones:
                description: The zones to spread over, such as "1".
                items:
                  maxLength: 8
                  type: string
                maxItems: 8
                type: array
              deletionPolicy:
                description: Retain leaves the agent pool in AKS when this object
                  is deleted. The default is the control plane's policy.
                enum:
                - Delete
                - Retain
                type: string
              enableEncryptionAtHost:
                description: UnsupportedFlag is Unsupported for a feature that may
                  only be off.
                type: boolean
                x-kubernetes-validations:
                - message: 'capz-machinepool does not support this field of CAPZ''s:
                    remove it'
                  rule: '!self'
              enableFIPS:
                description: UnsupportedFlag is Unsupported for a feature that may
                  only be off.
                type: boolean
                x-kubernetes-validations:
                - message: 'capz-machinepool does not support this field of CAPZ''s:
                    remove it'
                  rule: '!self'
              enableNodePublicIP:
                description: UnsupportedFlag is Unsupported for a feature that may
                  only be off.
                type: boolean
                x-kubernetes-validations:
                - message: 'capz-machinepool does not support this field of CAPZ''s:
                    remove it'
                  rule: '!self'
              enableUltraSSD:
                description: UnsupportedFlag is Unsupported for a feature that may
                  only be off.
                type: boolean
                x-kubernetes-validations:
                - message: 'capz-machinepool does not support this field of CAPZ''s:
                    remove it'
                  rule: '!self'
              kubeletConfig:
                description: |-
                  Unsupported stands for an object of CAPZ's API that this provider refuses. Left out of the schema, it would be
                  dropped silently.
                type: object
                x-kubernetes-preserve-unknown-fields: true
                x-kubernetes-validations:
                - message: 'capz-machinepool does not support this field of CAPZ''s:
                    remove it'
                  rule: "false"
              kubeletDiskType:
                description: UnsupportedText is Unsupported for a string.
                type: string
                x-kubernetes-validations:
                - message: 'capz-machinepool does not support this field of CAPZ''s:
                    remove it'
                  rule: self.size() == 0
              linuxOSConfig:
                description: |-
                  Unsupported stands for an object of CAPZ's API that this provider refuses. Left out of the schema, it would be
                  dropped silently.
                type: object
                x-kubernetes-preserve-unknown-fields: true
                x-kubernetes-validations:
                - message: 'capz-machinepool does not support this field of CAPZ''s:
                    remove it'
                  rule: "false"
              maxPods:
                description: The maximum number of pods on one Node. By default AKS
                  chooses.
                format: int32
                maximum: 250
                minimum: 10
                type: integer
              mode:
                description: A cluster needs at least one System pool.
                enum:
                - System
                - User
                type: string
              name:
                description: The agent pool's name. By default the object's, which
                  must then fit the same pattern.
                maxLength: 12
                pattern: ^[a-z][a-z0-9]*$
                type: string
              nodeLabels:
                additionalProperties:
                  type: string
                description: Labels of the pool's Nodes.
                maxProperties: 100
                type: object
                x-kubernetes-validations:
                - message: labels of kubernetes.azure.com are AKS's own
                  rule: self.all(key, !key.startsWith('kubernetes.azure.com'))
              nodePublicIPPrefixID:
                description: UnsupportedText is Unsupported for a string.
                type: string
                x-kubernetes-validations:
                - message: 'capz-machinepool does not support this field of CAPZ''s:
                    remove it'
                  rule: self.size() == 0
              osDiskSizeGB:
                description: The size of the OS disk. If it is unset or 0, AKS chooses.
                format: int32
                maximum: 2048
                minimum: 0
                type: integer
              osDiskType:
                description: The default is Managed.
                enum:
                - Managed
                - Ephemeral
                type: string
              osType:
                description: The default is Linux.
                enum:
                - Linux
                - Windows
                maxLength: 7
                type: string
              providerIDList:
                description: The provider IDs of the VMs. Written by the provider.
                items:
                  maxLength: 512
                  type: string
                maxItems: 10000
                type: array
              scaleDownMode:
                description: Only Delete is supported.
                enum:
                - Delete
                type: string
              scaleSetPriority:
                description: The default is Regular.
                enum:
                - Regular
                - Spot
                type: string
              scaling:
                description: Turns AKS's autoscaler on. The MachinePool's replicas
                  then follow the pool.
                properties:
                  maxSize:
                    description: The maximum number of VMs.
                    format: int32
                    maximum: 1000
                    type: integer
                  minSize:
                    description: The minimum number of VMs.
                    format: int32
                    minimum: 0
                    type: integer
                required:
                - maxSize
                - minSize
                type: object
                x-kubernetes-validations:
                - message: minSize cannot be above maxSize
                  rule: self.minSize <= self.maxSize
              sku:
                description: The VM size.
                maxLength: 128
                minLength: 1
                type: string
              spotMaxPrice:
                anyOf:
                - type: integer
                - type: string
                description: |-
                  The maximum hourly price, in US dollars. If it is unset or -1, the limit is the regular price. It cannot change
                  after the pool is created.
                pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                x-kubernetes-int-or-string: true
              subnetName:
                description: An existing subnet of the cluster's network. The default
                  is the cluster's subnet.
                maxLength: 90
                pattern: ^[-\p{L}\p{N}_.()]*[-\p{L}\p{N}_()]$
                type: string
              taints:
                description: Taints of the pool's Nodes.
                items:
                  description: Taint is put on a pool's Nodes.
                  properties:
                    effect:
                      description: What happens to pods that do not tolerate it.
                      enum:
                      - NoSchedule
                      - NoExecute
                      - PreferNoSchedule
                      type: string
                    key:
                      description: The key that a toleration names.
                      maxLength: 317
                      pattern: ^[-./_0-9A-Za-z]+$
                      type: string
                    value:
                      description: The taint's value, which may be empty.
                      maxLength: 63
                      pattern: ^[-._0-9A-Za-z]*$
                      type: string
                  required:
                  - effect
                  - key
                  - value
                  type: object
                maxItems: 100
                type: array
            required:
            - mode
            - sku
            type: object
            x-kubernetes-validations:
            - fieldPath: .name
              message: 'name cannot change in place: create another pool'
              rule: 'has(self.name) ? has(oldSelf.name) && self.name == oldSelf.name
                : !has(oldSelf.name)'
            - fieldPath: .sku
              message: 'sku cannot change in place: create another pool'
              rule: self.sku == oldSelf.sku
            - fieldPath: .availabilityZones
              message: 'availabilityZones cannot change in place: create another pool'
              rule: 'has(self.availabilityZones) ? has(oldSelf.availabilityZones)
                && self.availabilityZones == oldSelf.availabilityZones : !has(oldSelf.availabilityZones)'
            - fieldPath: .maxPods
              message: 'maxPods cannot change in place: create another pool'
              rule: 'has(self.maxPods) ? has(oldSelf.maxPods) && self.maxPods == oldSelf.maxPods
                : !has(oldSelf.maxPods)'
            - fieldPath: .osDiskSizeGB
              message: 'osDiskSizeGB cannot change in place: create another pool'
              rule: 'has(self.osDiskSizeGB) ? has(oldSelf.osDiskSizeGB) && self.osDiskSizeGB
                == oldSelf.osDiskSizeGB : !has(oldSelf.osDiskSizeGB)'
            - fieldPath: .subnetName
              message: 'subnetName cannot change in place: create another pool'
              rule: 'has(self.subnetName) ? has(oldSelf.subnetName) && self.subnetName
                == oldSelf.subnetName : !has(oldSelf.subnetName)'
            - fieldPath: .osDiskType
              message: 'osDiskType cannot change in place: create another pool'
              rule: (self.?osDiskType.orValue('Managed') == 'Managed') == (oldSelf.?osDiskType.orValue('Managed')
                == 'Managed')
            - fieldPath: .osType
              message: 'osType cannot change in place: create another pool'
              rule: (self.?osType.orValue('Linux') == 'Linux') == (oldSelf.?osType.orValue('Linux')
                == 'Linux')
            - fieldPath: .scaleSetPriority
              message: 'scaleSetPriority cannot change in place: create another pool'
              rule: (self.?scaleSetPriority.orValue('Regular') == 'Regular') == (oldSelf.?scaleSetPriority.orValue('Regular')
                == 'Regular')
            - message: a System pool must be Linux, and cannot be Spot
              rule: self.mode == 'User' || self.?osType.orValue('Linux') == 'Linux'
                && self.?scaleSetPriority.orValue('Regular') == 'Regular'
            - message: a System pool cannot scale to zero
              rule: self.mode == 'User' || !has(self.scaling) || self.scaling.minSize
                > 0
            - message: the name of a Windows pool has at most 6 characters
              rule: self.?osType.orValue('Linux') == 'Linux' || !has(self.name) ||
                self.name.size() <= 6
            - message: spotMaxPrice needs scaleSetPriority Spot
              rule: '!has(self.spotMaxPrice) || self.?scaleSetPriority.orValue(''Regular'')
                == ''Spot'''
          status:
            default:
              observedGeneration: 0
            description: AzureManagedMachinePoolStatus is what was last read from
              Azure.
            properties:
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
              initialization:
                description: Initialization tells Cluster API that infrastructure
                  has been created.
                properties:
                  provisioned:
                    description: True once it exists. It stays true.
                    type: boolean
                type: object
              observedGeneration:
                description: The generation that the status describes.
                format: int64
                type: integer
              ready:
                description: |-
                  True once spec.providerIDList holds what Azure has, which is when Cluster API may copy it. For health, see the
                  Ready condition.
                type: boolean
              replicas:
                description: The number of VMs.
                format: int32
                type: integer
              version:
                description: The Kubernetes version that runs.
                type: string
            type: object
        required:
        - spec
        type: object
    served: true
    storage: true
    subresources:
      status: {}
