---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.23.0
  name: clusterimagesets.hive.openshift.io
spec:
  group: hive.openshift.io
  names:
    kind: ClusterImageSet
    listKind: ClusterImageSetList
    plural: clusterimagesets
    shortNames:
    - imgset
    singular: clusterimageset
  scope: Cluster
  versions:
  - additionalPrinterColumns:
    - jsonPath: .spec.releaseImage
      name: Release
      type: string
    name: v1
    schema:
      openAPIV3Schema:
        description: ClusterImageSet names an OpenShift release.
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
            description: ClusterImageSetSpec holds the release's image.
            properties:
              releaseImage:
                type: string
            required:
            - releaseImage
            type: object
            x-kubernetes-preserve-unknown-fields: true
          status:
            description: ClusterImageSetStatus is kept for other writers.
            type: object
            x-kubernetes-preserve-unknown-fields: true
        type: object
    served: true
    storage: true
    subresources:
      status: {}
