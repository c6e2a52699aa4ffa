---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.23.0
  name: openstackmacaddresses.osp-director.openstack.org
spec:
  group: osp-director.openstack.org
  names:
    kind: OpenStackMACAddress
    listKind: OpenStackMACAddressList
    plural: openstackmacaddresses
    shortNames:
    - osmacaddress
    - osmacaddresses
    - osmacaddr
    - osmacaddrs
    singular: openstackmacaddress
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .status.reservedMACCount
      name: Reserved MACs
      type: integer
    - jsonPath: .status.currentState
      name: Status
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    name: v1beta1
    schema:
      openAPIV3Schema:
        description: OpenStackMACAddress is the record of the MACs that were given
          to nodes' OVN bridges.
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
            description: MACAddressSpec is written by the hub, from the OpenStackNetConfig.
            properties:
              physNetworks:
                items:
                  description: PhysNetwork is a physical network of OVN.
                  properties:
                    macPrefix:
                      default: fa:16:3a
                      description: MACPrefix is the first three bytes of its MACs.
                      type: string
                    name:
                      default: datacentre
                      type: string
                  type: object
                type: array
              roleReservations:
                additionalProperties:
                  description: RoleMACs holds one role's MACs.
                  properties:
                    reservations:
                      additionalProperties:
                        description: HostMACs holds one host's MACs.
                        properties:
                          deleted:
                            description: Deleted marks MACs that are kept for a host
                              that was removed.
                            type: boolean
                          reservations:
                            additionalProperties:
                              type: string
                            description: Reservations is by physical network.
                            type: object
                        type: object
                      description: Reservations is by host name.
                      type: object
                  type: object
                description: RoleReservations is by role.
                type: object
            required:
            - physNetworks
            type: object
          status:
            description: MACAddressStatus mirrors the reservations.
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
              currentState:
                type: string
              macReservations:
                additionalProperties:
                  description: HostMACs holds one host's MACs.
                  properties:
                    deleted:
                      description: Deleted marks MACs that are kept for a host that
                        was removed.
                      type: boolean
                    reservations:
                      additionalProperties:
                        type: string
                      description: Reservations is by physical network.
                      type: object
                  type: object
                description: MACReservations is by host name.
                type: object
              reservedMACCount:
                type: integer
            type: object
        required:
        - spec
        type: object
    served: true
    storage: true
    subresources:
      status: {}
