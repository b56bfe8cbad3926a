---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.23.0
  labels:
    cluster.x-k8s.io/v1beta2: v1beta1
    microoperators.io/operator: capz-machinepool
  name: azuremanagedcontrolplanes.azure.microoperators.io
spec:
  group: azure.microoperators.io
  names:
    categories:
    - cluster-api
    kind: AzureManagedControlPlane
    listKind: AzureManagedControlPlaneList
    plural: azuremanagedcontrolplanes
    shortNames:
    - amcp
    singular: azuremanagedcontrolplane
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
    - jsonPath: .status.version
      name: Version
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    - jsonPath: .spec.controlPlaneEndpoint.host
      name: Endpoint
      priority: 1
      type: string
    name: v1beta1
    schema:
      openAPIV3Schema:
        description: AzureManagedControlPlane is an AKS cluster of the same name,
          with its resource group and network.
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
            description: AzureManagedControlPlaneSpec is an AKSSpec, and what a template
              cannot hold.
            properties:
              aadProfile:
                description: Turns on sign-in through Entra.
                properties:
                  adminGroupObjectIDs:
                    description: The groups whose members administer the cluster.
                    items:
                      type: string
                    maxItems: 100
                    type: array
                  managed:
                    description: It must be true.
                    type: boolean
                    x-kubernetes-validations:
                    - message: AKS has only managed Entra integration
                      rule: self
                required:
                - adminGroupObjectIDs
                - managed
                type: object
              additionalTags:
                additionalProperties:
                  type: string
                description: Tags for the cluster, and for a group or network that
                  is created for it.
                maxProperties: 40
                type: object
              addonProfiles:
                description: An add-on that leaves this list is turned off.
                items:
                  description: AddonProfile describes one of AKS's add-ons.
                  properties:
                    config:
                      additionalProperties:
                        type: string
                      description: The add-on's settings.
                      type: object
                    enabled:
                      description: Whether the add-on runs.
                      type: boolean
                    name:
                      description: AKS's name for it, such as azurepolicy.
                      maxLength: 64
                      minLength: 1
                      type: string
                  required:
                  - enabled
                  - name
                  type: object
                maxItems: 32
                type: array
                x-kubernetes-list-map-keys:
                - name
                x-kubernetes-list-type: map
              apiServerAccessProfile:
                description: APIServerAccessProfile says who can reach the API server.
                properties:
                  authorizedIPRanges:
                    description: The address ranges that may reach the API server.
                      If there are none, every address may.
                    items:
                      type: string
                    maxItems: 200
                    type: array
                  enablePrivateCluster:
                    description: Gives the API server only a private address.
                    type: boolean
                  enablePrivateClusterPublicFQDN:
                    description: |-
                      Also publishes that private address in public DNS. It can change at any time. If it is left out, a new cluster
                      gets no public name, and a cluster whose spec never set it keeps what it has. privateDNSZone None needs true.
                    type: boolean
                  privateDNSZone:
                    description: System, None, or a zone's resource ID.
                    maxLength: 512
                    type: string
                type: object
              asoManagedClusterPatches:
                items:
                  description: UnsupportedText is Unsupported for a string.
                  type: string
                  x-kubernetes-validations:
                  - message: 'capz-machinepool does not support this field of CAPZ''s:
                      remove it'
                    rule: self.size() == 0
                type: array
              autoUpgradeProfile:
                description: AutoUpgradeProfile lets AKS upgrade a cluster by itself.
                properties:
                  upgradeChannel:
                    description: The default is none.
                    enum:
                    - none
                    - patch
                    - stable
                    - rapid
                    - node-image
                    type: string
                type: object
              autoscalerProfile:
                description: Settings of AKS's cluster autoscaler.
                properties:
                  balanceSimilarNodeGroups:
                    description: Keeps similar pools at the same size.
                    enum:
                    - "true"
                    - "false"
                    type: string
                  expander:
                    description: How the pool to grow is chosen.
                    enum:
                    - least-waste
                    - most-pods
                    - priority
                    - random
                    type: string
                  maxEmptyBulkDelete:
                    description: The maximum number of empty Nodes to delete at once.
                    type: string
                  maxGracefulTerminationSec:
                    description: The seconds that pods get to terminate when their
                      Node is removed.
                    type: string
                  maxNodeProvisionTime:
                    description: How long to wait for a new Node, such as 15m.
                    type: string
                  maxTotalUnreadyPercentage:
                    description: The share of unready Nodes above which the autoscaler
                      stops.
                    type: string
                  newPodScaleUpDelay:
                    description: How old a pending pod must be to count.
                    type: string
                  okTotalUnreadyCount:
                    description: How many Nodes may be unready, whatever their share.
                    type: string
                  scaleDownDelayAfterAdd:
                    description: The delay before a scale-down, after a scale-up.
                    type: string
                  scaleDownDelayAfterDelete:
                    description: The delay before a scale-down, after a Node was deleted.
                    type: string
                  scaleDownDelayAfterFailure:
                    description: The delay before a scale-down, after a failed one.
                    type: string
                  scaleDownUnneededTime:
                    description: How long a Node must be unneeded before it is removed.
                    type: string
                  scaleDownUnreadyTime:
                    description: How long an unready Node must be unneeded before
                      it is removed.
                    type: string
                  scaleDownUtilizationThreshold:
                    description: The requested share of a Node below which it may
                      be removed, such as 0.5.
                    type: string
                  scanInterval:
                    description: How often the autoscaler evaluates the cluster, such
                      as 10s.
                    type: string
                  skipNodesWithLocalStorage:
                    description: Keeps Nodes whose pods have local storage.
                    enum:
                    - "true"
                    - "false"
                    type: string
                  skipNodesWithSystemPods:
                    description: Keeps Nodes with pods of kube-system, other than
                      those of DaemonSets.
                    enum:
                    - "true"
                    - "false"
                    type: string
                type: object
              azureEnvironment:
                description: The default is AzurePublicCloud.
                enum:
                - AzurePublicCloud
                - AzureChinaCloud
                - AzureUSGovernmentCloud
                maxLength: 32
                type: string
              controlPlaneEndpoint:
                description: The API server's address. Written by the provider.
                minProperties: 1
                properties:
                  host:
                    description: host is the hostname on which the API server is serving.
                    maxLength: 512
                    minLength: 1
                    type: string
                  port:
                    description: port is the port on which the API server is serving.
                    format: int32
                    maximum: 65535
                    minimum: 1
                    type: integer
                type: object
              deletionPolicy:
                description: Retain leaves everything in Azure when this object is
                  deleted. The default is Delete.
                enum:
                - Delete
                - Retain
                type: string
              disableLocalAccounts:
                description: Turns off local accounts, so that only Entra signs users
                  in. The identity must then be in one of the admin groups.
                type: boolean
              dnsPrefix:
                description: The start of the API server's host name. The default
                  is the object's name.
                maxLength: 54
                pattern: ^[0-9A-Za-z][-0-9A-Za-z]*[0-9A-Za-z]$
                type: string
              dnsServiceIP:
                description: An address in the Cluster's service range that ends in
                  .10. By default the first.
                maxLength: 15
                type: string
                x-kubernetes-validations:
                - message: must be an IPv4 address that ends in .10
                  rule: isIP(self) && self.endsWith('.10')
              enablePreviewFeatures:
                description: UnsupportedFlag is Unsupported for a feature that may
                  only be off.
                type: boolean
                x-kubernetes-validations:
                - message: 'capz-machinepool does not support this field of CAPZ''s:
                    remove it'
                  rule: '!self'
              extensions:
                items:
                  description: |-
                    Unsupported stands for an object of CAPZ's API that this provider refuses. Left out of the schema, it would be
                    dropped silently.
                  type: object
                  x-kubernetes-preserve-unknown-fields: true
                  x-kubernetes-validations:
                  - message: 'capz-machinepool does not support this field of CAPZ''s:
                      remove it'
                    rule: "false"
                type: array
              fleetsMember:
                description: |-
                  Unsupported stands for an object of CAPZ's API that this provider refuses. Left out of the schema, it would be
                  dropped silently.
                type: object
                x-kubernetes-preserve-unknown-fields: true
                x-kubernetes-validations:
                - message: 'capz-machinepool does not support this field of CAPZ''s:
                    remove it'
                  rule: "false"
              httpProxyConfig:
                description: |-
                  Unsupported stands for an object of CAPZ's API that this provider refuses. Left out of the schema, it would be
                  dropped silently.
                type: object
                x-kubernetes-preserve-unknown-fields: true
                x-kubernetes-validations:
                - message: 'capz-machinepool does not support this field of CAPZ''s:
                    remove it'
                  rule: "false"
              identity:
                description: The control plane's managed identity.
                properties:
                  type:
                    description: The default is SystemAssigned.
                    enum:
                    - SystemAssigned
                    - UserAssigned
                    maxLength: 16
                    type: string
                  userAssignedIdentityResourceID:
                    description: The identity, for the type UserAssigned.
                    maxLength: 512
                    type: string
                type: object
                x-kubernetes-validations:
                - message: type UserAssigned and userAssignedIdentityResourceID go
                    together
                  rule: (self.?type.orValue('SystemAssigned') == 'UserAssigned') ==
                    has(self.userAssignedIdentityResourceID)
              identityRef:
                description: The identity that creates the cluster.
                properties:
                  apiVersion:
                    description: With CAPZ's group, the identity is CAPZ's. By default
                      it is in the group of the object that refers to it.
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
                    description: By default that of the object that refers to it.
                    maxLength: 63
                    type: string
                required:
                - name
                type: object
              kubeletUserAssignedIdentity:
                description: The resource ID of the kubelets' managed identity.
                maxLength: 512
                type: string
              loadBalancerProfile:
                description: |-
                  Unsupported stands for an object of CAPZ's API that this provider refuses. Left out of the schema, it would be
                  dropped silently.
                type: object
                x-kubernetes-preserve-unknown-fields: true
                x-kubernetes-validations:
                - message: 'capz-machinepool does not support this field of CAPZ''s:
                    remove it'
                  rule: "false"
              loadBalancerSKU:
                description: Only Standard is supported.
                enum:
                - Standard
                type: string
              location:
                description: The region.
                maxLength: 64
                pattern: ^[0-9A-Za-z][ 0-9A-Za-z]*$
                type: string
              machineTemplate:
                description: |-
                  Unsupported stands for an object of CAPZ's API that this provider refuses. Left out of the schema, it would be
                  dropped silently.
                type: object
                x-kubernetes-preserve-unknown-fields: true
                x-kubernetes-validations:
                - message: 'capz-machinepool does not support this field of CAPZ''s:
                    remove it'
                  rule: "false"
              networkDataplane:
                description: The data plane of the pod network.
                enum:
                - azure
                - cilium
                type: string
              networkPlugin:
                description: The default is azure.
                enum:
                - azure
                - kubenet
                - none
                type: string
              networkPluginMode:
                description: With overlay, pods' addresses come from the Cluster's
                  pod range, and not from the subnet.
                enum:
                - overlay
                type: string
              networkPolicy:
                description: The engine that enforces NetworkPolicies.
                enum:
                - azure
                - calico
                - cilium
                type: string
              nodeResourceGroupName:
                description: The resource group that AKS creates for the VMs. The
                  default is MC_GROUP_NAME_LOCATION.
                maxLength: 90
                pattern: ^[-\p{L}\p{N}_.()]*[-\p{L}\p{N}_()]$
                type: string
              oidcIssuerProfile:
                description: Toggle turns a feature on. It is off by default.
                properties:
                  enabled:
                    description: Turns the feature on.
                    type: boolean
                type: object
              outboundType:
                description: How the Nodes reach the internet.
                enum:
                - loadBalancer
                - managedNATGateway
                - userAssignedNATGateway
                - userDefinedRouting
                type: string
              resourceGroupName:
                description: The resource group, which is created if it does not exist.
                  The default is the Cluster's name.
                maxLength: 90
                pattern: ^[-\p{L}\p{N}_.()]*[-\p{L}\p{N}_()]$
                type: string
              securityProfile:
                description: AKSSecurityProfile holds a cluster's security features.
                properties:
                  azureKeyVaultKms:
                    description: |-
                      Unsupported stands for an object of CAPZ's API that this provider refuses. Left out of the schema, it would be
                      dropped silently.
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                    x-kubernetes-validations:
                    - message: 'capz-machinepool does not support this field of CAPZ''s:
                        remove it'
                      rule: "false"
                  defender:
                    description: |-
                      Unsupported stands for an object of CAPZ's API that this provider refuses. Left out of the schema, it would be
                      dropped silently.
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                    x-kubernetes-validations:
                    - message: 'capz-machinepool does not support this field of CAPZ''s:
                        remove it'
                      rule: "false"
                  imageCleaner:
                    description: |-
                      Unsupported stands for an object of CAPZ's API that this provider refuses. Left out of the schema, it would be
                      dropped silently.
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                    x-kubernetes-validations:
                    - message: 'capz-machinepool does not support this field of CAPZ''s:
                        remove it'
                      rule: "false"
                  workloadIdentity:
                    description: Toggle turns a feature on. It is off by default.
                    properties:
                      enabled:
                        description: Turns the feature on.
                        type: boolean
                    type: object
                type: object
              sku:
                description: AKSSKU is a cluster's pricing.
                properties:
                  tier:
                    description: The default is Free. Paid is an old name of Standard.
                    enum:
                    - Free
                    - Standard
                    - Premium
                    - Paid
                    type: string
                type: object
              sshPublicKey:
                description: |-
                  An RSA public key, in base64, for the user azureuser. For "", a key is generated and its private half discarded.
                  If absent, there is none.
                maxLength: 8192
                type: string
              subscriptionID:
                description: The subscription.
                maxLength: 64
                pattern: ^[-0-9A-Za-z]+$
                type: string
              version:
                description: The minimum Kubernetes version, such as v1.33.2. AKS
                  raises it by one minor version at a time, and never lowers it.
                maxLength: 32
                pattern: ^v?[0-9]{1,3}\.[0-9]{1,3}(\.[0-9]{1,4})?$
                type: string
              virtualNetwork:
                description: The network. It can be corrected only while the Ready
                  condition has the reason NetworkNotFound.
                properties:
                  cidrBlock:
                    description: |-
                      The default is 10.0.0.0/8. Outside the cluster's resource group, a missing network is created only if this range
                      or the subnet's is set.
                    maxLength: 43
                    type: string
                    x-kubernetes-validations:
                    - message: must be a range such as 10.0.0.0/8
                      rule: isCIDR(self)
                  name:
                    description: The default is the control plane's name.
                    maxLength: 90
                    pattern: ^[-\p{L}\p{N}_.()]*[-\p{L}\p{N}_()]$
                    type: string
                  resourceGroup:
                    description: The network's resource group. The default is the
                      cluster's. Any other must already exist.
                    maxLength: 90
                    pattern: ^[-\p{L}\p{N}_.()]*[-\p{L}\p{N}_()]$
                    type: string
                  subnet:
                    description: ManagedSubnet describes the subnet of pools that
                      name none.
                    properties:
                      cidrBlock:
                        description: The default is 10.240.0.0/16. A missing subnet
                          is added to someone else's network only if this is set.
                        maxLength: 43
                        type: string
                        x-kubernetes-validations:
                        - message: must be a range such as 10.0.0.0/8
                          rule: isCIDR(self)
                      name:
                        description: The default is the control plane's name.
                        maxLength: 90
                        pattern: ^[-\p{L}\p{N}_.()]*[-\p{L}\p{N}_()]$
                        type: string
                      privateEndpoints:
                        items:
                          description: |-
                            Unsupported stands for an object of CAPZ's API that this provider refuses. Left out of the schema, it would be
                            dropped silently.
                          type: object
                          x-kubernetes-preserve-unknown-fields: true
                          x-kubernetes-validations:
                          - message: 'capz-machinepool does not support this field
                              of CAPZ''s: remove it'
                            rule: "false"
                        maxItems: 32
                        type: array
                      serviceEndpoints:
                        items:
                          description: |-
                            Unsupported stands for an object of CAPZ's API that this provider refuses. Left out of the schema, it would be
                            dropped silently.
                          type: object
                          x-kubernetes-preserve-unknown-fields: true
                          x-kubernetes-validations:
                          - message: 'capz-machinepool does not support this field
                              of CAPZ''s: remove it'
                            rule: "false"
                        maxItems: 32
                        type: array
                    type: object
                type: object
            required:
            - identityRef
            - location
            - subscriptionID
            - version
            type: object
            x-kubernetes-validations:
            - fieldPath: .location
              message: 'location cannot change in place: create another cluster'
              rule: self.location == oldSelf.location
            - fieldPath: .subscriptionID
              message: 'subscriptionID cannot change in place: create another cluster'
              rule: self.subscriptionID == oldSelf.subscriptionID
            - fieldPath: .resourceGroupName
              message: 'resourceGroupName cannot change in place: create another cluster'
              rule: 'has(self.resourceGroupName) ? has(oldSelf.resourceGroupName)
                && self.resourceGroupName == oldSelf.resourceGroupName : !has(oldSelf.resourceGroupName)'
            - fieldPath: .nodeResourceGroupName
              message: 'nodeResourceGroupName cannot change in place: create another
                cluster'
              rule: 'has(self.nodeResourceGroupName) ? has(oldSelf.nodeResourceGroupName)
                && self.nodeResourceGroupName == oldSelf.nodeResourceGroupName : !has(oldSelf.nodeResourceGroupName)'
            - fieldPath: .azureEnvironment
              message: 'azureEnvironment cannot change in place: create another cluster'
              rule: 'has(self.azureEnvironment) ? has(oldSelf.azureEnvironment) &&
                self.azureEnvironment == oldSelf.azureEnvironment : !has(oldSelf.azureEnvironment)'
            - fieldPath: .sshPublicKey
              message: 'sshPublicKey cannot change in place: create another cluster'
              rule: 'has(self.sshPublicKey) ? has(oldSelf.sshPublicKey) && self.sshPublicKey
                == oldSelf.sshPublicKey : !has(oldSelf.sshPublicKey)'
            - fieldPath: .dnsPrefix
              message: 'dnsPrefix cannot change in place: create another cluster'
              rule: 'has(self.dnsPrefix) ? has(oldSelf.dnsPrefix) && self.dnsPrefix
                == oldSelf.dnsPrefix : !has(oldSelf.dnsPrefix)'
            - fieldPath: .networkPlugin
              message: 'networkPlugin cannot change in place: create another cluster'
              rule: 'has(self.networkPlugin) ? has(oldSelf.networkPlugin) && self.networkPlugin
                == oldSelf.networkPlugin : !has(oldSelf.networkPlugin)'
            - fieldPath: .networkPolicy
              message: 'networkPolicy cannot change in place: create another cluster'
              rule: 'has(self.networkPolicy) ? has(oldSelf.networkPolicy) && self.networkPolicy
                == oldSelf.networkPolicy : !has(oldSelf.networkPolicy)'
            - fieldPath: .networkDataplane
              message: 'networkDataplane cannot change in place: create another cluster'
              rule: 'has(self.networkDataplane) ? has(oldSelf.networkDataplane) &&
                self.networkDataplane == oldSelf.networkDataplane : !has(oldSelf.networkDataplane)'
            - fieldPath: .dnsServiceIP
              message: 'dnsServiceIP cannot change in place: create another cluster'
              rule: 'has(self.dnsServiceIP) ? has(oldSelf.dnsServiceIP) && self.dnsServiceIP
                == oldSelf.dnsServiceIP : !has(oldSelf.dnsServiceIP)'
            - fieldPath: .outboundType
              message: 'outboundType cannot change in place: create another cluster'
              rule: 'has(self.outboundType) ? has(oldSelf.outboundType) && self.outboundType
                == oldSelf.outboundType : !has(oldSelf.outboundType)'
            - message: apiServerAccessProfile.enablePrivateCluster cannot change
              rule: self.?apiServerAccessProfile.?enablePrivateCluster.orValue(false)
                == oldSelf.?apiServerAccessProfile.?enablePrivateCluster.orValue(false)
            - message: apiServerAccessProfile.privateDNSZone cannot change
              rule: 'has(self.?apiServerAccessProfile.privateDNSZone) ? has(oldSelf.?apiServerAccessProfile.privateDNSZone)
                && self.apiServerAccessProfile.privateDNSZone == oldSelf.apiServerAccessProfile.privateDNSZone
                : !has(oldSelf.?apiServerAccessProfile.privateDNSZone)'
            - message: aadProfile cannot be removed
              rule: has(self.aadProfile) || !has(oldSelf.aadProfile)
            - message: the OIDC issuer cannot be turned off
              rule: self.?oidcIssuerProfile.?enabled.orValue(false) || !oldSelf.?oidcIssuerProfile.?enabled.orValue(false)
            - message: networkPluginMode cannot be removed
              rule: has(self.networkPluginMode) || !has(oldSelf.networkPluginMode)
            - message: disableLocalAccounts needs aadProfile
              rule: has(self.aadProfile) || !self.?disableLocalAccounts.orValue(false)
            - message: networkPolicy cilium needs networkDataplane cilium
              rule: self.?networkPolicy.orValue('none') != 'cilium' || self.?networkDataplane.orValue('azure')
                == 'cilium'
            - message: networkPluginMode needs networkPlugin azure
              rule: '!has(self.networkPluginMode) || self.?networkPlugin.orValue(''azure'')
                == ''azure'''
            - message: securityProfile.workloadIdentity needs oidcIssuerProfile.enabled
              rule: '!self.?securityProfile.?workloadIdentity.?enabled.orValue(false)
                || self.?oidcIssuerProfile.?enabled.orValue(false)'
            - message: kubeletUserAssignedIdentity needs identity.type UserAssigned
              rule: '!has(self.kubeletUserAssignedIdentity) || self.?identity.?type.orValue(''SystemAssigned'')
                == ''UserAssigned'''
          status:
            default:
              observedGeneration: 0
            description: AzureManagedControlPlaneStatus is what was last read from
              Azure.
            properties:
              access:
                description: How the cluster was last reached, if that was with an
                  identity of CAPZ's.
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
              autoUpgradeVersion:
                description: The version that runs, if that is above spec.version.
                type: string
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
              externalManagedControlPlane:
                description: Always true. It makes Cluster API drain the Nodes of
                  scale-set pools.
                type: boolean
              initialization:
                description: ControlPlaneInitialization tells Cluster API that the
                  API server has been created.
                properties:
                  controlPlaneInitialized:
                    description: True once the API server can be used. It stays true.
                    type: boolean
                type: object
              initialized:
                description: The same as initialization.controlPlaneInitialized.
                type: boolean
              nodeResourceGroupName:
                description: The group that holds the cluster's VMs, as Azure gives
                  it.
                type: string
              observedGeneration:
                description: The generation that the status describes.
                format: int64
                type: integer
              oidcIssuerProfile:
                description: OIDCIssuerStatus says where a cluster's service-account
                  tokens can be verified.
                properties:
                  issuerURL:
                    description: What a federated credential names as its issuer.
                    type: string
                type: object
              ready:
                description: The same as the Available condition.
                type: boolean
              version:
                description: The version that runs. It changes when an upgrade has
                  ended.
                maxLength: 32
                type: string
              versions:
                description: The version that runs, in the form of Cluster API's contract.
                items:
                  description: StatusVersion groups version-related status information.
                  properties:
                    replicas:
                      description: replicas is the number of replicas at this version.
                      format: int32
                      minimum: 1
                      type: integer
                    version:
                      description: version is the Kubernetes version.
                      maxLength: 256
                      minLength: 1
                      type: string
                  required:
                  - version
                  type: object
                maxItems: 100
                type: array
            type: object
        required:
        - spec
        type: object
        x-kubernetes-validations:
        - message: the name of an AKS cluster has at most 63 characters, and no dot
          rule: self.metadata.name.size() <= 63 && !self.metadata.name.contains('.')
        - message: spec.version cannot go below the version that runs
          rule: '!has(oldSelf.status) || !has(oldSelf.status.version) || int(self.spec.version.split(''.'')[1])
            * 10000 + int((self.spec.version + ''.9999'').split(''.'')[2]) >= int(oldSelf.spec.version.split(''.'')[1])
            * 10000 + int((oldSelf.spec.version + ''.9999'').split(''.'')[2]) || int(self.spec.version.split(''.'')[1])
            * 10000 + int((self.spec.version + ''.9999'').split(''.'')[2]) >= int(oldSelf.status.version.split(''.'')[1])
            * 10000 + int((oldSelf.status.version + ''.9999'').split(''.'')[2])'
        - fieldPath: .spec.virtualNetwork
          message: virtualNetwork cannot change, except while the Ready condition
            has the reason NetworkNotFound
          rule: '(has(self.spec.virtualNetwork) ? has(oldSelf.spec.virtualNetwork)
            && self.spec.virtualNetwork == oldSelf.spec.virtualNetwork : !has(oldSelf.spec.virtualNetwork))
            || has(oldSelf.status) && has(oldSelf.status.conditions) && oldSelf.status.conditions.exists(c,
            c.type == ''Ready'' && c.reason == ''NetworkNotFound'')'
    served: true
    storage: true
    subresources:
      status: {}
