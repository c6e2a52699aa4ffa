---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.23.0
  name: openstackipsets.osp-director.openstack.org
spec:
  group: osp-director.openstack.org
  names:
    kind: OpenStackIPSet
    listKind: OpenStackIPSetList
    plural: openstackipsets
    shortNames:
    - osipset
    - osipsets
    - osips
    singular: openstackipset
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .spec.hostCount
      name: Desired
      type: integer
    - jsonPath: .status.reserved
      name: Reserved
      type: integer
    - jsonPath: .status.networks
      name: Networks
      type: integer
    - jsonPath: .status.conditions[?(@.status=="True")].type
      name: Status
      type: string
    - jsonPath: .status.conditions[?(@.status=="True")].message
      name: Reason
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    name: v1beta1
    schema:
      openAPIV3Schema:
        description: OpenStackIPSet asks for host names and addresses for one role.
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
            description: IPSetSpec says how many hosts a role has, and on which subnets.
            properties:
              addToPredictableIPs:
                default: true
                description: AddToPredictableIPs puts the role in the rendered files.
                type: boolean
              deletedHosts:
                description: DeletedHosts names the hosts that go when hostCount is
                  lowered.
                items:
                  type: string
                type: array
              hostCount:
                maximum: 2000
                minimum: 0
                type: integer
              networks:
                default:
                - ctlplane
                description: Networks lists subnets by name.
                items:
                  type: string
                type: array
              roleName:
                maxLength: 50
                pattern: ^[A-Za-z]([A-Za-z0-9-]*[A-Za-z0-9])?$
                type: string
              serviceVIP:
                description: ServiceVIP marks the virtual address of one service.
                type: boolean
              vip:
                description: VIP marks the control plane's virtual address.
                type: boolean
            required:
            - roleName
            type: object
          status:
            description: IPSetStatus lists the role's hosts.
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
                  description: ReservedHost is a host name with its addresses.
                  properties:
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
                  type: object
                type: object
              networks:
                type: integer
              reserved:
                type: integer
            type: object
        required:
        - spec
        type: object
    served: true
    storage: true
    subresources:
      status: {}
