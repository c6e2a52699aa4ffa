---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.23.0
  name: openstacknetconfigs.osp-director.openstack.org
spec:
  group: osp-director.openstack.org
  names:
    kind: OpenStackNetConfig
    listKind: OpenStackNetConfigList
    plural: openstacknetconfigs
    shortNames:
    - osnetconfig
    - osnetsconfig
    - osnetcfg
    - osnetscfg
    singular: openstacknetconfig
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .status.provisioningStatus.netDesiredCount
      name: Networks Desired
      type: integer
    - jsonPath: .status.provisioningStatus.netReadyCount
      name: Networks Ready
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
        description: OpenStackNetConfig describes an overcloud's networks. A namespace
          has one.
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
            description: NetConfigSpec lists networks and fixed addresses.
            properties:
              attachConfigurations:
                additionalProperties:
                  type: object
                  x-kubernetes-preserve-unknown-fields: true
                description: AttachConfigurations describes bridges on cluster nodes.
                  It is accepted and ignored.
                type: object
              dnsSearchDomains:
                items:
                  type: string
                type: array
              dnsServers:
                items:
                  type: string
                type: array
              domainName:
                default: localdomain
                type: string
              networks:
                items:
                  description: Network is one network of the overcloud.
                  properties:
                    isControlPlane:
                      description: IsControlPlane marks the provisioning network.
                        With none marked, it is the one named ctlplane.
                      type: boolean
                    mtu:
                      default: 1500
                      type: integer
                    name:
                      description: Name is the network's name in templates, such as
                        InternalApi.
                      type: string
                    nameLower:
                      description: NameLower is its name in variables, such as internal_api.
                      type: string
                    subnets:
                      items:
                        description: Subnet is one segment of a network. Hosts get
                          IPv4 addresses if it has them, else IPv6.
                        properties:
                          attachConfiguration:
                            description: AttachConfiguration is accepted and ignored.
                            type: string
                          ipv4:
                            description: AddressBlock is a prefix, and the range of
                              it from which hosts get addresses.
                            properties:
                              allocationEnd:
                                type: string
                              allocationStart:
                                type: string
                              cidr:
                                type: string
                              gateway:
                                type: string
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
                            required:
                            - allocationEnd
                            - allocationStart
                            - cidr
                            type: object
                          ipv6:
                            description: AddressBlock is a prefix, and the range of
                              it from which hosts get addresses.
                            properties:
                              allocationEnd:
                                type: string
                              allocationStart:
                                type: string
                              cidr:
                                type: string
                              gateway:
                                type: string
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
                            required:
                            - allocationEnd
                            - allocationStart
                            - cidr
                            type: object
                          name:
                            description: Name is what sets list under networks.
                            type: string
                          vlan:
                            maximum: 4094
                            minimum: 0
                            type: integer
                        required:
                        - name
                        type: object
                      maxItems: 128
                      type: array
                    vip:
                      default: true
                      description: VIP gives the control plane a virtual address on
                        this network.
                      type: boolean
                  required:
                  - name
                  - nameLower
                  - subnets
                  type: object
                maxItems: 64
                type: array
              ovnBridgeMacMappings:
                description: OVNBridgeMacMappings lists the physical networks on which
                  each node gets a MAC.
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
                    maxItems: 16
                    type: array
                  preserveReservations:
                    description: PreserveReservations is accepted and ignored here;
                      set it in the spec itself.
                    type: boolean
                type: object
              preserveReservations:
                default: true
                description: PreserveReservations keeps a removed host's addresses
                  for the next host of that name.
                type: boolean
              reservations:
                additionalProperties:
                  description: StaticReservation fixes one host's addresses.
                  properties:
                    ipReservations:
                      additionalProperties:
                        type: string
                      description: IPReservations is by subnet.
                      type: object
                    macReservations:
                      additionalProperties:
                        type: string
                      description: MACReservations is by physical network.
                      type: object
                  type: object
                description: Reservations fixes addresses, by host name.
                type: object
            required:
            - networks
            type: object
          status:
            description: NetConfigStatus lists every host's addresses.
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
              hosts:
                additionalProperties:
                  description: HostAddresses holds what one host was given.
                  properties:
                    ipaddresses:
                      additionalProperties:
                        type: string
                      description: IPAddresses is address/prefix by subnet.
                      type: object
                    ovnBridgeMacAdresses:
                      additionalProperties:
                        type: string
                      description: OVNBridgeMACAddresses is by physical network.
                      type: object
                  type: object
                type: object
              provisioningStatus:
                description: NetConfigProgress counts the objects that a NetConfig
                  makes.
                properties:
                  attachDesiredCount:
                    type: integer
                  attachReadyCount:
                    type: integer
                  netDesiredCount:
                    type: integer
                  netReadyCount:
                    type: integer
                  physNetDesiredCount:
                    type: integer
                  physNetReadyCount:
                    type: integer
                  reason:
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
