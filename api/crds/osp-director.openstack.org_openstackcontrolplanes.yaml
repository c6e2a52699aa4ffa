---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.23.0
  name: openstackcontrolplanes.osp-director.openstack.org
spec:
  group: osp-director.openstack.org
  names:
    kind: OpenStackControlPlane
    listKind: OpenStackControlPlaneList
    plural: openstackcontrolplanes
    shortNames:
    - osctlplane
    - osctlplanes
    singular: openstackcontrolplane
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .status.ospVersion
      name: Release
      type: string
    - jsonPath: .status.provisioningStatus.desiredCount
      name: VMSets Desired
      type: integer
    - jsonPath: .status.provisioningStatus.readyCount
      name: VMSets Ready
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
        description: OpenStackControlPlane sets an overcloud's release, virtual addresses
          and virtual machine roles.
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
            description: ControlPlaneSpec is the same in every version.
            properties:
              additionalServiceVIPs:
                additionalProperties:
                  type: string
                description: |-
                  AdditionalServiceVIPs maps a service to the subnet of its virtual address, on 17.x.
                  The default is Redis and OVNDBs, on internal_api.
                type: object
              caConfigMap:
                description: CAConfigMap names a ConfigMap of certificates that the
                  generator trusts.
                type: string
              domainName:
                description: DomainName is ignored; set it in the OpenStackNetConfig.
                type: string
              enableFencing:
                description: EnableFencing is ignored; set it in the OpenStackConfigGenerator.
                type: boolean
              idmSecret:
                description: IdmSecret is ignored, like the other settings of the
                  client pod.
                type: string
              openStackClientImageURL:
                type: string
              openStackClientNetworks:
                items:
                  type: string
                type: array
              openStackClientStorageClass:
                type: string
              openStackRelease:
                description: OpenStackRelease is 16.2 if unset.
                enum:
                - train
                - wallaby
                - "16.2"
                - "17.0"
                - "17.1"
                type: string
              passwordSecret:
                description: PasswordSecret is copied to the OpenStackVMSets.
                type: string
              virtualMachineRoles:
                additionalProperties:
                  description: VMRole is a role of virtual machines.
                  properties:
                    additionalDisks:
                      items:
                        description: Disk is a disk of a virtual machine.
                        properties:
                          baseImageVolumeName:
                            type: string
                          dedicatedIOThread:
                            type: boolean
                          diskSize:
                            format: int32
                            type: integer
                          name:
                            type: string
                          storageAccessMode:
                            enum:
                            - ReadWriteOnce
                            - ReadWriteMany
                            type: string
                          storageClass:
                            type: string
                          storageVolumeMode:
                            enum:
                            - Block
                            - Filesystem
                            type: string
                        type: object
                      type: array
                    baseImageVolumeName:
                      type: string
                    blockMultiQueue:
                      type: boolean
                    cores:
                      format: int32
                      type: integer
                    ctlplaneInterface:
                      default: enp2s0
                      type: string
                    diskSize:
                      format: int32
                      type: integer
                    evictionStrategy:
                      enum:
                      - None
                      - LiveMigrate
                      type: string
                    ioThreadsPolicy:
                      enum:
                      - auto
                      - shared
                      type: string
                    isTripleoRole:
                      default: true
                      description: IsTripleoRole puts the role in the rendered files.
                      type: boolean
                    memory:
                      format: int32
                      type: integer
                    networks:
                      description: Networks lists subnets by name. The default is
                        each of the six stock networks that exists.
                      items:
                        type: string
                      type: array
                    nodeSelector:
                      additionalProperties:
                        type: string
                      type: object
                    roleCount:
                      maximum: 2000
                      minimum: 0
                      type: integer
                    roleName:
                      maxLength: 50
                      pattern: ^[A-Za-z]([A-Za-z0-9-]*[A-Za-z0-9])?$
                      type: string
                    rootDisk:
                      description: Disk is a disk of a virtual machine.
                      properties:
                        baseImageVolumeName:
                          type: string
                        dedicatedIOThread:
                          type: boolean
                        diskSize:
                          format: int32
                          type: integer
                        name:
                          type: string
                        storageAccessMode:
                          enum:
                          - ReadWriteOnce
                          - ReadWriteMany
                          type: string
                        storageClass:
                          type: string
                        storageVolumeMode:
                          enum:
                          - Block
                          - Filesystem
                          type: string
                      type: object
                    runStrategy:
                      enum:
                      - Always
                      - Halted
                      - Manual
                      - RerunOnFailure
                      type: string
                    storageAccessMode:
                      enum:
                      - ReadWriteOnce
                      - ReadWriteMany
                      type: string
                    storageClass:
                      type: string
                    storageVolumeMode:
                      enum:
                      - Block
                      - Filesystem
                      type: string
                  required:
                  - roleCount
                  - roleName
                  type: object
                description: VirtualMachineRoles gives one OpenStackVMSet for each
                  entry.
                type: object
            type: object
          status:
            description: ControlPlaneStatus shows the release and the virtual addresses.
            properties:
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
              ospVersion:
                type: string
              provisioningStatus:
                description: ControlPlaneProgress counts OpenStackVMSets.
                properties:
                  clientReady:
                    type: boolean
                  desiredCount:
                    type: integer
                  readyCount:
                    type: integer
                  reason:
                    description: Reason is the current condition's message.
                    type: string
                  state:
                    type: string
                type: object
              vipStatus:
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
            type: object
        required:
        - spec
        type: object
    served: true
    storage: false
    subresources:
      status: {}
  - additionalPrinterColumns:
    - jsonPath: .status.ospVersion
      name: Release
      type: string
    - jsonPath: .status.provisioningStatus.desiredCount
      name: VMSets Desired
      type: integer
    - jsonPath: .status.provisioningStatus.readyCount
      name: VMSets Ready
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
    name: v1beta2
    schema:
      openAPIV3Schema:
        description: OpenStackControlPlane sets an overcloud's release, virtual addresses
          and virtual machine roles.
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
            description: ControlPlaneSpec is the same in every version.
            properties:
              additionalServiceVIPs:
                additionalProperties:
                  type: string
                description: |-
                  AdditionalServiceVIPs maps a service to the subnet of its virtual address, on 17.x.
                  The default is Redis and OVNDBs, on internal_api.
                type: object
              caConfigMap:
                description: CAConfigMap names a ConfigMap of certificates that the
                  generator trusts.
                type: string
              domainName:
                description: DomainName is ignored; set it in the OpenStackNetConfig.
                type: string
              enableFencing:
                description: EnableFencing is ignored; set it in the OpenStackConfigGenerator.
                type: boolean
              idmSecret:
                description: IdmSecret is ignored, like the other settings of the
                  client pod.
                type: string
              openStackClientImageURL:
                type: string
              openStackClientNetworks:
                items:
                  type: string
                type: array
              openStackClientStorageClass:
                type: string
              openStackRelease:
                description: OpenStackRelease is 16.2 if unset.
                enum:
                - train
                - wallaby
                - "16.2"
                - "17.0"
                - "17.1"
                type: string
              passwordSecret:
                description: PasswordSecret is copied to the OpenStackVMSets.
                type: string
              virtualMachineRoles:
                additionalProperties:
                  description: VMRole is a role of virtual machines.
                  properties:
                    additionalDisks:
                      items:
                        description: Disk is a disk of a virtual machine.
                        properties:
                          baseImageVolumeName:
                            type: string
                          dedicatedIOThread:
                            type: boolean
                          diskSize:
                            format: int32
                            type: integer
                          name:
                            type: string
                          storageAccessMode:
                            enum:
                            - ReadWriteOnce
                            - ReadWriteMany
                            type: string
                          storageClass:
                            type: string
                          storageVolumeMode:
                            enum:
                            - Block
                            - Filesystem
                            type: string
                        type: object
                      type: array
                    baseImageVolumeName:
                      type: string
                    blockMultiQueue:
                      type: boolean
                    cores:
                      format: int32
                      type: integer
                    ctlplaneInterface:
                      default: enp2s0
                      type: string
                    diskSize:
                      format: int32
                      type: integer
                    evictionStrategy:
                      enum:
                      - None
                      - LiveMigrate
                      type: string
                    ioThreadsPolicy:
                      enum:
                      - auto
                      - shared
                      type: string
                    isTripleoRole:
                      default: true
                      description: IsTripleoRole puts the role in the rendered files.
                      type: boolean
                    memory:
                      format: int32
                      type: integer
                    networks:
                      description: Networks lists subnets by name. The default is
                        each of the six stock networks that exists.
                      items:
                        type: string
                      type: array
                    nodeSelector:
                      additionalProperties:
                        type: string
                      type: object
                    roleCount:
                      maximum: 2000
                      minimum: 0
                      type: integer
                    roleName:
                      maxLength: 50
                      pattern: ^[A-Za-z]([A-Za-z0-9-]*[A-Za-z0-9])?$
                      type: string
                    rootDisk:
                      description: Disk is a disk of a virtual machine.
                      properties:
                        baseImageVolumeName:
                          type: string
                        dedicatedIOThread:
                          type: boolean
                        diskSize:
                          format: int32
                          type: integer
                        name:
                          type: string
                        storageAccessMode:
                          enum:
                          - ReadWriteOnce
                          - ReadWriteMany
                          type: string
                        storageClass:
                          type: string
                        storageVolumeMode:
                          enum:
                          - Block
                          - Filesystem
                          type: string
                      type: object
                    runStrategy:
                      enum:
                      - Always
                      - Halted
                      - Manual
                      - RerunOnFailure
                      type: string
                    storageAccessMode:
                      enum:
                      - ReadWriteOnce
                      - ReadWriteMany
                      type: string
                    storageClass:
                      type: string
                    storageVolumeMode:
                      enum:
                      - Block
                      - Filesystem
                      type: string
                  required:
                  - roleCount
                  - roleName
                  type: object
                description: VirtualMachineRoles gives one OpenStackVMSet for each
                  entry.
                type: object
            type: object
          status:
            description: ControlPlaneStatus shows the release and the virtual addresses.
            properties:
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
              ospVersion:
                type: string
              provisioningStatus:
                description: ControlPlaneProgress counts OpenStackVMSets.
                properties:
                  clientReady:
                    type: boolean
                  desiredCount:
                    type: integer
                  readyCount:
                    type: integer
                  reason:
                    description: Reason is the current condition's message.
                    type: string
                  state:
                    type: string
                type: object
              vipStatus:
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
            type: object
        required:
        - spec
        type: object
    served: true
    storage: true
    subresources:
      status: {}
