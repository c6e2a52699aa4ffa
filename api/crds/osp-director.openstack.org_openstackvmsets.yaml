---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.23.0
  name: openstackvmsets.osp-director.openstack.org
spec:
  group: osp-director.openstack.org
  names:
    kind: OpenStackVMSet
    listKind: OpenStackVMSetList
    plural: openstackvmsets
    shortNames:
    - osvmset
    - osvmsets
    - osvms
    singular: openstackvmset
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .spec.vmCount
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
        description: OpenStackVMSet reserves names and addresses for one role's virtual
          machines. It starts none.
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
            description: VMSetSpec is the same in every version.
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
              bootstrapDns:
                items:
                  type: string
                type: array
              cores:
                format: int32
                type: integer
              ctlplaneInterface:
                default: enp2s0
                type: string
              deploymentSSHSecret:
                type: string
              diskSize:
                format: int32
                type: integer
              dnsSearchDomains:
                items:
                  type: string
                type: array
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
                description: Networks lists subnets by name. The default is each of
                  the six stock networks that exists.
                items:
                  type: string
                type: array
              nodeSelector:
                additionalProperties:
                  type: string
                type: object
              passwordSecret:
                type: string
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
              vmCount:
                maximum: 2000
                minimum: 0
                type: integer
            required:
            - roleName
            - vmCount
            type: object
          status:
            description: VMSetStatus lists the reserved hosts.
            properties:
              baseImageDVReady:
                type: boolean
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
              vmHosts:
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
              vmpods:
                items:
                  type: string
                type: array
            type: object
        required:
        - spec
        type: object
    served: true
    storage: false
    subresources:
      status: {}
  - additionalPrinterColumns:
    - jsonPath: .spec.vmCount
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
    name: v1beta2
    schema:
      openAPIV3Schema:
        description: OpenStackVMSet reserves names and addresses for one role's virtual
          machines. It starts none.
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
            description: VMSetSpec is the same in every version.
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
              bootstrapDns:
                items:
                  type: string
                type: array
              cores:
                format: int32
                type: integer
              ctlplaneInterface:
                default: enp2s0
                type: string
              deploymentSSHSecret:
                type: string
              diskSize:
                format: int32
                type: integer
              dnsSearchDomains:
                items:
                  type: string
                type: array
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
                description: Networks lists subnets by name. The default is each of
                  the six stock networks that exists.
                items:
                  type: string
                type: array
              nodeSelector:
                additionalProperties:
                  type: string
                type: object
              passwordSecret:
                type: string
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
              vmCount:
                maximum: 2000
                minimum: 0
                type: integer
            required:
            - roleName
            - vmCount
            type: object
          status:
            description: VMSetStatus lists the reserved hosts.
            properties:
              baseImageDVReady:
                type: boolean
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
              vmHosts:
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
              vmpods:
                items:
                  type: string
                type: array
            type: object
        required:
        - spec
        type: object
    served: true
    storage: true
    subresources:
      status: {}
