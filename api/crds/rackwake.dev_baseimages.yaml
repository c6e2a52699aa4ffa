---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.23.0
  name: baseimages.rackwake.dev
spec:
  group: rackwake.dev
  names:
    kind: BaseImage
    listKind: BaseImageList
    plural: baseimages
    singular: baseimage
  scope: Cluster
  versions:
  - additionalPrinterColumns:
    - jsonPath: .spec.architecture
      name: Architecture
      type: string
    - jsonPath: .spec.version
      name: Version
      type: string
    - jsonPath: .status.conditions[?(@.type=="Ready")].status
      name: Ready
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: BaseImage is a discovery system other than the built-in one.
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
            description: BaseImageSpec says where the system comes from.
            properties:
              architecture:
                enum:
                - x86_64
                - amd64
                - aarch64
                - arm64
                - ppc64le
                - s390x
                type: string
              ignitionOverride:
                description: IgnitionOverride is Ignition JSON for every image made
                  from this base.
                type: string
              initrd:
                description: Download is a file on a web server.
                properties:
                  sha256:
                    description: SHA256 is the digest of the file as downloaded.
                    maxLength: 256
                    type: string
                    x-kubernetes-validations:
                    - message: must be 64 hex digits, as sha256sum prints them
                      rule: self.matches('^[0-9a-fA-F]{64}$')
                  url:
                    maxLength: 4096
                    type: string
                    x-kubernetes-validations:
                    - message: must be an http:// or https:// URL
                      rule: isURL(self) && url(self).getScheme() in ['http', 'https']
                        && size(url(self).getHostname()) > 0
                required:
                - sha256
                - url
                type: object
              iso:
                description: ISO is a CoreOS live ISO.
                properties:
                  sha256:
                    description: SHA256 is the digest of the file as downloaded.
                    maxLength: 256
                    type: string
                    x-kubernetes-validations:
                    - message: must be 64 hex digits, as sha256sum prints them
                      rule: self.matches('^[0-9a-fA-F]{64}$')
                  url:
                    maxLength: 4096
                    type: string
                    x-kubernetes-validations:
                    - message: must be an http:// or https:// URL
                      rule: isURL(self) && url(self).getScheme() in ['http', 'https']
                        && size(url(self).getHostname()) > 0
                required:
                - sha256
                - url
                type: object
              kernel:
                description: Download is a file on a web server.
                properties:
                  sha256:
                    description: SHA256 is the digest of the file as downloaded.
                    maxLength: 256
                    type: string
                    x-kubernetes-validations:
                    - message: must be 64 hex digits, as sha256sum prints them
                      rule: self.matches('^[0-9a-fA-F]{64}$')
                  url:
                    maxLength: 4096
                    type: string
                    x-kubernetes-validations:
                    - message: must be an http:// or https:// URL
                      rule: isURL(self) && url(self).getScheme() in ['http', 'https']
                        && size(url(self).getHostname()) > 0
                required:
                - sha256
                - url
                type: object
              version:
                description: Version is what an InfraEnv's osImageVersion is matched
                  against.
                type: string
            required:
            - architecture
            type: object
            x-kubernetes-validations:
            - message: set either iso, or both kernel and initrd
              rule: 'has(self.iso) ? !has(self.kernel) && !has(self.initrd) : has(self.kernel)
                && has(self.initrd)'
          status:
            description: BaseImageStatus says whether the files have arrived.
            properties:
              conditions:
                items:
                  description: Condition contains details for one aspect of the current
                    state of this API Resource.
                  properties:
                    lastTransitionTime:
                      description: |-
                        lastTransitionTime is the last time the condition transitioned from one status to another.
                        This should be when the underlying condition changed.  If that is not known, then using the time when the API field changed is acceptable.
                      format: date-time
                      type: string
                    message:
                      description: |-
                        message is a human readable message indicating details about the transition.
                        This may be an empty string.
                      maxLength: 32768
                      type: string
                    observedGeneration:
                      description: |-
                        observedGeneration represents the .metadata.generation that the condition was set based upon.
                        For instance, if .metadata.generation is currently 12, but the .status.conditions[x].observedGeneration is 9, the condition is out of date
                        with respect to the current state of the instance.
                      format: int64
                      minimum: 0
                      type: integer
                    reason:
                      description: |-
                        reason contains a programmatic identifier indicating the reason for the condition's last transition.
                        Producers of specific condition types may define expected values and meanings for this field,
                        and whether the values are considered a guaranteed API.
                        The value should be a CamelCase string.
                        This field may not be empty.
                      maxLength: 1024
                      minLength: 1
                      pattern: ^[A-Za-z]([A-Za-z0-9_,:]*[A-Za-z0-9_])?$
                      type: string
                    status:
                      description: status of the condition, one of True, False, Unknown.
                      enum:
                      - "True"
                      - "False"
                      - Unknown
                      type: string
                    type:
                      description: type of condition in CamelCase or in foo.example.com/CamelCase.
                      maxLength: 316
                      pattern: ^([a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?(([A-Za-z0-9][-A-Za-z0-9_.]*)?[A-Za-z0-9])$
                      type: string
                  required:
                  - lastTransitionTime
                  - message
                  - reason
                  - status
                  - type
                  type: object
                type: array
                x-kubernetes-list-map-keys:
                - type
                x-kubernetes-list-type: map
            type: object
        required:
        - spec
        type: object
    served: true
    storage: true
    subresources:
      status: {}
