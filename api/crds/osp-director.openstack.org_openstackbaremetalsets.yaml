---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.23.0
  name: openstackbaremetalsets.osp-director.openstack.org
spec:
  group: osp-director.openstack.org
  names:
    kind: OpenStackBaremetalSet
    listKind: OpenStackBaremetalSetList
    plural: openstackbaremetalsets
    shortNames:
    - osbmset
    - osbmsets
    - osbms
    singular: openstackbaremetalset
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .spec.count
      name: Desired
      type: integer
    - jsonPath: .status.provisioningStatus.readyCount
      name: Ready
      type: integer
    - jsonPath: .status.provisioningStatus.state
      name: Status
      type: string
    - jsonPath: .status.provisioningStatus.reason
      name: Reason
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    name: v1beta1
    schema:
      openAPIV3Schema:
        description: OpenStackBaremetalSet claims hosts for one role, and installs
          an image on them.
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
            description: BaremetalSetSpec says which hosts to take, and what to put
              on them.
            properties:
              baseImageUrl:
                description: BaseImageURL is a whole-disk image with cloud-init. The
                  annotation rackwake.dev/image-sha256 gives its digest.
                type: string
              bmhLabelSelector:
                additionalProperties:
                  type: string
                description: BmhLabelSelector holds labels that an Agent must have.
                type: object
              bootstrapDns:
                description: BootstrapDNS is used in place of the OpenStackNetConfig's
                  dnsServers.
                items:
                  type: string
                type: array
              count:
                default: 0
                description: Count is the number of hosts. Lowering it releases only
                  hosts that are marked for deletion.
                maximum: 2000
                minimum: 0
                type: integer
              ctlplaneInterface:
                description: CtlplaneInterface is the interface that gets the control-plane
                  address.
                type: string
              deploymentSSHSecret:
                description: DeploymentSSHSecret names a Secret whose authorized_keys
                  may log in as cloud-admin.
                type: string
              dnsSearchDomains:
                description: DNSSearchDomains is used in place of the OpenStackNetConfig's.
                items:
                  type: string
                type: array
              hardwareReqs:
                description: HardwareReqs is the hardware that a host must have.
                properties:
                  cpuReqs:
                    description: CPUReqs describes processors.
                    properties:
                      arch:
                        enum:
                        - x86_64
                        - ppc64le
                        - aarch64
                        type: string
                      countReq:
                        description: CountReq is a number of logical CPUs.
                        properties:
                          count:
                            format: int64
                            minimum: 1
                            type: integer
                          exactMatch:
                            type: boolean
                        type: object
                      mhzReq:
                        description: MhzReq is a clock speed.
                        properties:
                          exactMatch:
                            type: boolean
                          mhz:
                            format: int64
                            minimum: 1
                            type: integer
                        type: object
                    type: object
                  diskReqs:
                    description: DiskReqs describes the disk to install on.
                    properties:
                      gbReq:
                        description: GbReq is a size in GiB.
                        properties:
                          exactMatch:
                            type: boolean
                          gb:
                            format: int64
                            minimum: 1
                            type: integer
                        type: object
                      ssdReq:
                        description: SSDReq asks for a solid-state disk; with exactMatch
                          and no ssd, for a spinning one.
                        properties:
                          exactMatch:
                            type: boolean
                          ssd:
                            type: boolean
                        type: object
                    type: object
                  memReqs:
                    description: MemReqs describes memory.
                    properties:
                      gbReq:
                        description: GbReq is a size in GiB.
                        properties:
                          exactMatch:
                            type: boolean
                          gb:
                            format: int64
                            minimum: 1
                            type: integer
                        type: object
                    type: object
                type: object
              networks:
                description: Networks lists subnets by name. One must belong to the
                  control-plane network.
                items:
                  type: string
                type: array
              passwordSecret:
                description: PasswordSecret names a Secret whose NodeRootPassword
                  becomes root's password.
                type: string
              provisionServerName:
                description: 'ProvisionServerName is ignored: hosts fetch the image
                  themselves.'
                type: string
              roleName:
                maxLength: 50
                pattern: ^[A-Za-z]([A-Za-z0-9-]*[A-Za-z0-9])?$
                type: string
                x-kubernetes-validations:
                - message: cannot be changed, since hosts are named after it; make
                    another set
                  rule: self == oldSelf
            required:
            - ctlplaneInterface
            - deploymentSSHSecret
            - networks
            - roleName
            type: object
          status:
            description: BaremetalSetStatus lists the set's hosts.
            properties:
              baremetalHosts:
                additionalProperties:
                  description: HostStatus describes one host of a set, or one virtual
                    address.
                  properties:
                    annotatedForDeletion:
                      type: boolean
                    hostRef:
                      description: HostRef names the machine, or is "unassigned".
                      type: string
                    hostname:
                      type: string
                    ipaddresses:
                      additionalProperties:
                        type: string
                      description: IPAddresses is address/prefix by subnet.
                      type: object
                    networkDataSecretName:
                      type: string
                    provisioningState:
                      type: string
                    userDataSecretName:
                      type: string
                  type: object
                type: object
              conditions:
                description: Conditions is a log of states. Exactly one is True, and
                  earlier ones keep their text.
                items:
                  description: Condition is one state that an object is or was in.
                  properties:
                    lastHearbeatTime:
                      format: date-time
                      type: string
                    lastTransitionTime:
                      format: date-time
                      type: string
                    message:
                      type: string
                    reason:
                      type: string
                    status:
                      type: string
                    type:
                      type: string
                  required:
                  - status
                  - type
                  type: object
                type: array
              provisioningStatus:
                description: Progress is the state of a set.
                properties:
                  readyCount:
                    type: integer
                  reason:
                    description: Reason is the current condition's message.
                    type: string
                  state:
                    type: string
                type: object
            type: object
        required:
        - spec
        type: object
    served: true
    storage: true
    subresources:
      status: {}
