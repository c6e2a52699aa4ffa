---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.23.0
  name: openstackbackuprequests.osp-director.openstack.org
spec:
  group: osp-director.openstack.org
  names:
    kind: OpenStackBackupRequest
    listKind: OpenStackBackupRequestList
    plural: openstackbackuprequests
    shortNames:
    - osbackuprequest
    - osbackuprequests
    singular: openstackbackuprequest
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .spec.mode
      name: Operation
      type: string
    - jsonPath: .spec.restoreSource
      name: Source
      type: string
    - jsonPath: .status.currentState
      name: Status
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    name: v1beta1
    schema:
      openAPIV3Schema:
        description: |-
          OpenStackBackupRequest is accepted, but not carried out: use "rackwake backup".
          Generators pause while another program reports one as running.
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
            description: BackupRequestSpec asks for a backup or a restore.
            properties:
              additionalConfigMaps:
                items:
                  type: string
                type: array
              additionalSecrets:
                items:
                  type: string
                type: array
              mode:
                default: save
                enum:
                - save
                - restore
                - cleanRestore
                type: string
              restoreSource:
                type: string
            type: object
          status:
            description: BackupRequestStatus is written by the program that carries
              out the request.
            properties:
              completionTimestamp:
                format: date-time
                type: string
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
            type: object
        required:
        - spec
        type: object
    served: true
    storage: true
    subresources:
      status: {}
