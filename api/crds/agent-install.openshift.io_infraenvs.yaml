---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.23.0
  name: infraenvs.agent-install.openshift.io
spec:
  group: agent-install.openshift.io
  names:
    kind: InfraEnv
    listKind: InfraEnvList
    plural: infraenvs
    singular: infraenv
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .status.createdTime
      name: ISO Created At
      type: string
    - jsonPath: .status.conditions[?(@.type=="ImageCreated")].status
      name: Ready
      type: string
    - jsonPath: .status.isoDownloadURL
      name: ISO URL
      priority: 1
      type: string
    name: v1beta1
    schema:
      openAPIV3Schema:
        description: |-
          InfraEnv describes a discovery image. Hosts that boot it become Agents in
          the same namespace.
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
            default: {}
            description: InfraEnvSpec holds everything that goes into the image.
            properties:
              additionalNTPSources:
                description: AdditionalNTPSources are time servers beside the system's
                  own.
                items:
                  type: string
                type: array
              additionalTrustBundle:
                description: AdditionalTrustBundle holds PEM certificates that hosts
                  trust.
                type: string
              agentApproval:
                description: AgentApproval can approve hosts without a person.
                properties:
                  autoApprove:
                    default: false
                    description: |-
                      AutoApprove approves every Agent of this InfraEnv. Whoever can boot the
                      image can then have a host installed.
                    type: boolean
                type: object
              agentLabels:
                additionalProperties:
                  type: string
                description: AgentLabels are copied to each Agent when it is created.
                type: object
              clusterRef:
                description: ClusterRef binds every new Agent to this ClusterDeployment,
                  for good.
                properties:
                  name:
                    type: string
                  namespace:
                    description: Namespace defaults to that of the referring object.
                    type: string
                type: object
              cpuArchitecture:
                default: x86_64
                description: CPUArchitecture is x86_64, aarch64 (or arm64), ppc64le
                  or s390x.
                maxLength: 32
                type: string
                x-kubernetes-validations:
                - message: cpuArchitecture cannot change; create another InfraEnv
                  rule: self == oldSelf
              ignitionConfigOverride:
                description: IgnitionConfigOverride is Ignition JSON, merged over
                  ours.
                type: string
              imageType:
                description: ImageType is full-iso or minimal-iso. The built-in image
                  has one form.
                type: string
              ipxeScriptType:
                default: DiscoveryImageAlways
                description: IPXEScriptType chooses whether installed hosts are sent
                  to their disk.
                enum:
                - ""
                - DiscoveryImageAlways
                - BootOrderControl
                type: string
              kernelArguments:
                description: KernelArguments are added to the discovery kernel's command
                  line.
                items:
                  description: KernelArgument is one change to the kernel's command
                    line.
                  properties:
                    operation:
                      description: Operation must be append; the others are reported
                        as errors.
                      enum:
                      - append
                      - replace
                      - delete
                      type: string
                    value:
                      pattern: ^(?:(?:[^ \t\n\r"]+)|(?:"[^"]*"))+$
                      type: string
                  type: object
                type: array
              mirrorRegistryRef:
                description: MirrorRegistryRef names a ConfigMap with registries.conf.
                properties:
                  name:
                    type: string
                  namespace:
                    type: string
                required:
                - name
                - namespace
                type: object
              networkDiscoveryDelaySeconds:
                description: NetworkDiscoveryDelaySeconds is a pause before MACs are
                  matched to NICs.
                format: int64
                minimum: 0
                type: integer
              nmStateConfigLabelSelector:
                description: NMStateConfigLabelSelector picks static network settings.
                  An empty one picks none.
                properties:
                  matchExpressions:
                    description: matchExpressions is a list of label selector requirements.
                      The requirements are ANDed.
                    items:
                      description: |-
                        A label selector requirement is a selector that contains values, a key, and an operator that
                        relates the key and values.
                      properties:
                        key:
                          description: key is the label key that the selector applies
                            to.
                          type: string
                        operator:
                          description: |-
                            operator represents a key's relationship to a set of values.
                            Valid operators are In, NotIn, Exists and DoesNotExist.
                          type: string
                        values:
                          description: |-
                            values is an array of string values. If the operator is In or NotIn,
                            the values array must be non-empty. If the operator is Exists or DoesNotExist,
                            the values array must be empty. This array is replaced during a strategic
                            merge patch.
                          items:
                            type: string
                          type: array
                          x-kubernetes-list-type: atomic
                      required:
                      - key
                      - operator
                      type: object
                    type: array
                    x-kubernetes-list-type: atomic
                  matchLabels:
                    additionalProperties:
                      type: string
                    description: |-
                      matchLabels is a map of {key,value} pairs. A single {key,value} in the matchLabels
                      map is equivalent to an element of matchExpressions, whose key field is "key", the
                      operator is "In", and the values array contains only "value". The requirements are ANDed.
                    type: object
                type: object
                x-kubernetes-map-type: atomic
              ntpSources:
                description: NTPSources are the only time servers.
                items:
                  type: string
                type: array
              osImageVersion:
                description: OSImageVersion picks a BaseImage by version.
                type: string
              proxy:
                description: Proxy is used by hosts for the hub and for OS images.
                properties:
                  httpProxy:
                    type: string
                  httpsProxy:
                    type: string
                  noProxy:
                    description: NoProxy is "*", or a comma-separated list of domains,
                      addresses and CIDRs.
                    type: string
                type: object
              pullSecretRef:
                description: |-
                  PullSecretRef names a Secret with the key .dockerconfigjson.
                  The built-in image needs none and carries none.
                properties:
                  name:
                    type: string
                type: object
              sshAuthorizedKey:
                description: SSHAuthorizedKey holds public keys, one a line.
                type: string
            type: object
            x-kubernetes-validations:
            - message: clusterRef cannot change; create another InfraEnv
              rule: has(self.clusterRef) == has(oldSelf.clusterRef) && (!has(self.clusterRef)
                || self.clusterRef == oldSelf.clusterRef)
            - message: set ntpSources or additionalNTPSources, not both
              rule: '!has(self.ntpSources) || size(self.ntpSources) == 0 || !has(self.additionalNTPSources)
                || size(self.additionalNTPSources) == 0'
          status:
            description: InfraEnvStatus says where the image is.
            properties:
              agentLabelSelector:
                description: AgentLabelSelector selects this InfraEnv's Agents.
                properties:
                  matchExpressions:
                    description: matchExpressions is a list of label selector requirements.
                      The requirements are ANDed.
                    items:
                      description: |-
                        A label selector requirement is a selector that contains values, a key, and an operator that
                        relates the key and values.
                      properties:
                        key:
                          description: key is the label key that the selector applies
                            to.
                          type: string
                        operator:
                          description: |-
                            operator represents a key's relationship to a set of values.
                            Valid operators are In, NotIn, Exists and DoesNotExist.
                          type: string
                        values:
                          description: |-
                            values is an array of string values. If the operator is In or NotIn,
                            the values array must be non-empty. If the operator is Exists or DoesNotExist,
                            the values array must be empty. This array is replaced during a strategic
                            merge patch.
                          items:
                            type: string
                          type: array
                          x-kubernetes-list-type: atomic
                      required:
                      - key
                      - operator
                      type: object
                    type: array
                    x-kubernetes-list-type: atomic
                  matchLabels:
                    additionalProperties:
                      type: string
                    description: |-
                      matchLabels is a map of {key,value} pairs. A single {key,value} in the matchLabels
                      map is equivalent to an element of matchExpressions, whose key field is "key", the
                      operator is "In", and the values array contains only "value". The requirements are ANDed.
                    type: object
                type: object
                x-kubernetes-map-type: atomic
              bootArtifacts:
                description: BootArtifacts are the URLs for booting over the network.
                properties:
                  discoveryIgnitionURL:
                    type: string
                  initrd:
                    type: string
                  ipxeScript:
                    type: string
                  kernel:
                    type: string
                  rootfs:
                    type: string
                type: object
              conditions:
                items:
                  description: Condition is one aspect of an object's state.
                  properties:
                    lastHeartbeatTime:
                      description: LastHeartbeatTime is accepted and never written.
                      format: date-time
                      type: string
                    lastTransitionTime:
                      description: LastTransitionTime moves only when Status flips.
                      format: date-time
                      type: string
                    message:
                      description: Message is for people.
                      type: string
                    reason:
                      description: Reason is a stable word for programs.
                      type: string
                    status:
                      description: Status is True, False or Unknown.
                      type: string
                    type:
                      type: string
                  required:
                  - status
                  - type
                  type: object
                type: array
              createdTime:
                description: CreatedTime is when ISODownloadURL last changed.
                format: date-time
                type: string
              debugInfo:
                description: InfraEnvDebugInfo holds URLs that help to find faults.
                properties:
                  eventsURL:
                    type: string
                  staticNetworkDownloadURL:
                    type: string
                type: object
              isoDownloadURL:
                description: ISODownloadURL changes exactly when the image's bytes
                  do. It is a secret.
                type: string
            type: object
        type: object
        x-kubernetes-validations:
        - message: the name may have at most 63 characters, because it becomes a label
            on Agents
          rule: size(self.metadata.name) <= 63
    served: true
    storage: true
    subresources:
      status: {}
