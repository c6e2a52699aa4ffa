---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.23.0
  name: openstackconfiggenerators.osp-director.openstack.org
spec:
  group: osp-director.openstack.org
  names:
    kind: OpenStackConfigGenerator
    listKind: OpenStackConfigGeneratorList
    plural: openstackconfiggenerators
    shortNames:
    - osconfiggenerator
    - osconfiggenerators
    singular: openstackconfiggenerator
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .status.currentState
      name: Status
      type: string
    - jsonPath: .status.currentReason
      name: Reason
      priority: 1
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    name: v1beta1
    schema:
      openAPIV3Schema:
        description: OpenStackConfigGenerator turns networks, roles and Heat environment
          files into playbooks in git.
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
            description: ConfigGeneratorSpec names the inputs of a run.
            properties:
              debug:
                description: Debug holds settings for trying out templates.
                properties:
                  openStackRelease:
                    description: OpenStackRelease is used in place of the control
                      plane's.
                    type: string
                  skipWaiting:
                    description: SkipWaiting generates without waiting for any machine.
                    type: boolean
                  tripleoDeployConfigOverride:
                    description: TripleoDeployConfigOverride names a ConfigMap that
                      is used in place of the rendered files.
                    type: string
                type: object
              enableFencing:
                description: EnableFencing fences the virtual machines of Pacemaker
                  roles that have three or more.
                type: boolean
              ephemeralHeatSettings:
                description: EphemeralHeatSettings is copied to the OpenStackEphemeralHeat.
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
              gitSecret:
                description: GitSecret names a Secret with the repository's URL and
                  credentials.
                type: string
              heatEnvConfigMap:
                description: HeatEnvConfigMap names a ConfigMap in which each key
                  is a Heat environment file.
                type: string
              heatEnvs:
                description: HeatEnvs lists files under the tree's environments folder,
                  in order.
                items:
                  type: string
                type: array
              imageURL:
                description: ImageURL is the image of the Job.
                type: string
              interactive:
                description: Interactive makes the Job sleep, so that a person can
                  run its steps.
                type: boolean
              roles:
                description: Roles, if not empty, limits the roles that are rendered
                  and awaited.
                items:
                  type: string
                type: array
              tarballConfigMap:
                description: TarballConfigMap names a ConfigMap of tar archives to
                  lay over the template tree.
                type: string
              tripleoRoleOverride:
                additionalProperties:
                  description: RoleOverride moves hosts to another role.
                  properties:
                    hostIndexMap:
                      additionalProperties:
                        type: boolean
                      description: HostIndexMap is true for the index of each host
                        that moves.
                      type: object
                    roleName:
                      description: RoleName is the role that they move to.
                      type: string
                  required:
                  - hostIndexMap
                  - roleName
                  type: object
                description: TripleoRoleOverride moves hosts of a role to another
                  one, on release 17.1.
                type: object
            required:
            - enableFencing
            - gitSecret
            - heatEnvConfigMap
            type: object
          status:
            description: ConfigGeneratorStatus shows how the last run went.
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
              configHash:
                description: ConfigHash is the hash of the last finished run.
                type: string
              currentReason:
                description: CurrentReason is that condition's message.
                type: string
              currentState:
                description: CurrentState is the type of the condition that is True.
                type: string
            type: object
        required:
        - spec
        type: object
    served: true
    storage: true
    subresources:
      status: {}
