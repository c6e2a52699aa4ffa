---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.23.0
  name: agentclusterinstalls.extensions.hive.openshift.io
spec:
  group: extensions.hive.openshift.io
  names:
    kind: AgentClusterInstall
    listKind: AgentClusterInstallList
    plural: agentclusterinstalls
    shortNames:
    - aci
    singular: agentclusterinstall
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .spec.clusterDeploymentRef.name
      name: Cluster
      type: string
    - jsonPath: .status.debugInfo.state
      name: State
      type: string
    name: v1beta1
    schema:
      openAPIV3Schema:
        description: |-
          AgentClusterInstall says how Agents join a ClusterDeployment. Fields that are
          not listed are stored and not read, so change these objects by patch only.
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
            description: AgentClusterInstallSpec describes the cluster's hosts and
              networks.
            properties:
              clusterDeploymentRef:
                description: LocalReference names an object in the same namespace.
                properties:
                  name:
                    type: string
                type: object
              holdInstallation:
                description: HoldInstallation does not apply to a running cluster.
                type: boolean
              ignitionEndpoint:
                description: IgnitionEndpoint is where an OpenShift node fetches its
                  configuration.
                properties:
                  caCertificateReference:
                    description: CACertificateReference names a Secret with the key
                      tls.crt.
                    properties:
                      name:
                        type: string
                      namespace:
                        type: string
                    required:
                    - name
                    - namespace
                    type: object
                  url:
                    type: string
                type: object
              imageSetRef:
                description: ImageSetRef names a ClusterImageSet. A running cluster
                  needs none.
                properties:
                  name:
                    type: string
                type: object
              networking:
                description: Networking describes the cluster's networks.
                properties:
                  machineNetwork:
                    items:
                      description: MachineNetwork is a network that the hosts are
                        on.
                      properties:
                        cidr:
                          type: string
                      required:
                      - cidr
                      type: object
                    type: array
                  userManagedNetworking:
                    type: boolean
                type: object
                x-kubernetes-preserve-unknown-fields: true
              platformType:
                type: string
              provisionRequirements:
                description: ProvisionRequirements is ignored for a running cluster.
                properties:
                  controlPlaneAgents:
                    type: integer
                  workerAgents:
                    minimum: 0
                    type: integer
                required:
                - controlPlaneAgents
                type: object
                x-kubernetes-preserve-unknown-fields: true
              sshPublicKey:
                description: SSHPublicKey holds keys for the installed hosts, one
                  a line.
                type: string
            required:
            - clusterDeploymentRef
            - networking
            - provisionRequirements
            type: object
            x-kubernetes-preserve-unknown-fields: true
          status:
            description: AgentClusterInstallStatus says whether hosts can join.
            properties:
              conditions:
                items:
                  description: Condition is one aspect of a cluster's state.
                  properties:
                    lastProbeTime:
                      description: LastProbeTime is when the condition last changed
                        in any way.
                      format: date-time
                      type: string
                    lastTransitionTime:
                      description: LastTransitionTime moves only when Status flips.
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
              debugInfo:
                description: DebugInfo gives the cluster's state in one word and one
                  sentence.
                properties:
                  eventsURL:
                    type: string
                  logsURL:
                    type: string
                  state:
                    description: State is adding-hosts for a cluster that hosts can
                      join.
                    type: string
                  stateInfo:
                    type: string
                type: object
            type: object
            x-kubernetes-preserve-unknown-fields: true
        required:
        - spec
        type: object
    served: true
    storage: true
    subresources:
      status: {}
