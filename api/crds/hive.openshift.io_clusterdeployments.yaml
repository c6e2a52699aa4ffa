---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.23.0
  name: clusterdeployments.hive.openshift.io
spec:
  group: hive.openshift.io
  names:
    kind: ClusterDeployment
    listKind: ClusterDeploymentList
    plural: clusterdeployments
    shortNames:
    - cd
    singular: clusterdeployment
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .spec.clusterName
      name: Cluster Name
      type: string
    - jsonPath: .spec.installed
      name: Installed
      type: boolean
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    name: v1
    schema:
      openAPIV3Schema:
        description: |-
          ClusterDeployment names a cluster that hosts can join. Fields that are not
          listed are stored and not read, so change these objects by patch only.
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
            description: ClusterDeploymentSpec describes the cluster.
            properties:
              baseDomain:
                type: string
              clusterInstallRef:
                description: ClusterInstallRef names the AgentClusterInstall in the
                  same namespace.
                properties:
                  group:
                    type: string
                  kind:
                    type: string
                  name:
                    type: string
                  version:
                    type: string
                required:
                - group
                - kind
                - name
                - version
                type: object
              clusterMetadata:
                description: ClusterMetadata says how to reach a running cluster.
                properties:
                  adminKubeconfigSecretRef:
                    description: AdminKubeconfigSecretRef names a Secret with the
                      key kubeconfig.
                    properties:
                      name:
                        type: string
                    type: object
                  clusterID:
                    type: string
                  infraID:
                    type: string
                required:
                - adminKubeconfigSecretRef
                - clusterID
                - infraID
                type: object
                x-kubernetes-preserve-unknown-fields: true
              clusterName:
                type: string
              installed:
                description: Installed is true for a cluster that already runs. Hosts
                  join only those.
                type: boolean
              platform:
                description: Platform says what the cluster runs on.
                properties:
                  agentBareMetal:
                    description: AgentBareMetal marks a cluster whose hosts are Agents.
                    nullable: true
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                type: object
                x-kubernetes-preserve-unknown-fields: true
              preserveOnDelete:
                type: boolean
              pullSecretRef:
                description: LocalReference names an object in the same namespace.
                properties:
                  name:
                    type: string
                type: object
            required:
            - baseDomain
            - clusterName
            - platform
            type: object
            x-kubernetes-preserve-unknown-fields: true
          status:
            description: ClusterDeploymentStatus is the cluster's state.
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
            type: object
            x-kubernetes-preserve-unknown-fields: true
        type: object
    served: true
    storage: true
    subresources:
      status: {}
