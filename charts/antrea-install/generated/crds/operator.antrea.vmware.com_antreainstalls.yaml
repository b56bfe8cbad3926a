---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.23.0
  name: antreainstalls.operator.antrea.vmware.com
spec:
  group: operator.antrea.vmware.com
  names:
    kind: AntreaInstall
    listKind: AntreaInstallList
    plural: antreainstalls
    singular: antreainstall
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .status.version
      name: Version
      type: string
    - jsonPath: .status.targetVersion
      name: Target
      type: string
    - jsonPath: .status.conditions[?(@.type=='Available')].status
      name: Available
      type: string
    - jsonPath: .status.conditions[?(@.type=='Progressing')].status
      name: Progressing
      type: string
    - jsonPath: .status.conditions[?(@.type=='Degraded')].status
      name: Degraded
      type: string
    - jsonPath: .status.conditions[?(@.type=='Ready')].reason
      name: Reason
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    name: v1
    schema:
      openAPIV3Schema:
        description: AntreaInstall says which Antrea a cluster runs, and how. Deleting
          it leaves Antrea running.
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
            description: |-
              AntreaInstallSpec keeps the replaced operator's five fields free of rules and defaults,
              because OLM refuses a CRD update that adds any.
            properties:
              agent:
                description: Changes to the agents' pods.
                properties:
                  resources:
                    additionalProperties:
                      description: ResourceRequirements describes the compute resource
                        requirements.
                      properties:
                        claims:
                          description: |-
                            Claims lists the names of resources, defined in spec.resourceClaims,
                            that are used by this container.

                            This field depends on the
                            DynamicResourceAllocation feature gate.

                            This field is immutable. It can only be set for containers.
                          items:
                            description: ResourceClaim references one entry in PodSpec.ResourceClaims.
                            properties:
                              name:
                                description: |-
                                  Name must match the name of one entry in pod.spec.resourceClaims of
                                  the Pod where this field is used. It makes that resource available
                                  inside a container.
                                type: string
                              request:
                                description: |-
                                  Request is the name chosen for a request in the referenced claim.
                                  If empty, everything from the claim is made available, otherwise
                                  only the result of this request.
                                type: string
                            required:
                            - name
                            type: object
                          type: array
                          x-kubernetes-list-map-keys:
                          - name
                          x-kubernetes-list-type: map
                        limits:
                          additionalProperties:
                            anyOf:
                            - type: integer
                            - type: string
                            pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                            x-kubernetes-int-or-string: true
                          description: |-
                            Limits describes the maximum amount of compute resources allowed.
                            More info: https://kubernetes.io/docs/concepts/configuration/manage-resources-containers/
                          type: object
                        requests:
                          additionalProperties:
                            anyOf:
                            - type: integer
                            - type: string
                            pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                            x-kubernetes-int-or-string: true
                          description: |-
                            Requests describes the minimum amount of compute resources required.
                            If Requests is omitted for a container, it defaults to Limits if that is explicitly specified,
                            otherwise to an implementation-defined value. Requests cannot exceed Limits.
                            More info: https://kubernetes.io/docs/concepts/configuration/manage-resources-containers/
                          type: object
                      type: object
                    description: Resources by the container's name. They replace the
                      manifest's.
                    type: object
                  tolerations:
                    description: Tolerations to add to those of the manifest.
                    items:
                      description: |-
                        The pod this Toleration is attached to tolerates any taint that matches
                        the triple <key,value,effect> using the matching operator <operator>.
                      properties:
                        effect:
                          description: |-
                            Effect indicates the taint effect to match. Empty means match all taint effects.
                            When specified, allowed values are NoSchedule, PreferNoSchedule and NoExecute.
                          type: string
                        key:
                          description: |-
                            Key is the taint key that the toleration applies to. Empty means match all taint keys.
                            If the key is empty, operator must be Exists; this combination means to match all values and all keys.
                          type: string
                        operator:
                          description: |-
                            Operator represents a key's relationship to the value.
                            Valid operators are Exists, Equal, Lt, and Gt. Defaults to Equal.
                            Exists is equivalent to wildcard for value, so that a pod can
                            tolerate all taints of a particular category.
                            Lt and Gt perform numeric comparisons (requires feature gate TaintTolerationComparisonOperators).
                          type: string
                        tolerationSeconds:
                          description: |-
                            TolerationSeconds represents the period of time the toleration (which must be
                            of effect NoExecute, otherwise this field is ignored) tolerates the taint. By default,
                            it is not set, which means tolerate the taint forever (do not evict). Zero and
                            negative values will be treated as 0 (evict immediately) by the system.
                          format: int64
                          type: integer
                        value:
                          description: |-
                            Value is the taint value the toleration matches to.
                            If the operator is Exists, the value should be empty, otherwise just a regular string.
                          type: string
                      type: object
                    type: array
                    x-kubernetes-list-type: atomic
                type: object
              antreaAgentConfig:
                description: |-
                  Keys of antrea-agent.conf, in YAML. They are laid over the release's own file,
                  so a key that is left out keeps the release's value.
                type: string
              antreaCNIConfig:
                description: 'The whole of antrea-cni.conflist, in JSON. Empty: the
                  release''s own file.'
                type: string
              antreaControllerConfig:
                description: Keys of antrea-controller.conf, in YAML. They are laid
                  over the release's own file.
                type: string
              antreaImage:
                description: One image for every container. Only releases before 2.0
                  have such an image.
                type: string
              antreaPlatform:
                description: 'kubernetes or openshift. Empty: openshift if the cluster
                  serves OpenShift''s API.'
                type: string
              controller:
                description: Changes to the controller's pod.
                properties:
                  resources:
                    additionalProperties:
                      description: ResourceRequirements describes the compute resource
                        requirements.
                      properties:
                        claims:
                          description: |-
                            Claims lists the names of resources, defined in spec.resourceClaims,
                            that are used by this container.

                            This field depends on the
                            DynamicResourceAllocation feature gate.

                            This field is immutable. It can only be set for containers.
                          items:
                            description: ResourceClaim references one entry in PodSpec.ResourceClaims.
                            properties:
                              name:
                                description: |-
                                  Name must match the name of one entry in pod.spec.resourceClaims of
                                  the Pod where this field is used. It makes that resource available
                                  inside a container.
                                type: string
                              request:
                                description: |-
                                  Request is the name chosen for a request in the referenced claim.
                                  If empty, everything from the claim is made available, otherwise
                                  only the result of this request.
                                type: string
                            required:
                            - name
                            type: object
                          type: array
                          x-kubernetes-list-map-keys:
                          - name
                          x-kubernetes-list-type: map
                        limits:
                          additionalProperties:
                            anyOf:
                            - type: integer
                            - type: string
                            pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                            x-kubernetes-int-or-string: true
                          description: |-
                            Limits describes the maximum amount of compute resources allowed.
                            More info: https://kubernetes.io/docs/concepts/configuration/manage-resources-containers/
                          type: object
                        requests:
                          additionalProperties:
                            anyOf:
                            - type: integer
                            - type: string
                            pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                            x-kubernetes-int-or-string: true
                          description: |-
                            Requests describes the minimum amount of compute resources required.
                            If Requests is omitted for a container, it defaults to Limits if that is explicitly specified,
                            otherwise to an implementation-defined value. Requests cannot exceed Limits.
                            More info: https://kubernetes.io/docs/concepts/configuration/manage-resources-containers/
                          type: object
                      type: object
                    description: Resources by the container's name. They replace the
                      manifest's.
                    type: object
                  tolerations:
                    description: Tolerations to add to those of the manifest.
                    items:
                      description: |-
                        The pod this Toleration is attached to tolerates any taint that matches
                        the triple <key,value,effect> using the matching operator <operator>.
                      properties:
                        effect:
                          description: |-
                            Effect indicates the taint effect to match. Empty means match all taint effects.
                            When specified, allowed values are NoSchedule, PreferNoSchedule and NoExecute.
                          type: string
                        key:
                          description: |-
                            Key is the taint key that the toleration applies to. Empty means match all taint keys.
                            If the key is empty, operator must be Exists; this combination means to match all values and all keys.
                          type: string
                        operator:
                          description: |-
                            Operator represents a key's relationship to the value.
                            Valid operators are Exists, Equal, Lt, and Gt. Defaults to Equal.
                            Exists is equivalent to wildcard for value, so that a pod can
                            tolerate all taints of a particular category.
                            Lt and Gt perform numeric comparisons (requires feature gate TaintTolerationComparisonOperators).
                          type: string
                        tolerationSeconds:
                          description: |-
                            TolerationSeconds represents the period of time the toleration (which must be
                            of effect NoExecute, otherwise this field is ignored) tolerates the taint. By default,
                            it is not set, which means tolerate the taint forever (do not evict). Zero and
                            negative values will be treated as 0 (evict immediately) by the system.
                          format: int64
                          type: integer
                        value:
                          description: |-
                            Value is the taint value the toleration matches to.
                            If the operator is Exists, the value should be empty, otherwise just a regular string.
                          type: string
                      type: object
                    type: array
                    x-kubernetes-list-type: atomic
                type: object
              images:
                description: Images replaces the images of the manifest.
                properties:
                  agent:
                    description: The image of the agent's containers.
                    type: string
                  controller:
                    description: The image of antrea-controller.
                    type: string
                  mirror:
                    description: A registry, and perhaps a path in it, that takes
                      the place of the registry in the manifest's images.
                    pattern: ^[A-Za-z0-9][-A-Za-z0-9._]*(:[0-9]+)?(/[a-z0-9][-a-z0-9._]*)*/?$
                    type: string
                  pullSecrets:
                    description: The names of image pull Secrets in Antrea's namespace.
                    items:
                      description: |-
                        LocalObjectReference contains enough information to let you locate the
                        referenced object inside the same namespace.
                      properties:
                        name:
                          default: ""
                          description: |-
                            Name of the referent.
                            This field is effectively required, but due to backwards compatibility is
                            allowed to be empty. Instances of this type with an empty value here are
                            almost certainly wrong.
                            More info: https://kubernetes.io/docs/concepts/overview/working-with-objects/names/#names
                          type: string
                      type: object
                      x-kubernetes-map-type: atomic
                    type: array
                    x-kubernetes-list-type: atomic
                type: object
              linkMTU:
                description: |-
                  The MTU of the nodes' own interfaces. By default, the MTU of the operator's node.
                  A defaultMTU that does not fit is refused. If defaultMTU is 0, status.podMTU is calculated from this field.
                format: int32
                minimum: 576
                type: integer
              namespace:
                description: 'The namespace that Antrea runs in. Empty: kube-system.
                  It must exist, and it cannot change once Antrea runs.'
                maxLength: 63
                pattern: ^([a-z0-9]([-a-z0-9]*[a-z0-9])?)?$
                type: string
              overrides:
                description: The safety checks to skip. Remove each one after the
                  change that needed it.
                items:
                  description: Override skips one safety check. Except for UnreadyAgents,
                    it is also the reason that the check reports.
                  enum:
                  - UnknownKeys
                  - DisruptiveChange
                  - VersionJump
                  - Downgrade
                  - StoredVersions
                  - UnreadyAgents
                  - DroppedSettings
                  - ReusedManifest
                  type: string
                type: array
                x-kubernetes-list-type: set
              pruneCRDs:
                description: Delete CRDs that the release no longer has, and so every
                  object of their kinds.
                type: boolean
              release:
                description: The release to run. Nothing is installed or changed without
                  one.
                properties:
                  configMap:
                    description: A ConfigMap in this namespace that holds the manifest,
                      in place of a download.
                    properties:
                      key:
                        description: The key that holds the manifest. By default,
                          the ConfigMap's only key.
                        type: string
                      name:
                        description: The ConfigMap, in the AntreaInstall's namespace.
                        minLength: 1
                        type: string
                    required:
                    - name
                    type: object
                  sha256:
                    description: The manifest's SHA-256, in hexadecimal.
                    pattern: ^[0-9a-fA-F]{64}$
                    type: string
                  url:
                    description: Where to download the manifest. By default antrea.yml
                      of that release on GitHub.
                    pattern: ^https?://
                    type: string
                  version:
                    description: The manifest's version, such as 2.7.0. Its images
                      get that tag.
                    pattern: ^v?[0-9]{1,4}\.[0-9]{1,4}\.[0-9]{1,4}$
                    type: string
                required:
                - version
                type: object
                x-kubernetes-validations:
                - message: set url or configMap, not both
                  rule: '!(has(self.url) && has(self.configMap))'
                - message: a manifest that is downloaded needs its sha256
                  rule: has(self.sha256) || has(self.configMap)
              rollout:
                description: Rollout limits how agents are replaced.
                properties:
                  maxUnavailable:
                    anyOf:
                    - type: integer
                    - type: string
                    description: 'How many agents may be down at once: a number, or
                      a share such as 10%. By default 1.'
                    x-kubernetes-int-or-string: true
                    x-kubernetes-validations:
                    - message: must be a number above 0, or from 1% to 100%
                      rule: 'type(self) == int ? self > 0 : self.matches(''^(100|[1-9][0-9]?)%$'')'
                  minReadySeconds:
                    description: How long a new agent must stay ready before the next
                      is replaced.
                    format: int32
                    minimum: 0
                    type: integer
                  progressDeadlineSeconds:
                    description: How long a rollout may make no progress before it
                      is reported as hung. By default 600.
                    format: int32
                    minimum: 1
                    type: integer
                type: object
            type: object
          status:
            description: AntreaInstallStatus is the observed state of the install.
            properties:
              conditions:
                description: The manual lists each type and reason.
                items:
                  description: |-
                    Condition converts to metav1.Condition.
                    Its schema is looser, because the replaced operator stored conditions with no reason.
                  properties:
                    lastTransitionTime:
                      format: date-time
                      type: string
                    message:
                      type: string
                    observedGeneration:
                      format: int64
                      type: integer
                    reason:
                      type: string
                    status:
                      type: string
                    type:
                      type: string
                  required:
                  - lastTransitionTime
                  - status
                  - type
                  type: object
                type: array
                x-kubernetes-list-type: atomic
              observedGeneration:
                description: The generation of the spec that this status describes.
                format: int64
                type: integer
              podMTU:
                description: The MTU of new pods.
                format: int32
                type: integer
              targetVersion:
                description: The version of the last spec that was accepted.
                type: string
              version:
                description: The version that was last rolled out in full.
                type: string
              workloads:
                description: How far the controller and the agents have rolled out.
                items:
                  description: WorkloadProgress tells a rollout from a node that joins,
                    and a slow rollout from one that hangs.
                  properties:
                    name:
                      description: The Deployment or DaemonSet.
                      type: string
                    remaining:
                      description: The lowest count so far of pods to update plus
                        pods to become available.
                      format: int32
                      type: integer
                    revision:
                      description: The workload's UID and generation.
                      type: string
                    settled:
                      description: True once the revision has been rolled out.
                      type: boolean
                    since:
                      description: When remaining last fell.
                      format: date-time
                      type: string
                  required:
                  - name
                  type: object
                type: array
                x-kubernetes-list-type: atomic
            type: object
        type: object
    served: true
    storage: true
    subresources:
      status: {}
