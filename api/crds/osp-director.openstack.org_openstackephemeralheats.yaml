---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.23.0
  name: openstackephemeralheats.osp-director.openstack.org
spec:
  group: osp-director.openstack.org
  names:
    kind: OpenStackEphemeralHeat
    listKind: OpenStackEphemeralHeatList
    plural: openstackephemeralheats
    shortNames:
    - osephemeralheat
    - osephemeralheats
    singular: openstackephemeralheat
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .status.active
      name: Active
      type: boolean
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    name: v1beta1
    schema:
      openAPIV3Schema:
        description: OpenStackEphemeralHeat is the record of the Heat that serves
          one run.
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
            description: EphemeralHeatSpec sets up Heat. It runs as one process, so
              images and replicas are ignored.
            properties:
              configHash:
                description: ConfigHash is the hash of the run's inputs.
                type: string
              heatAPIImageURL:
                type: string
              heatEngineImageURL:
                type: string
              heatEngineReplicas:
                default: 3
                format: int32
                type: integer
              heatOverride:
                description: HeatOverride changes Heat's configuration.
                properties:
                  customServiceConfig:
                    description: CustomServiceConfig is more text for heat.conf.
                    type: string
                type: object
              mariadbImageURL:
                type: string
              rabbitImageURL:
                type: string
            type: object
          status:
            description: EphemeralHeatStatus says whether Heat is in use.
            properties:
              active:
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
            type: object
        required:
        - spec
        type: object
    served: true
    storage: true
    subresources:
      status: {}
