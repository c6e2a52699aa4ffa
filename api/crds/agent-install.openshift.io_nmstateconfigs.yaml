---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.23.0
  name: nmstateconfigs.agent-install.openshift.io
spec:
  group: agent-install.openshift.io
  names:
    kind: NMStateConfig
    listKind: NMStateConfigList
    plural: nmstateconfigs
    singular: nmstateconfig
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .spec.interfaces[0].macAddress
      name: MAC
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    name: v1beta1
    schema:
      openAPIV3Schema:
        description: NMStateConfig is one host's network. An InfraEnv selects it by
          label.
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
            description: NMStateConfigSpec says which host is meant, and what its
              network is.
            properties:
              config:
                description: Config is an nmstate document.
                type: object
                x-kubernetes-preserve-unknown-fields: true
              interfaces:
                description: Interfaces gives the names in Config to the host's NICs.
                items:
                  description: NamedInterface names the NIC that has a MAC address.
                  properties:
                    macAddress:
                      pattern: ^([0-9A-Fa-f]{2}[:]){5}([0-9A-Fa-f]{2})$
                      type: string
                    name:
                      type: string
                  required:
                  - macAddress
                  - name
                  type: object
                minItems: 1
                type: array
            type: object
        type: object
    served: true
    storage: true
    subresources: {}
