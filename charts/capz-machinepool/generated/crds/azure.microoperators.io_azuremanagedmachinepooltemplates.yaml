---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.23.0
  labels:
    cluster.x-k8s.io/v1beta2: v1beta1
    microoperators.io/operator: capz-machinepool
  name: azuremanagedmachinepooltemplates.azure.microoperators.io
spec:
  group: azure.microoperators.io
  names:
    categories:
    - cluster-api
    kind: AzureManagedMachinePoolTemplate
    listKind: AzureManagedMachinePoolTemplateList
    plural: azuremanagedmachinepooltemplates
    singular: azuremanagedmachinepooltemplate
  scope: Namespaced
  versions:
  - name: v1beta1
    schema:
      openAPIV3Schema:
        description: AzureManagedMachinePoolTemplate is what a ClusterClass makes
          an AzureManagedMachinePool from.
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
            description: AzureManagedMachinePoolTemplateSpec holds the template.
            properties:
              template:
                description: AzureManagedMachinePoolTemplateResource is the object
                  to make.
                properties:
                  metadata:
                    description: |-
                      ObjectMeta is metadata that all persisted resources must have, which includes all objects
                      users must create. This is a copy of customizable fields from metav1.ObjectMeta.

                      ObjectMeta is embedded in `Machine.Spec`, `MachineDeployment.Template` and `MachineSet.Template`,
                      which are not top-level Kubernetes objects. Given that metav1.ObjectMeta has lots of special cases
                      and read-only fields which end up in the generated CRD validation, having it as a subset simplifies
                      the API and some issues that can impact user experience.

                      During the [upgrade to controller-tools@v2](https://github.com/kubernetes-sigs/cluster-api/pull/1054)
                      for v1alpha2, we noticed a failure would occur running Cluster API test suite against the new CRDs,
                      specifically `spec.metadata.creationTimestamp in body must be of type string: "null"`.
                      The investigation showed that `controller-tools@v2` behaves differently than its previous version
                      when handling types from [metav1](k8s.io/apimachinery/pkg/apis/meta/v1) package.

                      In more details, we found that embedded (non-top level) types that embedded `metav1.ObjectMeta`
                      had validation properties, including for `creationTimestamp` (metav1.Time).
                      The `metav1.Time` type specifies a custom json marshaller that, when IsZero() is true, returns `null`
                      which breaks validation because the field isn't marked as nullable.

                      In future versions, controller-tools@v2 might allow overriding the type and validation for embedded
                      types. When that happens, this hack should be revisited.
                    minProperties: 1
                    properties:
                      annotations:
                        additionalProperties:
                          type: string
                        description: |-
                          annotations is an unstructured key value map stored with a resource that may be
                          set by external tools to store and retrieve arbitrary metadata. They are not
                          queryable and should be preserved when modifying objects.
                          More info: http://kubernetes.io/docs/user-guide/annotations
                        type: object
                      labels:
                        additionalProperties:
                          type: string
                        description: |-
                          labels is a map of string keys and values that can be used to organize and categorize
                          (scope and select) objects. May match selectors of replication controllers
                          and services.
                          More info: http://kubernetes.io/docs/user-guide/labels
                        type: object
                    type: object
                  spec:
                    description: AgentPoolSpec describes an agent pool.
                    properties:
                      additionalTags:
                        additionalProperties:
                          type: string
                        description: Tags are put on Azure resources. Tags that others
                          put there are left alone.
                        maxProperties: 40
                        type: object
                      asoManagedClustersAgentPoolPatches:
                        items:
                          description: UnsupportedText is Unsupported for a string.
                          type: string
                          x-kubernetes-validations:
                          - message: 'capz-machinepool does not support this field
                              of CAPZ''s: remove it'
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
                        description: Retain leaves the agent pool in AKS when this
                          object is deleted. The default is the control plane's policy.
                        enum:
                        - Delete
                        - Retain
                        type: string
                      enableEncryptionAtHost:
                        description: UnsupportedFlag is Unsupported for a feature
                          that may only be off.
                        type: boolean
                        x-kubernetes-validations:
                        - message: 'capz-machinepool does not support this field of
                            CAPZ''s: remove it'
                          rule: '!self'
                      enableFIPS:
                        description: UnsupportedFlag is Unsupported for a feature
                          that may only be off.
                        type: boolean
                        x-kubernetes-validations:
                        - message: 'capz-machinepool does not support this field of
                            CAPZ''s: remove it'
                          rule: '!self'
                      enableNodePublicIP:
                        description: UnsupportedFlag is Unsupported for a feature
                          that may only be off.
                        type: boolean
                        x-kubernetes-validations:
                        - message: 'capz-machinepool does not support this field of
                            CAPZ''s: remove it'
                          rule: '!self'
                      enableUltraSSD:
                        description: UnsupportedFlag is Unsupported for a feature
                          that may only be off.
                        type: boolean
                        x-kubernetes-validations:
                        - message: 'capz-machinepool does not support this field of
                            CAPZ''s: remove it'
                          rule: '!self'
                      kubeletConfig:
                        description: |-
                          Unsupported stands for an object of CAPZ's API that this provider refuses. Left out of the schema, it would be
                          dropped silently.
                        type: object
                        x-kubernetes-preserve-unknown-fields: true
                        x-kubernetes-validations:
                        - message: 'capz-machinepool does not support this field of
                            CAPZ''s: remove it'
                          rule: "false"
                      kubeletDiskType:
                        description: UnsupportedText is Unsupported for a string.
                        type: string
                        x-kubernetes-validations:
                        - message: 'capz-machinepool does not support this field of
                            CAPZ''s: remove it'
                          rule: self.size() == 0
                      linuxOSConfig:
                        description: |-
                          Unsupported stands for an object of CAPZ's API that this provider refuses. Left out of the schema, it would be
                          dropped silently.
                        type: object
                        x-kubernetes-preserve-unknown-fields: true
                        x-kubernetes-validations:
                        - message: 'capz-machinepool does not support this field of
                            CAPZ''s: remove it'
                          rule: "false"
                      maxPods:
                        description: The maximum number of pods on one Node. By default
                          AKS chooses.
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
                        description: The agent pool's name. By default the object's,
                          which must then fit the same pattern.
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
                        - message: 'capz-machinepool does not support this field of
                            CAPZ''s: remove it'
                          rule: self.size() == 0
                      osDiskSizeGB:
                        description: The size of the OS disk. If it is unset or 0,
                          AKS chooses.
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
                        description: Turns AKS's autoscaler on. The MachinePool's
                          replicas then follow the pool.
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
                        description: An existing subnet of the cluster's network.
                          The default is the cluster's subnet.
                        maxLength: 90
                        pattern: ^[-\p{L}\p{N}_.()]*[-\p{L}\p{N}_()]$
                        type: string
                      taints:
                        description: Taints of the pool's Nodes.
                        items:
                          description: Taint is put on a pool's Nodes.
                          properties:
                            effect:
                              description: What happens to pods that do not tolerate
                                it.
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
                      message: 'availabilityZones cannot change in place: create another
                        pool'
                      rule: 'has(self.availabilityZones) ? has(oldSelf.availabilityZones)
                        && self.availabilityZones == oldSelf.availabilityZones : !has(oldSelf.availabilityZones)'
                    - fieldPath: .maxPods
                      message: 'maxPods cannot change in place: create another pool'
                      rule: 'has(self.maxPods) ? has(oldSelf.maxPods) && self.maxPods
                        == oldSelf.maxPods : !has(oldSelf.maxPods)'
                    - fieldPath: .osDiskSizeGB
                      message: 'osDiskSizeGB cannot change in place: create another
                        pool'
                      rule: 'has(self.osDiskSizeGB) ? has(oldSelf.osDiskSizeGB) &&
                        self.osDiskSizeGB == oldSelf.osDiskSizeGB : !has(oldSelf.osDiskSizeGB)'
                    - fieldPath: .subnetName
                      message: 'subnetName cannot change in place: create another
                        pool'
                      rule: 'has(self.subnetName) ? has(oldSelf.subnetName) && self.subnetName
                        == oldSelf.subnetName : !has(oldSelf.subnetName)'
                    - fieldPath: .osDiskType
                      message: 'osDiskType cannot change in place: create another
                        pool'
                      rule: (self.?osDiskType.orValue('Managed') == 'Managed') ==
                        (oldSelf.?osDiskType.orValue('Managed') == 'Managed')
                    - fieldPath: .osType
                      message: 'osType cannot change in place: create another pool'
                      rule: (self.?osType.orValue('Linux') == 'Linux') == (oldSelf.?osType.orValue('Linux')
                        == 'Linux')
                    - fieldPath: .scaleSetPriority
                      message: 'scaleSetPriority cannot change in place: create another
                        pool'
                      rule: (self.?scaleSetPriority.orValue('Regular') == 'Regular')
                        == (oldSelf.?scaleSetPriority.orValue('Regular') == 'Regular')
                    - message: a System pool must be Linux, and cannot be Spot
                      rule: self.mode == 'User' || self.?osType.orValue('Linux') ==
                        'Linux' && self.?scaleSetPriority.orValue('Regular') == 'Regular'
                    - message: a System pool cannot scale to zero
                      rule: self.mode == 'User' || !has(self.scaling) || self.scaling.minSize
                        > 0
                    - message: the name of a Windows pool has at most 6 characters
                      rule: self.?osType.orValue('Linux') == 'Linux' || !has(self.name)
                        || self.name.size() <= 6
                    - message: spotMaxPrice needs scaleSetPriority Spot
                      rule: '!has(self.spotMaxPrice) || self.?scaleSetPriority.orValue(''Regular'')
                        == ''Spot'''
                required:
                - spec
                type: object
            required:
            - template
            type: object
        required:
        - spec
        type: object
    served: true
    storage: true
