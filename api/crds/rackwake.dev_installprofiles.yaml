---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.23.0
  name: installprofiles.rackwake.dev
spec:
  group: rackwake.dev
  names:
    kind: InstallProfile
    listKind: InstallProfileList
    plural: installprofiles
    singular: installprofile
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .spec.firstBoot
      name: First Boot
      type: string
    - jsonPath: .spec.join
      name: Join
      type: string
    - jsonPath: .spec.image.url
      name: Image
      priority: 1
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: InstallProfile says what goes on a host's disk, and what the
          host joins.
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
            description: InstallProfileSpec describes an install.
            properties:
              firstBoot:
                description: FirstBoot is how the installed system gets its name,
                  keys and user data.
                enum:
                - CloudInit
                - Ignition
                type: string
              image:
                description: 'Image is a whole-disk image: raw (plain, gzip, xz or
                  zstd) or qcow2.'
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
              join:
                description: |-
                  Join is how the host enters its cluster. With None there is no cluster,
                  and naming this profile on an Agent binds it.
                enum:
                - Kubeadm
                - OpenShift
                - None
                type: string
              requirements:
                description: Requirements is the least hardware that a host must have.
                properties:
                  cpus:
                    description: CPUs is the number of logical CPUs. The default is
                      1.
                    format: int64
                    minimum: 1
                    type: integer
                  disk:
                    anyOf:
                    - type: integer
                    - type: string
                    description: Disk is the size of the install disk, such as 100G.
                      The default is 2G.
                    pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                    x-kubernetes-int-or-string: true
                  memory:
                    anyOf:
                    - type: integer
                    - type: string
                    description: Memory is a quantity such as 8Gi. The default is
                      512Mi.
                    pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                    x-kubernetes-int-or-string: true
                type: object
              userDataSecretRef:
                description: |-
                  UserDataSecretRef names a Secret in this namespace with the user's own
                  first-boot configuration, under the key userData, user-data or value.
                properties:
                  name:
                    minLength: 1
                    type: string
                required:
                - name
                type: object
            required:
            - firstBoot
            - image
            - join
            type: object
            x-kubernetes-validations:
            - message: 'join: OpenShift needs firstBoot: Ignition'
              rule: self.join != 'OpenShift' || self.firstBoot == 'Ignition'
        required:
        - spec
        type: object
    served: true
    storage: true
    subresources: {}
