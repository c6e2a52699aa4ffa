---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.23.0
  name: openstacknets.osp-director.openstack.org
spec:
  group: osp-director.openstack.org
  names:
    kind: OpenStackNet
    listKind: OpenStackNetList
    plural: openstacknets
    shortNames:
    - osnet
    - osnets
    singular: openstacknet
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .spec.cidr
      name: CIDR
      type: string
    - jsonPath: .spec.vlan
      name: VLAN
      type: integer
    - jsonPath: .spec.mtu
      name: MTU
      type: integer
    - jsonPath: .spec.gateway
      name: Gateway
      type: string
    - jsonPath: .status.reservedIpCount
      name: Reserved IPs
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
        description: OpenStackNet is one subnet, and the record of the addresses that
          were given on it.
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
            description: NetSpec is written by the hub, from the OpenStackNetConfig.
            properties:
              allocationEnd:
                type: string
              allocationStart:
                type: string
              attachConfiguration:
                type: string
              cidr:
                type: string
              domainName:
                type: string
              gateway:
                type: string
              mtu:
                default: 1500
                type: integer
              name:
                description: Name is the network's name.
                type: string
              nameLower:
                description: NameLower is the subnet's name.
                type: string
              roleReservations:
                additionalProperties:
                  description: RoleReservation holds one role's addresses on a subnet.
                  properties:
                    addToPredictableIPs:
                      description: AddToPredictableIPs puts the role in the rendered
                        files.
                      type: boolean
                    reservations:
                      description: Reservations is sorted by host name.
                      items:
                        description: IPReservation is one address.
                        properties:
                          deleted:
                            description: Deleted marks an address that is kept for
                              a host that was removed.
                            type: boolean
                          hostname:
                            type: string
                          ip:
                            type: string
                          serviceVIP:
                            type: boolean
                          vip:
                            type: boolean
                        required:
                        - hostname
                        - ip
                        type: object
                      type: array
                  type: object
                description: RoleReservations is by role.
                type: object
              routes:
                items:
                  description: Route is a static route.
                  properties:
                    destination:
                      type: string
                    nexthop:
                      type: string
                  required:
                  - destination
                  - nexthop
                  type: object
                type: array
              vip:
                default: true
                type: boolean
              vlan:
                maximum: 4094
                minimum: 0
                type: integer
            required:
            - allocationEnd
            - allocationStart
            - cidr
            - name
            - nameLower
            type: object
          status:
            description: NetStatus mirrors the reservations.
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
              reservations:
                additionalProperties:
                  description: HostReservation is one host's address on a subnet.
                  properties:
                    deleted:
                      type: boolean
                    ip:
                      type: string
                  type: object
                description: Reservations is by host name.
                type: object
              reservedIpCount:
                type: integer
            type: object
        required:
        - spec
        type: object
    served: true
    storage: true
    subresources:
      status: {}
