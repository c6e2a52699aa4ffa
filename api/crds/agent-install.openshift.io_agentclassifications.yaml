---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.23.0
  name: agentclassifications.agent-install.openshift.io
spec:
  group: agent-install.openshift.io
  names:
    kind: AgentClassification
    listKind: AgentClassificationList
    plural: agentclassifications
    singular: agentclassification
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .spec.labelKey
      name: Key
      type: string
    - jsonPath: .spec.labelValue
      name: Value
      type: string
    - jsonPath: .status.matchedCount
      name: Matched
      type: integer
    - jsonPath: .status.errorCount
      name: Errors
      type: integer
    name: v1beta1
    schema:
      openAPIV3Schema:
        description: AgentClassification labels the Agents of its namespace whose
          inventory matches a query.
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
            description: AgentClassificationSpec is a label and the query that earns
              it.
            properties:
              labelKey:
                description: LabelKey follows agentclassification.agent-install.openshift.io/
                  in the label's name.
                maxLength: 63
                pattern: ^[A-Za-z0-9]([-A-Za-z0-9_.]*[A-Za-z0-9])?$
                type: string
                x-kubernetes-validations:
                - message: labelKey cannot be changed; make another AgentClassification
                  rule: self == oldSelf
              labelValue:
                maxLength: 63
                pattern: ^([A-Za-z0-9]([-A-Za-z0-9_.]*[A-Za-z0-9])?)?$
                type: string
                x-kubernetes-validations:
                - message: labelValue cannot be changed; make another AgentClassification
                  rule: self == oldSelf
                - message: labelValue must not begin with QUERYERROR, which marks
                    failed queries
                  rule: '!self.startsWith(''QUERYERROR'')'
              query:
                description: Query is jq. It runs on an Agent's status.inventory,
                  and must give one result.
                maxLength: 16384
                type: string
            required:
            - labelKey
            - labelValue
            - query
            type: object
          status:
            description: AgentClassificationStatus counts the Agents that carry the
              label.
            properties:
              conditions:
                items:
                  description: Condition is one aspect of an object's state.
                  properties:
                    lastHeartbeatTime:
                      description: LastHeartbeatTime is accepted and never written.
                      format: date-time
                      type: string
                    lastTransitionTime:
                      description: LastTransitionTime moves only when Status flips.
                      format: date-time
                      type: string
                    message:
                      description: Message is for people.
                      type: string
                    reason:
                      description: Reason is a stable word for programs.
                      type: string
                    status:
                      description: Status is True, False or Unknown.
                      type: string
                    type:
                      type: string
                  required:
                  - status
                  - type
                  type: object
                type: array
                x-kubernetes-list-map-keys:
                - type
                x-kubernetes-list-type: map
              errorCount:
                type: integer
              matchedCount:
                type: integer
            type: object
        type: object
    served: true
    storage: true
    subresources:
      status: {}
