---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.23.0
  name: openstackconfigversions.osp-director.openstack.org
spec:
  group: osp-director.openstack.org
  names:
    kind: OpenStackConfigVersion
    listKind: OpenStackConfigVersionList
    plural: openstackconfigversions
    shortNames:
    - osconfigversion
    - osconfigversions
    singular: openstackconfigversion
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .spec.configGeneratorName
      name: Generator
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    name: v1beta1
    schema:
      openAPIV3Schema:
        description: OpenStackConfigVersion mirrors one generated branch.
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
            description: ConfigVersionSpec describes a branch. Unknown fields are
              kept, as published samples have some.
            properties:
              configGeneratorName:
                description: ConfigGeneratorName is the generator that made the branch.
                type: string
              ctlplaneExports:
                description: CtlplaneExports is an environment file for stacks that
                  share this control plane.
                type: string
              diff:
                description: Diff leads from the tag "latest" to this branch.
                type: string
              hash:
                description: Hash is the branch's name.
                type: string
            type: object
            x-kubernetes-preserve-unknown-fields: true
          status:
            description: ConfigVersionStatus is empty.
            type: object
        required:
        - spec
        type: object
    served: true
    storage: true
    subresources:
      status: {}
