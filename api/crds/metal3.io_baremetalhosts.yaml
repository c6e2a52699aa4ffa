---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.23.0
  name: baremetalhosts.metal3.io
spec:
  group: metal3.io
  names:
    kind: BareMetalHost
    listKind: BareMetalHostList
    plural: baremetalhosts
    shortNames:
    - bmh
    - bmhost
    singular: baremetalhost
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .status.provisioning.state
      name: State
      type: string
    - jsonPath: .status.conditions[?(@.type=='Discovered')].reason
      name: Step
      type: string
    - jsonPath: .spec.bmc.address
      name: BMC
      priority: 1
      type: string
    - jsonPath: .spec.online
      name: Online
      type: boolean
    - jsonPath: .status.errorType
      name: Error
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: BareMetalHost is a machine with a BMC. Fields that Rackwake does
          not read are kept.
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
            description: BareMetalHostSpec says how to reach a machine, and whether
              it is to run.
            properties:
              architecture:
                type: string
              automatedCleaningMode:
                description: AutomatedCleaningMode and Image are for Metal3's operator.
                enum:
                - metadata
                - disabled
                type: string
              bmc:
                description: BMC is a machine's management controller.
                properties:
                  address:
                    description: Address is like redfish-virtualmedia://192.0.2.1/redfish/v1/Systems/1
                      or ipmi://192.0.2.1.
                    type: string
                  credentialsName:
                    description: CredentialsName is a Secret with the keys username
                      and password.
                    type: string
                  disableCertificateVerification:
                    type: boolean
                required:
                - address
                - credentialsName
                type: object
              bootMACAddress:
                description: BootMACAddress finds the host's Agent. Without it, the
                  identity that the BMC reports does.
                pattern: '[0-9a-fA-F]{2}(:[0-9a-fA-F]{2}){5}'
                type: string
              bootMode:
                enum:
                - UEFI
                - UEFISecureBoot
                - legacy
                type: string
              disablePowerOff:
                description: DisablePowerOff forbids turning the host off. It may
                  still be reset.
                type: boolean
              externallyProvisioned:
                description: ExternallyProvisioned limits Rackwake to the host's power.
                type: boolean
              image:
                description: Image is what Metal3's operator boots or writes.
                properties:
                  format:
                    type: string
                  url:
                    type: string
                required:
                - url
                type: object
                x-kubernetes-preserve-unknown-fields: true
              online:
                type: boolean
              preprovisioningNetworkDataName:
                description: PreprovisioningNetworkDataName is a Secret whose key
                  nmstate holds the host's network.
                type: string
              rootDeviceHints:
                description: RootDeviceHints choose the install disk. All that are
                  given must hold.
                properties:
                  deviceName:
                    type: string
                  hctl:
                    type: string
                  minSizeGigabytes:
                    format: int64
                    minimum: 0
                    type: integer
                  model:
                    description: Model and Vendor may be parts of the disk's.
                    type: string
                  rotational:
                    type: boolean
                  serialNumber:
                    type: string
                  vendor:
                    type: string
                  wwn:
                    type: string
                  wwnVendorExtension:
                    type: string
                  wwnWithExtension:
                    type: string
                type: object
            required:
            - online
            type: object
            x-kubernetes-preserve-unknown-fields: true
          status:
            description: BareMetalHostStatus is what the BMC and the Agent show.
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
              errorCount:
                type: integer
              errorMessage:
                type: string
              errorType:
                type: string
              operationalStatus:
                description: OperationalStatus is OK, error or detached.
                type: string
              poweredOn:
                type: boolean
              provisioning:
                description: Provisioning says how far the host is.
                properties:
                  ID:
                    description: ID is the name of the host's Agent.
                    type: string
                  state:
                    type: string
                type: object
                x-kubernetes-preserve-unknown-fields: true
              provisioningFailCount:
                description: ProvisioningFailCount is always 0.
                type: integer
            type: object
            x-kubernetes-preserve-unknown-fields: true
        type: object
    served: true
    storage: true
    subresources:
      status: {}
