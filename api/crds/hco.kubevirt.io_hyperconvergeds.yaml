---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.23.0
  name: hyperconvergeds.hco.kubevirt.io
spec:
  group: hco.kubevirt.io
  names:
    kind: HyperConverged
    listKind: HyperConvergedList
    plural: hyperconvergeds
    shortNames:
    - hco
    - hcos
    singular: hyperconverged
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .metadata.annotations.rackwake\.dev/cluster
      name: Cluster
      type: string
    - jsonPath: .status.conditions[?(@.type=="Available")].status
      name: Available
      type: string
    - jsonPath: .status.systemHealthStatus
      name: Health
      type: string
    - jsonPath: .status.conditions[?(@.type=="ReconcileComplete")].reason
      name: Reconcile
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    name: v1
    schema:
      openAPIV3Schema:
        description: HyperConverged configures a virtualization stack, and shows its
          health.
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
            description: |-
              Spec takes the grouped fields of v1, the flat ones of v1beta1 and the two of
              v1alpha1. A grouped field wins over its flat twin. Defaults are not shown.
            properties:
              BareMetalPlatform:
                description: Makes Block the default volume mode in the ConfigMap
                  of storage defaults.
                type: boolean
              CommonInstancetypesDeployment:
                description: Switch turns one feature on or off.
                properties:
                  enabled:
                    type: boolean
                type: object
              LocalStorageClassName:
                description: 'The local class in the ConfigMap of storage defaults.
                  Default: local-sc.'
                type: string
              applicationAwareConfig:
                description: Has no effect.
                type: object
                x-kubernetes-preserve-unknown-fields: true
              certConfig:
                description: CertConfig sets the lives of the stack's self-signed
                  certificates.
                properties:
                  ca:
                    description: 'Default: 48h, renewed 24h before the end.'
                    properties:
                      duration:
                        type: string
                      renewBefore:
                        type: string
                    type: object
                  server:
                    description: 'Default: 24h, renewed 12h before the end.'
                    properties:
                      duration:
                        type: string
                      renewBefore:
                        type: string
                    type: object
                type: object
              changedBlockTrackingLabelSelectors:
                description: Has no effect.
                type: object
                x-kubernetes-preserve-unknown-fields: true
              commonBootImageNamespace:
                type: string
              commonTemplatesNamespace:
                description: 'Default: openshift.'
                type: string
              dataImportCronTemplates:
                items:
                  description: ImportTemplate imports a boot image on a schedule.
                  properties:
                    metadata:
                      description: ImportMetadata names an import template.
                      properties:
                        annotations:
                          additionalProperties:
                            type: string
                          type: object
                        finalizers:
                          items:
                            type: string
                          type: array
                        labels:
                          additionalProperties:
                            type: string
                          type: object
                        name:
                          type: string
                        namespace:
                          type: string
                      type: object
                    spec:
                      description: The spec of a CDI DataImportCron.
                      type: object
                      x-kubernetes-preserve-unknown-fields: true
                  type: object
                type: array
              defaultCPUModel:
                type: string
              defaultRuntimeClass:
                type: string
              deployVmConsoleProxy:
                type: boolean
              deployment:
                description: Deployment says where and how the stack's own parts run.
                properties:
                  applicationAwareConfig:
                    description: Has no effect.
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                  deployNetworkResourcesInjector:
                    description: Has no effect.
                    type: boolean
                  deployVmConsoleProxy:
                    type: boolean
                  logVerbosityConfig:
                    description: LogVerbosity sets log levels.
                    properties:
                      cdi:
                        format: int64
                        type: integer
                      kubevirt:
                        description: KubeVirtVerbosity sets log levels by component
                          and by node.
                        properties:
                          nodeVerbosity:
                            additionalProperties:
                              format: int64
                              type: integer
                            type: object
                          virtAPI:
                            format: int64
                            type: integer
                          virtController:
                            format: int64
                            type: integer
                          virtHandler:
                            format: int64
                            type: integer
                          virtLauncher:
                            format: int64
                            type: integer
                          virtOperator:
                            format: int64
                            type: integer
                          virtSynchronizationController:
                            format: int64
                            type: integer
                        type: object
                    type: object
                  nodePlacements:
                    description: NodePlacements choose nodes for the stack's own parts,
                      and for virtual machines.
                    properties:
                      infra:
                        description: Placement chooses nodes as a Pod's spec does.
                        properties:
                          affinity:
                            description: A Pod's affinity. The controller checks it.
                            type: object
                            x-kubernetes-preserve-unknown-fields: true
                          nodeSelector:
                            additionalProperties:
                              type: string
                            type: object
                          tolerations:
                            items:
                              description: |-
                                The pod this Toleration is attached to tolerates any taint that matches
                                the triple <key,value,effect> using the matching operator <operator>.
                              properties:
                                effect:
                                  description: |-
                                    Effect indicates the taint effect to match. Empty means match all taint effects.
                                    When specified, allowed values are NoSchedule, PreferNoSchedule and NoExecute.
                                  type: string
                                key:
                                  description: |-
                                    Key is the taint key that the toleration applies to. Empty means match all taint keys.
                                    If the key is empty, operator must be Exists; this combination means to match all values and all keys.
                                  type: string
                                operator:
                                  description: |-
                                    Operator represents a key's relationship to the value.
                                    Valid operators are Exists, Equal, Lt, and Gt. Defaults to Equal.
                                    Exists is equivalent to wildcard for value, so that a pod can
                                    tolerate all taints of a particular category.
                                    Lt and Gt perform numeric comparisons (requires feature gate TaintTolerationComparisonOperators).
                                  type: string
                                tolerationSeconds:
                                  description: |-
                                    TolerationSeconds represents the period of time the toleration (which must be
                                    of effect NoExecute, otherwise this field is ignored) tolerates the taint. By default,
                                    it is not set, which means tolerate the taint forever (do not evict). Zero and
                                    negative values will be treated as 0 (evict immediately) by the system.
                                  format: int64
                                  type: integer
                                value:
                                  description: |-
                                    Value is the taint value the toleration matches to.
                                    If the operator is Exists, the value should be empty, otherwise just a regular string.
                                  type: string
                              type: object
                            type: array
                        type: object
                      workload:
                        description: Placement chooses nodes as a Pod's spec does.
                        properties:
                          affinity:
                            description: A Pod's affinity. The controller checks it.
                            type: object
                            x-kubernetes-preserve-unknown-fields: true
                          nodeSelector:
                            additionalProperties:
                              type: string
                            type: object
                          tolerations:
                            items:
                              description: |-
                                The pod this Toleration is attached to tolerates any taint that matches
                                the triple <key,value,effect> using the matching operator <operator>.
                              properties:
                                effect:
                                  description: |-
                                    Effect indicates the taint effect to match. Empty means match all taint effects.
                                    When specified, allowed values are NoSchedule, PreferNoSchedule and NoExecute.
                                  type: string
                                key:
                                  description: |-
                                    Key is the taint key that the toleration applies to. Empty means match all taint keys.
                                    If the key is empty, operator must be Exists; this combination means to match all values and all keys.
                                  type: string
                                operator:
                                  description: |-
                                    Operator represents a key's relationship to the value.
                                    Valid operators are Exists, Equal, Lt, and Gt. Defaults to Equal.
                                    Exists is equivalent to wildcard for value, so that a pod can
                                    tolerate all taints of a particular category.
                                    Lt and Gt perform numeric comparisons (requires feature gate TaintTolerationComparisonOperators).
                                  type: string
                                tolerationSeconds:
                                  description: |-
                                    TolerationSeconds represents the period of time the toleration (which must be
                                    of effect NoExecute, otherwise this field is ignored) tolerates the taint. By default,
                                    it is not set, which means tolerate the taint forever (do not evict). Zero and
                                    negative values will be treated as 0 (evict immediately) by the system.
                                  format: int64
                                  type: integer
                                value:
                                  description: |-
                                    Value is the taint value the toleration matches to.
                                    If the operator is Exists, the value should be empty, otherwise just a regular string.
                                  type: string
                              type: object
                            type: array
                        type: object
                    type: object
                  uninstallStrategy:
                    description: 'Default: BlockUninstallIfWorkloadsExist.'
                    enum:
                    - BlockUninstallIfWorkloadsExist
                    - RemoveWorkloads
                    type: string
                type: object
              enableApplicationAwareQuota:
                description: Has no effect.
                type: boolean
              enableCommonBootImageImport:
                description: 'Default: true.'
                type: boolean
              evictionStrategy:
                description: 'One of None, LiveMigrate, LiveMigrateIfPossible and
                  External. Default: LiveMigrate with two or more workers, else None.'
                type: string
              featureGates:
                description: A list of {name, state}, or a map of booleans.
                x-kubernetes-preserve-unknown-fields: true
              filesystemOverhead:
                description: FilesystemOverhead is the share of a volume, from "0"
                  to "1", that is kept free.
                properties:
                  global:
                    type: string
                  storageClass:
                    additionalProperties:
                      type: string
                    type: object
                type: object
              higherWorkloadDensity:
                description: Density overcommits memory.
                properties:
                  memoryOvercommitPercentage:
                    description: 'Default: 100.'
                    format: int64
                    type: integer
                type: object
              hypervisors:
                description: Has no effect.
                items:
                  type: object
                  x-kubernetes-preserve-unknown-fields: true
                type: array
              infra:
                description: Component is the flat form of a placement.
                properties:
                  nodePlacement:
                    description: Placement chooses nodes as a Pod's spec does.
                    properties:
                      affinity:
                        description: A Pod's affinity. The controller checks it.
                        type: object
                        x-kubernetes-preserve-unknown-fields: true
                      nodeSelector:
                        additionalProperties:
                          type: string
                        type: object
                      tolerations:
                        items:
                          description: |-
                            The pod this Toleration is attached to tolerates any taint that matches
                            the triple <key,value,effect> using the matching operator <operator>.
                          properties:
                            effect:
                              description: |-
                                Effect indicates the taint effect to match. Empty means match all taint effects.
                                When specified, allowed values are NoSchedule, PreferNoSchedule and NoExecute.
                              type: string
                            key:
                              description: |-
                                Key is the taint key that the toleration applies to. Empty means match all taint keys.
                                If the key is empty, operator must be Exists; this combination means to match all values and all keys.
                              type: string
                            operator:
                              description: |-
                                Operator represents a key's relationship to the value.
                                Valid operators are Exists, Equal, Lt, and Gt. Defaults to Equal.
                                Exists is equivalent to wildcard for value, so that a pod can
                                tolerate all taints of a particular category.
                                Lt and Gt perform numeric comparisons (requires feature gate TaintTolerationComparisonOperators).
                              type: string
                            tolerationSeconds:
                              description: |-
                                TolerationSeconds represents the period of time the toleration (which must be
                                of effect NoExecute, otherwise this field is ignored) tolerates the taint. By default,
                                it is not set, which means tolerate the taint forever (do not evict). Zero and
                                negative values will be treated as 0 (evict immediately) by the system.
                              format: int64
                              type: integer
                            value:
                              description: |-
                                Value is the taint value the toleration matches to.
                                If the operator is Exists, the value should be empty, otherwise just a regular string.
                              type: string
                          type: object
                        type: array
                    type: object
                type: object
              instancetypeConfig:
                description: InstancetypeConfig says how machines refer to instance
                  types.
                properties:
                  referencePolicy:
                    description: One of reference, expand and expandAll.
                    type: string
                type: object
              ksmConfiguration:
                description: KSM chooses the nodes that merge identical pages. An
                  empty selector chooses all.
                properties:
                  nodeLabelSelector:
                    description: |-
                      A label selector is a label query over a set of resources. The result of matchLabels and
                      matchExpressions are ANDed. An empty label selector matches all objects. A null
                      label selector matches no objects.
                    properties:
                      matchExpressions:
                        description: matchExpressions is a list of label selector
                          requirements. The requirements are ANDed.
                        items:
                          description: |-
                            A label selector requirement is a selector that contains values, a key, and an operator that
                            relates the key and values.
                          properties:
                            key:
                              description: key is the label key that the selector
                                applies to.
                              type: string
                            operator:
                              description: |-
                                operator represents a key's relationship to a set of values.
                                Valid operators are In, NotIn, Exists and DoesNotExist.
                              type: string
                            values:
                              description: |-
                                values is an array of string values. If the operator is In or NotIn,
                                the values array must be non-empty. If the operator is Exists or DoesNotExist,
                                the values array must be empty. This array is replaced during a strategic
                                merge patch.
                              items:
                                type: string
                              type: array
                              x-kubernetes-list-type: atomic
                          required:
                          - key
                          - operator
                          type: object
                        type: array
                        x-kubernetes-list-type: atomic
                      matchLabels:
                        additionalProperties:
                          type: string
                        description: |-
                          matchLabels is a map of {key,value} pairs. A single {key,value} in the matchLabels
                          map is equivalent to an element of matchExpressions, whose key field is "key", the
                          operator is "In", and the values array contains only "value". The requirements are ANDed.
                        type: object
                    type: object
                    x-kubernetes-map-type: atomic
                type: object
              kubeMacPoolConfiguration:
                description: MACRange is where machines' addresses come from. Give
                  both ends or neither.
                properties:
                  rangeEnd:
                    type: string
                  rangeStart:
                    type: string
                type: object
              kubeSecondaryDNSNameServerIP:
                type: string
              liveMigrationConfig:
                description: LiveMigration limits migrations.
                properties:
                  allowAutoConverge:
                    type: boolean
                  allowPostCopy:
                    type: boolean
                  allowWorkloadDisruption:
                    type: boolean
                  bandwidthPerMigration:
                    description: Quantity is an amount such as 64Mi.
                    x-kubernetes-int-or-string: true
                  completionTimeoutPerGiB:
                    description: 'Seconds. Default: 20.'
                    format: int64
                    type: integer
                  network:
                    type: string
                  parallelMigrationsPerCluster:
                    description: 'Default: 5.'
                    format: int64
                    type: integer
                  parallelOutboundMigrationsPerNode:
                    description: 'Default: 1.'
                    format: int64
                    type: integer
                  progressTimeout:
                    description: 'Seconds. Default: 150.'
                    format: int64
                    type: integer
                type: object
              liveUpdateConfiguration:
                description: LiveUpdate limits what can be added to a running machine.
                properties:
                  maxCpuSockets:
                    format: int64
                    type: integer
                  maxGuest:
                    description: Quantity is an amount such as 64Mi.
                    x-kubernetes-int-or-string: true
                  maxHotplugRatio:
                    format: int64
                    type: integer
                type: object
              localStorageClassName:
                description: Has no effect.
                type: string
              logVerbosityConfig:
                description: LogVerbosity sets log levels.
                properties:
                  cdi:
                    format: int64
                    type: integer
                  kubevirt:
                    description: KubeVirtVerbosity sets log levels by component and
                      by node.
                    properties:
                      nodeVerbosity:
                        additionalProperties:
                          format: int64
                          type: integer
                        type: object
                      virtAPI:
                        format: int64
                        type: integer
                      virtController:
                        format: int64
                        type: integer
                      virtHandler:
                        format: int64
                        type: integer
                      virtLauncher:
                        format: int64
                        type: integer
                      virtOperator:
                        format: int64
                        type: integer
                      virtSynchronizationController:
                        format: int64
                        type: integer
                    type: object
                type: object
              mediatedDevicesConfiguration:
                description: MediatedDevices lists the types of mediated device to
                  create.
                properties:
                  enabled:
                    type: boolean
                  mediatedDeviceTypes:
                    items:
                      type: string
                    type: array
                  mediatedDevicesTypes:
                    description: The old spelling of mediatedDeviceTypes.
                    items:
                      type: string
                    type: array
                  nodeMediatedDeviceTypes:
                    items:
                      description: NodeMediatedTypes replaces the list on some nodes.
                      properties:
                        mediatedDeviceTypes:
                          items:
                            type: string
                          type: array
                        mediatedDevicesTypes:
                          description: The old spelling of mediatedDeviceTypes.
                          items:
                            type: string
                          type: array
                        nodeSelector:
                          additionalProperties:
                            type: string
                          type: object
                      required:
                      - nodeSelector
                      type: object
                    type: array
                type: object
              networkBinding:
                additionalProperties:
                  description: NetworkBinding is a plug-in that connects a machine's
                    interface.
                  properties:
                    computeResourceOverhead:
                      description: Resources are a container's requests and limits.
                      properties:
                        claims:
                          items:
                            description: ResourceClaim references one entry in PodSpec.ResourceClaims.
                            properties:
                              name:
                                description: |-
                                  Name must match the name of one entry in pod.spec.resourceClaims of
                                  the Pod where this field is used. It makes that resource available
                                  inside a container.
                                type: string
                              request:
                                description: |-
                                  Request is the name chosen for a request in the referenced claim.
                                  If empty, everything from the claim is made available, otherwise
                                  only the result of this request.
                                type: string
                            required:
                            - name
                            type: object
                          type: array
                        limits:
                          additionalProperties:
                            description: Quantity is an amount such as 64Mi.
                            x-kubernetes-int-or-string: true
                          type: object
                        requests:
                          additionalProperties:
                            description: Quantity is an amount such as 64Mi.
                            x-kubernetes-int-or-string: true
                          type: object
                      type: object
                    domainAttachmentType:
                      type: string
                    downwardAPI:
                      type: string
                    migration:
                      description: BindingMigration says that a binding survives migration,
                        and how.
                      properties:
                        method:
                          type: string
                      type: object
                    networkAttachmentDefinition:
                      type: string
                    sidecarImage:
                      type: string
                  type: object
                type: object
              networking:
                description: Networking configures the network add-ons.
                properties:
                  kubeMacPoolConfiguration:
                    description: MACRange is where machines' addresses come from.
                      Give both ends or neither.
                    properties:
                      rangeEnd:
                        type: string
                      rangeStart:
                        type: string
                    type: object
                  kubeSecondaryDNSNameServerIP:
                    type: string
                  networkBinding:
                    additionalProperties:
                      description: NetworkBinding is a plug-in that connects a machine's
                        interface.
                      properties:
                        computeResourceOverhead:
                          description: Resources are a container's requests and limits.
                          properties:
                            claims:
                              items:
                                description: ResourceClaim references one entry in
                                  PodSpec.ResourceClaims.
                                properties:
                                  name:
                                    description: |-
                                      Name must match the name of one entry in pod.spec.resourceClaims of
                                      the Pod where this field is used. It makes that resource available
                                      inside a container.
                                    type: string
                                  request:
                                    description: |-
                                      Request is the name chosen for a request in the referenced claim.
                                      If empty, everything from the claim is made available, otherwise
                                      only the result of this request.
                                    type: string
                                required:
                                - name
                                type: object
                              type: array
                            limits:
                              additionalProperties:
                                description: Quantity is an amount such as 64Mi.
                                x-kubernetes-int-or-string: true
                              type: object
                            requests:
                              additionalProperties:
                                description: Quantity is an amount such as 64Mi.
                                x-kubernetes-int-or-string: true
                              type: object
                          type: object
                        domainAttachmentType:
                          type: string
                        downwardAPI:
                          type: string
                        migration:
                          description: BindingMigration says that a binding survives
                            migration, and how.
                          properties:
                            method:
                              type: string
                          type: object
                        networkAttachmentDefinition:
                          type: string
                        sidecarImage:
                          type: string
                      type: object
                    type: object
                type: object
              observability:
                description: Has no effect.
                type: object
                x-kubernetes-preserve-unknown-fields: true
              obsoleteCPUs:
                description: ObsoleteCPUs lists processor models that no machine may
                  ask for.
                properties:
                  cpuModels:
                    items:
                      type: string
                    type: array
                  minCPUModel:
                    description: Has no effect.
                    type: string
                type: object
              permittedHostDevices:
                description: HostDevices lists what may be passed to virtual machines.
                properties:
                  mediatedDevices:
                    items:
                      description: MediatedDevice is chosen by the name of its type.
                      properties:
                        disabled:
                          type: boolean
                        externalResourceProvider:
                          type: boolean
                        mdevNameSelector:
                          type: string
                        resourceName:
                          type: string
                      required:
                      - mdevNameSelector
                      - resourceName
                      type: object
                    type: array
                  pciHostDevices:
                    items:
                      description: PCIDevice is chosen by VENDOR:PRODUCT.
                      properties:
                        disabled:
                          type: boolean
                        externalResourceProvider:
                          type: boolean
                        pciDeviceSelector:
                          type: string
                        resourceName:
                          type: string
                      required:
                      - pciDeviceSelector
                      - resourceName
                      type: object
                    type: array
                  usbHostDevices:
                    items:
                      description: USBDevice is chosen by its selectors.
                      properties:
                        disabled:
                          type: boolean
                        externalResourceProvider:
                          type: boolean
                        resourceName:
                          type: string
                        selectors:
                          items:
                            description: USBSelector names one USB product.
                            properties:
                              product:
                                type: string
                              vendor:
                                type: string
                            required:
                            - product
                            - vendor
                            type: object
                          type: array
                      required:
                      - resourceName
                      type: object
                    type: array
                type: object
              resourceRequirements:
                description: OperandResources is the flat home of three grouped fields.
                properties:
                  autoCPULimitNamespaceLabelSelector:
                    description: |-
                      A label selector is a label query over a set of resources. The result of matchLabels and
                      matchExpressions are ANDed. An empty label selector matches all objects. A null
                      label selector matches no objects.
                    properties:
                      matchExpressions:
                        description: matchExpressions is a list of label selector
                          requirements. The requirements are ANDed.
                        items:
                          description: |-
                            A label selector requirement is a selector that contains values, a key, and an operator that
                            relates the key and values.
                          properties:
                            key:
                              description: key is the label key that the selector
                                applies to.
                              type: string
                            operator:
                              description: |-
                                operator represents a key's relationship to a set of values.
                                Valid operators are In, NotIn, Exists and DoesNotExist.
                              type: string
                            values:
                              description: |-
                                values is an array of string values. If the operator is In or NotIn,
                                the values array must be non-empty. If the operator is Exists or DoesNotExist,
                                the values array must be empty. This array is replaced during a strategic
                                merge patch.
                              items:
                                type: string
                              type: array
                              x-kubernetes-list-type: atomic
                          required:
                          - key
                          - operator
                          type: object
                        type: array
                        x-kubernetes-list-type: atomic
                      matchLabels:
                        additionalProperties:
                          type: string
                        description: |-
                          matchLabels is a map of {key,value} pairs. A single {key,value} in the matchLabels
                          map is equivalent to an element of matchExpressions, whose key field is "key", the
                          operator is "In", and the values array contains only "value". The requirements are ANDed.
                        type: object
                    type: object
                    x-kubernetes-map-type: atomic
                  storageWorkloads:
                    description: Resources are a container's requests and limits.
                    properties:
                      claims:
                        items:
                          description: ResourceClaim references one entry in PodSpec.ResourceClaims.
                          properties:
                            name:
                              description: |-
                                Name must match the name of one entry in pod.spec.resourceClaims of
                                the Pod where this field is used. It makes that resource available
                                inside a container.
                              type: string
                            request:
                              description: |-
                                Request is the name chosen for a request in the referenced claim.
                                If empty, everything from the claim is made available, otherwise
                                only the result of this request.
                              type: string
                          required:
                          - name
                          type: object
                        type: array
                      limits:
                        additionalProperties:
                          description: Quantity is an amount such as 64Mi.
                          x-kubernetes-int-or-string: true
                        type: object
                      requests:
                        additionalProperties:
                          description: Quantity is an amount such as 64Mi.
                          x-kubernetes-int-or-string: true
                        type: object
                    type: object
                  vmiCPUAllocationRatio:
                    description: 'Virtual CPUs per requested one. Default: 10.'
                    format: int64
                    type: integer
                type: object
              roleAggregationStrategy:
                description: Has no effect.
                type: string
              scratchSpaceStorageClass:
                type: string
              security:
                description: Security configures every operand's certificates and
                  TLS.
                properties:
                  certConfig:
                    description: CertConfig sets the lives of the stack's self-signed
                      certificates.
                    properties:
                      ca:
                        description: 'Default: 48h, renewed 24h before the end.'
                        properties:
                          duration:
                            type: string
                          renewBefore:
                            type: string
                        type: object
                      server:
                        description: 'Default: 24h, renewed 12h before the end.'
                        properties:
                          duration:
                            type: string
                          renewBefore:
                            type: string
                        type: object
                    type: object
                  tlsSecurityProfile:
                    description: 'Default: the OpenShift cluster''s profile, else
                      Intermediate.'
                    properties:
                      custom:
                        description: CustomTLS is a profile of the user's own.
                        properties:
                          ciphers:
                            description: In OpenSSL's spelling.
                            items:
                              type: string
                            type: array
                          minTLSVersion:
                            description: From VersionTLS10 to VersionTLS13.
                            type: string
                        type: object
                      intermediate:
                        description: Marker means something by being present.
                        type: object
                      modern:
                        description: Marker means something by being present.
                        type: object
                      old:
                        description: Marker means something by being present.
                        type: object
                      type:
                        description: One of Old, Intermediate, Modern and Custom.
                        type: string
                    type: object
                type: object
              storage:
                description: Storage configures CDI.
                properties:
                  filesystemOverhead:
                    description: FilesystemOverhead is the share of a volume, from
                      "0" to "1", that is kept free.
                    properties:
                      global:
                        type: string
                      storageClass:
                        additionalProperties:
                          type: string
                        type: object
                    type: object
                  persistentReservationConfiguration:
                    description: Switch turns one feature on or off.
                    properties:
                      enabled:
                        type: boolean
                    type: object
                  scratchSpaceStorageClass:
                    type: string
                  storageImport:
                    description: StorageImport configures the import of disk images.
                    properties:
                      insecureRegistries:
                        items:
                          type: string
                        type: array
                    type: object
                  vmStateStorageClass:
                    type: string
                  workloadResourceRequirements:
                    description: Resources are a container's requests and limits.
                    properties:
                      claims:
                        items:
                          description: ResourceClaim references one entry in PodSpec.ResourceClaims.
                          properties:
                            name:
                              description: |-
                                Name must match the name of one entry in pod.spec.resourceClaims of
                                the Pod where this field is used. It makes that resource available
                                inside a container.
                              type: string
                            request:
                              description: |-
                                Request is the name chosen for a request in the referenced claim.
                                If empty, everything from the claim is made available, otherwise
                                only the result of this request.
                              type: string
                          required:
                          - name
                          type: object
                        type: array
                      limits:
                        additionalProperties:
                          description: Quantity is an amount such as 64Mi.
                          x-kubernetes-int-or-string: true
                        type: object
                      requests:
                        additionalProperties:
                          description: Quantity is an amount such as 64Mi.
                          x-kubernetes-int-or-string: true
                        type: object
                    type: object
                type: object
              storageImport:
                description: StorageImport configures the import of disk images.
                properties:
                  insecureRegistries:
                    items:
                      type: string
                    type: array
                type: object
              tektonPipelinesNamespace:
                description: Has no effect.
                type: string
              tektonTasksNamespace:
                description: Has no effect.
                type: string
              tlsSecurityProfile:
                description: 'Default: the OpenShift cluster''s profile, else Intermediate.'
                properties:
                  custom:
                    description: CustomTLS is a profile of the user's own.
                    properties:
                      ciphers:
                        description: In OpenSSL's spelling.
                        items:
                          type: string
                        type: array
                      minTLSVersion:
                        description: From VersionTLS10 to VersionTLS13.
                        type: string
                    type: object
                  intermediate:
                    description: Marker means something by being present.
                    type: object
                  modern:
                    description: Marker means something by being present.
                    type: object
                  old:
                    description: Marker means something by being present.
                    type: object
                  type:
                    description: One of Old, Intermediate, Modern and Custom.
                    type: string
                type: object
              tuningPolicy:
                description: With "annotation", client rate limits come from the annotation
                  hco.kubevirt.io/tuningPolicy.
                type: string
              uninstallStrategy:
                description: 'Default: BlockUninstallIfWorkloadsExist.'
                enum:
                - BlockUninstallIfWorkloadsExist
                - RemoveWorkloads
                type: string
              vddkInitImage:
                description: Has no effect.
                type: string
              version:
                description: Has no effect.
                type: string
              virtualMachineOptions:
                description: MachineSwitches turn features off in every virtual machine.
                properties:
                  disableFreePageReporting:
                    type: boolean
                  disableSerialConsoleLog:
                    type: boolean
                type: object
              virtualization:
                description: Virtualization configures KubeVirt.
                properties:
                  autoCPULimitNamespaceLabelSelector:
                    description: |-
                      A label selector is a label query over a set of resources. The result of matchLabels and
                      matchExpressions are ANDed. An empty label selector matches all objects. A null
                      label selector matches no objects.
                    properties:
                      matchExpressions:
                        description: matchExpressions is a list of label selector
                          requirements. The requirements are ANDed.
                        items:
                          description: |-
                            A label selector requirement is a selector that contains values, a key, and an operator that
                            relates the key and values.
                          properties:
                            key:
                              description: key is the label key that the selector
                                applies to.
                              type: string
                            operator:
                              description: |-
                                operator represents a key's relationship to a set of values.
                                Valid operators are In, NotIn, Exists and DoesNotExist.
                              type: string
                            values:
                              description: |-
                                values is an array of string values. If the operator is In or NotIn,
                                the values array must be non-empty. If the operator is Exists or DoesNotExist,
                                the values array must be empty. This array is replaced during a strategic
                                merge patch.
                              items:
                                type: string
                              type: array
                              x-kubernetes-list-type: atomic
                          required:
                          - key
                          - operator
                          type: object
                        type: array
                        x-kubernetes-list-type: atomic
                      matchLabels:
                        additionalProperties:
                          type: string
                        description: |-
                          matchLabels is a map of {key,value} pairs. A single {key,value} in the matchLabels
                          map is equivalent to an element of matchExpressions, whose key field is "key", the
                          operator is "In", and the values array contains only "value". The requirements are ANDed.
                        type: object
                    type: object
                    x-kubernetes-map-type: atomic
                  changedBlockTrackingLabelSelectors:
                    description: Has no effect.
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                  evictionStrategy:
                    description: 'One of None, LiveMigrate, LiveMigrateIfPossible
                      and External. Default: LiveMigrate with two or more workers,
                      else None.'
                    type: string
                  higherWorkloadDensity:
                    description: Density overcommits memory.
                    properties:
                      memoryOvercommitPercentage:
                        description: 'Default: 100.'
                        format: int64
                        type: integer
                    type: object
                  hypervisors:
                    description: Has no effect.
                    items:
                      type: object
                      x-kubernetes-preserve-unknown-fields: true
                    type: array
                  ksmConfiguration:
                    description: KSM chooses the nodes that merge identical pages.
                      An empty selector chooses all.
                    properties:
                      nodeLabelSelector:
                        description: |-
                          A label selector is a label query over a set of resources. The result of matchLabels and
                          matchExpressions are ANDed. An empty label selector matches all objects. A null
                          label selector matches no objects.
                        properties:
                          matchExpressions:
                            description: matchExpressions is a list of label selector
                              requirements. The requirements are ANDed.
                            items:
                              description: |-
                                A label selector requirement is a selector that contains values, a key, and an operator that
                                relates the key and values.
                              properties:
                                key:
                                  description: key is the label key that the selector
                                    applies to.
                                  type: string
                                operator:
                                  description: |-
                                    operator represents a key's relationship to a set of values.
                                    Valid operators are In, NotIn, Exists and DoesNotExist.
                                  type: string
                                values:
                                  description: |-
                                    values is an array of string values. If the operator is In or NotIn,
                                    the values array must be non-empty. If the operator is Exists or DoesNotExist,
                                    the values array must be empty. This array is replaced during a strategic
                                    merge patch.
                                  items:
                                    type: string
                                  type: array
                                  x-kubernetes-list-type: atomic
                              required:
                              - key
                              - operator
                              type: object
                            type: array
                            x-kubernetes-list-type: atomic
                          matchLabels:
                            additionalProperties:
                              type: string
                            description: |-
                              matchLabels is a map of {key,value} pairs. A single {key,value} in the matchLabels
                              map is equivalent to an element of matchExpressions, whose key field is "key", the
                              operator is "In", and the values array contains only "value". The requirements are ANDed.
                            type: object
                        type: object
                        x-kubernetes-map-type: atomic
                    type: object
                  liveMigrationConfig:
                    description: LiveMigration limits migrations.
                    properties:
                      allowAutoConverge:
                        type: boolean
                      allowPostCopy:
                        type: boolean
                      allowWorkloadDisruption:
                        type: boolean
                      bandwidthPerMigration:
                        description: Quantity is an amount such as 64Mi.
                        x-kubernetes-int-or-string: true
                      completionTimeoutPerGiB:
                        description: 'Seconds. Default: 20.'
                        format: int64
                        type: integer
                      network:
                        type: string
                      parallelMigrationsPerCluster:
                        description: 'Default: 5.'
                        format: int64
                        type: integer
                      parallelOutboundMigrationsPerNode:
                        description: 'Default: 1.'
                        format: int64
                        type: integer
                      progressTimeout:
                        description: 'Seconds. Default: 150.'
                        format: int64
                        type: integer
                    type: object
                  liveUpdateConfiguration:
                    description: LiveUpdate limits what can be added to a running
                      machine.
                    properties:
                      maxCpuSockets:
                        format: int64
                        type: integer
                      maxGuest:
                        description: Quantity is an amount such as 64Mi.
                        x-kubernetes-int-or-string: true
                      maxHotplugRatio:
                        format: int64
                        type: integer
                    type: object
                  mediatedDevicesConfiguration:
                    description: MediatedDevices lists the types of mediated device
                      to create.
                    properties:
                      enabled:
                        type: boolean
                      mediatedDeviceTypes:
                        items:
                          type: string
                        type: array
                      mediatedDevicesTypes:
                        description: The old spelling of mediatedDeviceTypes.
                        items:
                          type: string
                        type: array
                      nodeMediatedDeviceTypes:
                        items:
                          description: NodeMediatedTypes replaces the list on some
                            nodes.
                          properties:
                            mediatedDeviceTypes:
                              items:
                                type: string
                              type: array
                            mediatedDevicesTypes:
                              description: The old spelling of mediatedDeviceTypes.
                              items:
                                type: string
                              type: array
                            nodeSelector:
                              additionalProperties:
                                type: string
                              type: object
                          required:
                          - nodeSelector
                          type: object
                        type: array
                    type: object
                  obsoleteCPUModels:
                    description: Added to the built-in list.
                    items:
                      type: string
                    type: array
                  permittedHostDevices:
                    description: HostDevices lists what may be passed to virtual machines.
                    properties:
                      mediatedDevices:
                        items:
                          description: MediatedDevice is chosen by the name of its
                            type.
                          properties:
                            disabled:
                              type: boolean
                            externalResourceProvider:
                              type: boolean
                            mdevNameSelector:
                              type: string
                            resourceName:
                              type: string
                          required:
                          - mdevNameSelector
                          - resourceName
                          type: object
                        type: array
                      pciHostDevices:
                        items:
                          description: PCIDevice is chosen by VENDOR:PRODUCT.
                          properties:
                            disabled:
                              type: boolean
                            externalResourceProvider:
                              type: boolean
                            pciDeviceSelector:
                              type: string
                            resourceName:
                              type: string
                          required:
                          - pciDeviceSelector
                          - resourceName
                          type: object
                        type: array
                      usbHostDevices:
                        items:
                          description: USBDevice is chosen by its selectors.
                          properties:
                            disabled:
                              type: boolean
                            externalResourceProvider:
                              type: boolean
                            resourceName:
                              type: string
                            selectors:
                              items:
                                description: USBSelector names one USB product.
                                properties:
                                  product:
                                    type: string
                                  vendor:
                                    type: string
                                required:
                                - product
                                - vendor
                                type: object
                              type: array
                          required:
                          - resourceName
                          type: object
                        type: array
                    type: object
                  roleAggregationStrategy:
                    description: Has no effect.
                    type: string
                  tuningPolicy:
                    description: With "annotation", client rate limits come from the
                      annotation hco.kubevirt.io/tuningPolicy.
                    type: string
                  virtualMachineOptions:
                    description: MachineOptions are defaults for every virtual machine.
                    properties:
                      defaultCPUModel:
                        type: string
                      defaultRuntimeClass:
                        type: string
                      disableFreePageReporting:
                        type: boolean
                      disableSerialConsoleLog:
                        type: boolean
                    type: object
                  vmiCPUAllocationRatio:
                    description: 'Virtual CPUs per requested one. Default: 10.'
                    format: int64
                    type: integer
                  workloadUpdateStrategy:
                    description: WorkloadUpdate says how running machines move to
                      a new KubeVirt.
                    properties:
                      batchEvictionInterval:
                        description: 'Default: 1m0s.'
                        type: string
                      batchEvictionSize:
                        description: 'Default: 10.'
                        format: int64
                        type: integer
                      workloadUpdateMethods:
                        description: 'LiveMigrate, Evict or both. An empty list means
                          never. Default: LiveMigrate.'
                        items:
                          type: string
                        type: array
                    type: object
                type: object
              vmStateStorageClass:
                type: string
              workloadSources:
                description: WorkloadSources configures templates, instance types
                  and boot images.
                properties:
                  commonBootImageNamespace:
                    type: string
                  commonInstancetypesDeployment:
                    description: Switch turns one feature on or off.
                    properties:
                      enabled:
                        type: boolean
                    type: object
                  commonTemplatesNamespace:
                    description: 'Default: openshift.'
                    type: string
                  dataImportCronTemplates:
                    items:
                      description: ImportTemplate imports a boot image on a schedule.
                      properties:
                        metadata:
                          description: ImportMetadata names an import template.
                          properties:
                            annotations:
                              additionalProperties:
                                type: string
                              type: object
                            finalizers:
                              items:
                                type: string
                              type: array
                            labels:
                              additionalProperties:
                                type: string
                              type: object
                            name:
                              type: string
                            namespace:
                              type: string
                          type: object
                        spec:
                          description: The spec of a CDI DataImportCron.
                          type: object
                          x-kubernetes-preserve-unknown-fields: true
                      type: object
                    type: array
                  enableCommonBootImageImport:
                    description: 'Default: true.'
                    type: boolean
                  enableMultiArchBootImageImport:
                    description: Has no effect.
                    type: boolean
                  instancetypeConfig:
                    description: InstancetypeConfig says how machines refer to instance
                      types.
                    properties:
                      referencePolicy:
                        description: One of reference, expand and expandAll.
                        type: string
                    type: object
                type: object
              workloadUpdateStrategy:
                description: WorkloadUpdate says how running machines move to a new
                  KubeVirt.
                properties:
                  batchEvictionInterval:
                    description: 'Default: 1m0s.'
                    type: string
                  batchEvictionSize:
                    description: 'Default: 10.'
                    format: int64
                    type: integer
                  workloadUpdateMethods:
                    description: 'LiveMigrate, Evict or both. An empty list means
                      never. Default: LiveMigrate.'
                    items:
                      type: string
                    type: array
                type: object
              workloads:
                description: Component is the flat form of a placement.
                properties:
                  nodePlacement:
                    description: Placement chooses nodes as a Pod's spec does.
                    properties:
                      affinity:
                        description: A Pod's affinity. The controller checks it.
                        type: object
                        x-kubernetes-preserve-unknown-fields: true
                      nodeSelector:
                        additionalProperties:
                          type: string
                        type: object
                      tolerations:
                        items:
                          description: |-
                            The pod this Toleration is attached to tolerates any taint that matches
                            the triple <key,value,effect> using the matching operator <operator>.
                          properties:
                            effect:
                              description: |-
                                Effect indicates the taint effect to match. Empty means match all taint effects.
                                When specified, allowed values are NoSchedule, PreferNoSchedule and NoExecute.
                              type: string
                            key:
                              description: |-
                                Key is the taint key that the toleration applies to. Empty means match all taint keys.
                                If the key is empty, operator must be Exists; this combination means to match all values and all keys.
                              type: string
                            operator:
                              description: |-
                                Operator represents a key's relationship to the value.
                                Valid operators are Exists, Equal, Lt, and Gt. Defaults to Equal.
                                Exists is equivalent to wildcard for value, so that a pod can
                                tolerate all taints of a particular category.
                                Lt and Gt perform numeric comparisons (requires feature gate TaintTolerationComparisonOperators).
                              type: string
                            tolerationSeconds:
                              description: |-
                                TolerationSeconds represents the period of time the toleration (which must be
                                of effect NoExecute, otherwise this field is ignored) tolerates the taint. By default,
                                it is not set, which means tolerate the taint forever (do not evict). Zero and
                                negative values will be treated as 0 (evict immediately) by the system.
                              format: int64
                              type: integer
                            value:
                              description: |-
                                Value is the taint value the toleration matches to.
                                If the operator is Exists, the value should be empty, otherwise just a regular string.
                              type: string
                          type: object
                        type: array
                    type: object
                type: object
            type: object
          status:
            description: Status folds the operands' health into one.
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
              dataImportCronTemplates:
                description: The import templates in effect.
                items:
                  description: ImportTemplateStatus is an import template and its
                    origin.
                  properties:
                    metadata:
                      description: ImportMetadata names an import template.
                      properties:
                        annotations:
                          additionalProperties:
                            type: string
                          type: object
                        finalizers:
                          items:
                            type: string
                          type: array
                        labels:
                          additionalProperties:
                            type: string
                          type: object
                        name:
                          type: string
                        namespace:
                          type: string
                      type: object
                    spec:
                      description: The spec of a CDI DataImportCron.
                      type: object
                      x-kubernetes-preserve-unknown-fields: true
                    status:
                      description: ImportOrigin says whether a template is a stock
                        one, and whether the spec replaces it.
                      properties:
                        commonTemplate:
                          type: boolean
                        modified:
                          type: boolean
                      type: object
                  type: object
                type: array
              dataImportSchedule:
                description: When the stock boot images are imported.
                type: string
              infrastructureHighlyAvailable:
                description: Whether two or more nodes are labelled as workers.
                type: boolean
              nodeInfo:
                description: NodeInfo lists the nodes' processor architectures.
                properties:
                  controlPlaneArchitectures:
                    items:
                      type: string
                    type: array
                  defaultWorkloadArchitecture:
                    type: string
                  workloadsArchitectures:
                    items:
                      type: string
                    type: array
                type: object
              observedGeneration:
                format: int64
                type: integer
              relatedObjects:
                description: The operands that exist and are managed now.
                items:
                  description: ObjectReference contains enough information to let
                    you inspect or modify the referred object.
                  properties:
                    apiVersion:
                      description: API version of the referent.
                      type: string
                    fieldPath:
                      description: |-
                        If referring to a piece of an object instead of an entire object, this string
                        should contain a valid JSON/Go field access statement, such as desiredState.manifest.containers[2].
                        For example, if the object reference is to a container within a pod, this would take on a value like:
                        "spec.containers{name}" (where "name" refers to the name of the container that triggered
                        the event) or if no container name is specified "spec.containers[2]" (container with
                        index 2 in this pod). This syntax is chosen only to have some well-defined way of
                        referencing a part of an object.
                      type: string
                    kind:
                      description: |-
                        Kind of the referent.
                        More info: https://git.k8s.io/community/contributors/devel/sig-architecture/api-conventions.md#types-kinds
                      type: string
                    name:
                      description: |-
                        Name of the referent.
                        More info: https://kubernetes.io/docs/concepts/overview/working-with-objects/names/#names
                      type: string
                    namespace:
                      description: |-
                        Namespace of the referent.
                        More info: https://kubernetes.io/docs/concepts/overview/working-with-objects/namespaces/
                      type: string
                    resourceVersion:
                      description: |-
                        Specific resourceVersion to which this reference is made, if any.
                        More info: https://git.k8s.io/community/contributors/devel/sig-architecture/api-conventions.md#concurrency-control-and-consistency
                      type: string
                    uid:
                      description: |-
                        UID of the referent.
                        More info: https://kubernetes.io/docs/concepts/overview/working-with-objects/names/#uids
                      type: string
                  type: object
                  x-kubernetes-map-type: atomic
                type: array
              systemHealthStatus:
                description: One of healthy, warning and error.
                type: string
              versions:
                description: The release that last finished an install or upgrade.
                items:
                  description: Version is the release of one component.
                  properties:
                    name:
                      type: string
                    version:
                      type: string
                  type: object
                type: array
            type: object
        type: object
    served: true
    storage: true
    subresources:
      status: {}
  - additionalPrinterColumns:
    - jsonPath: .metadata.annotations.rackwake\.dev/cluster
      name: Cluster
      type: string
    - jsonPath: .status.conditions[?(@.type=="Available")].status
      name: Available
      type: string
    - jsonPath: .status.systemHealthStatus
      name: Health
      type: string
    - jsonPath: .status.conditions[?(@.type=="ReconcileComplete")].reason
      name: Reconcile
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: HyperConverged configures a virtualization stack, and shows its
          health.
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
            description: |-
              Spec takes the grouped fields of v1, the flat ones of v1beta1 and the two of
              v1alpha1. A grouped field wins over its flat twin. Defaults are not shown.
            properties:
              BareMetalPlatform:
                description: Makes Block the default volume mode in the ConfigMap
                  of storage defaults.
                type: boolean
              CommonInstancetypesDeployment:
                description: Switch turns one feature on or off.
                properties:
                  enabled:
                    type: boolean
                type: object
              LocalStorageClassName:
                description: 'The local class in the ConfigMap of storage defaults.
                  Default: local-sc.'
                type: string
              applicationAwareConfig:
                description: Has no effect.
                type: object
                x-kubernetes-preserve-unknown-fields: true
              certConfig:
                description: CertConfig sets the lives of the stack's self-signed
                  certificates.
                properties:
                  ca:
                    description: 'Default: 48h, renewed 24h before the end.'
                    properties:
                      duration:
                        type: string
                      renewBefore:
                        type: string
                    type: object
                  server:
                    description: 'Default: 24h, renewed 12h before the end.'
                    properties:
                      duration:
                        type: string
                      renewBefore:
                        type: string
                    type: object
                type: object
              changedBlockTrackingLabelSelectors:
                description: Has no effect.
                type: object
                x-kubernetes-preserve-unknown-fields: true
              commonBootImageNamespace:
                type: string
              commonTemplatesNamespace:
                description: 'Default: openshift.'
                type: string
              dataImportCronTemplates:
                items:
                  description: ImportTemplate imports a boot image on a schedule.
                  properties:
                    metadata:
                      description: ImportMetadata names an import template.
                      properties:
                        annotations:
                          additionalProperties:
                            type: string
                          type: object
                        finalizers:
                          items:
                            type: string
                          type: array
                        labels:
                          additionalProperties:
                            type: string
                          type: object
                        name:
                          type: string
                        namespace:
                          type: string
                      type: object
                    spec:
                      description: The spec of a CDI DataImportCron.
                      type: object
                      x-kubernetes-preserve-unknown-fields: true
                  type: object
                type: array
              defaultCPUModel:
                type: string
              defaultRuntimeClass:
                type: string
              deployVmConsoleProxy:
                type: boolean
              deployment:
                description: Deployment says where and how the stack's own parts run.
                properties:
                  applicationAwareConfig:
                    description: Has no effect.
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                  deployNetworkResourcesInjector:
                    description: Has no effect.
                    type: boolean
                  deployVmConsoleProxy:
                    type: boolean
                  logVerbosityConfig:
                    description: LogVerbosity sets log levels.
                    properties:
                      cdi:
                        format: int64
                        type: integer
                      kubevirt:
                        description: KubeVirtVerbosity sets log levels by component
                          and by node.
                        properties:
                          nodeVerbosity:
                            additionalProperties:
                              format: int64
                              type: integer
                            type: object
                          virtAPI:
                            format: int64
                            type: integer
                          virtController:
                            format: int64
                            type: integer
                          virtHandler:
                            format: int64
                            type: integer
                          virtLauncher:
                            format: int64
                            type: integer
                          virtOperator:
                            format: int64
                            type: integer
                          virtSynchronizationController:
                            format: int64
                            type: integer
                        type: object
                    type: object
                  nodePlacements:
                    description: NodePlacements choose nodes for the stack's own parts,
                      and for virtual machines.
                    properties:
                      infra:
                        description: Placement chooses nodes as a Pod's spec does.
                        properties:
                          affinity:
                            description: A Pod's affinity. The controller checks it.
                            type: object
                            x-kubernetes-preserve-unknown-fields: true
                          nodeSelector:
                            additionalProperties:
                              type: string
                            type: object
                          tolerations:
                            items:
                              description: |-
                                The pod this Toleration is attached to tolerates any taint that matches
                                the triple <key,value,effect> using the matching operator <operator>.
                              properties:
                                effect:
                                  description: |-
                                    Effect indicates the taint effect to match. Empty means match all taint effects.
                                    When specified, allowed values are NoSchedule, PreferNoSchedule and NoExecute.
                                  type: string
                                key:
                                  description: |-
                                    Key is the taint key that the toleration applies to. Empty means match all taint keys.
                                    If the key is empty, operator must be Exists; this combination means to match all values and all keys.
                                  type: string
                                operator:
                                  description: |-
                                    Operator represents a key's relationship to the value.
                                    Valid operators are Exists, Equal, Lt, and Gt. Defaults to Equal.
                                    Exists is equivalent to wildcard for value, so that a pod can
                                    tolerate all taints of a particular category.
                                    Lt and Gt perform numeric comparisons (requires feature gate TaintTolerationComparisonOperators).
                                  type: string
                                tolerationSeconds:
                                  description: |-
                                    TolerationSeconds represents the period of time the toleration (which must be
                                    of effect NoExecute, otherwise this field is ignored) tolerates the taint. By default,
                                    it is not set, which means tolerate the taint forever (do not evict). Zero and
                                    negative values will be treated as 0 (evict immediately) by the system.
                                  format: int64
                                  type: integer
                                value:
                                  description: |-
                                    Value is the taint value the toleration matches to.
                                    If the operator is Exists, the value should be empty, otherwise just a regular string.
                                  type: string
                              type: object
                            type: array
                        type: object
                      workload:
                        description: Placement chooses nodes as a Pod's spec does.
                        properties:
                          affinity:
                            description: A Pod's affinity. The controller checks it.
                            type: object
                            x-kubernetes-preserve-unknown-fields: true
                          nodeSelector:
                            additionalProperties:
                              type: string
                            type: object
                          tolerations:
                            items:
                              description: |-
                                The pod this Toleration is attached to tolerates any taint that matches
                                the triple <key,value,effect> using the matching operator <operator>.
                              properties:
                                effect:
                                  description: |-
                                    Effect indicates the taint effect to match. Empty means match all taint effects.
                                    When specified, allowed values are NoSchedule, PreferNoSchedule and NoExecute.
                                  type: string
                                key:
                                  description: |-
                                    Key is the taint key that the toleration applies to. Empty means match all taint keys.
                                    If the key is empty, operator must be Exists; this combination means to match all values and all keys.
                                  type: string
                                operator:
                                  description: |-
                                    Operator represents a key's relationship to the value.
                                    Valid operators are Exists, Equal, Lt, and Gt. Defaults to Equal.
                                    Exists is equivalent to wildcard for value, so that a pod can
                                    tolerate all taints of a particular category.
                                    Lt and Gt perform numeric comparisons (requires feature gate TaintTolerationComparisonOperators).
                                  type: string
                                tolerationSeconds:
                                  description: |-
                                    TolerationSeconds represents the period of time the toleration (which must be
                                    of effect NoExecute, otherwise this field is ignored) tolerates the taint. By default,
                                    it is not set, which means tolerate the taint forever (do not evict). Zero and
                                    negative values will be treated as 0 (evict immediately) by the system.
                                  format: int64
                                  type: integer
                                value:
                                  description: |-
                                    Value is the taint value the toleration matches to.
                                    If the operator is Exists, the value should be empty, otherwise just a regular string.
                                  type: string
                              type: object
                            type: array
                        type: object
                    type: object
                  uninstallStrategy:
                    description: 'Default: BlockUninstallIfWorkloadsExist.'
                    enum:
                    - BlockUninstallIfWorkloadsExist
                    - RemoveWorkloads
                    type: string
                type: object
              enableApplicationAwareQuota:
                description: Has no effect.
                type: boolean
              enableCommonBootImageImport:
                description: 'Default: true.'
                type: boolean
              evictionStrategy:
                description: 'One of None, LiveMigrate, LiveMigrateIfPossible and
                  External. Default: LiveMigrate with two or more workers, else None.'
                type: string
              featureGates:
                description: A list of {name, state}, or a map of booleans.
                x-kubernetes-preserve-unknown-fields: true
              filesystemOverhead:
                description: FilesystemOverhead is the share of a volume, from "0"
                  to "1", that is kept free.
                properties:
                  global:
                    type: string
                  storageClass:
                    additionalProperties:
                      type: string
                    type: object
                type: object
              higherWorkloadDensity:
                description: Density overcommits memory.
                properties:
                  memoryOvercommitPercentage:
                    description: 'Default: 100.'
                    format: int64
                    type: integer
                type: object
              hypervisors:
                description: Has no effect.
                items:
                  type: object
                  x-kubernetes-preserve-unknown-fields: true
                type: array
              infra:
                description: Component is the flat form of a placement.
                properties:
                  nodePlacement:
                    description: Placement chooses nodes as a Pod's spec does.
                    properties:
                      affinity:
                        description: A Pod's affinity. The controller checks it.
                        type: object
                        x-kubernetes-preserve-unknown-fields: true
                      nodeSelector:
                        additionalProperties:
                          type: string
                        type: object
                      tolerations:
                        items:
                          description: |-
                            The pod this Toleration is attached to tolerates any taint that matches
                            the triple <key,value,effect> using the matching operator <operator>.
                          properties:
                            effect:
                              description: |-
                                Effect indicates the taint effect to match. Empty means match all taint effects.
                                When specified, allowed values are NoSchedule, PreferNoSchedule and NoExecute.
                              type: string
                            key:
                              description: |-
                                Key is the taint key that the toleration applies to. Empty means match all taint keys.
                                If the key is empty, operator must be Exists; this combination means to match all values and all keys.
                              type: string
                            operator:
                              description: |-
                                Operator represents a key's relationship to the value.
                                Valid operators are Exists, Equal, Lt, and Gt. Defaults to Equal.
                                Exists is equivalent to wildcard for value, so that a pod can
                                tolerate all taints of a particular category.
                                Lt and Gt perform numeric comparisons (requires feature gate TaintTolerationComparisonOperators).
                              type: string
                            tolerationSeconds:
                              description: |-
                                TolerationSeconds represents the period of time the toleration (which must be
                                of effect NoExecute, otherwise this field is ignored) tolerates the taint. By default,
                                it is not set, which means tolerate the taint forever (do not evict). Zero and
                                negative values will be treated as 0 (evict immediately) by the system.
                              format: int64
                              type: integer
                            value:
                              description: |-
                                Value is the taint value the toleration matches to.
                                If the operator is Exists, the value should be empty, otherwise just a regular string.
                              type: string
                          type: object
                        type: array
                    type: object
                type: object
              instancetypeConfig:
                description: InstancetypeConfig says how machines refer to instance
                  types.
                properties:
                  referencePolicy:
                    description: One of reference, expand and expandAll.
                    type: string
                type: object
              ksmConfiguration:
                description: KSM chooses the nodes that merge identical pages. An
                  empty selector chooses all.
                properties:
                  nodeLabelSelector:
                    description: |-
                      A label selector is a label query over a set of resources. The result of matchLabels and
                      matchExpressions are ANDed. An empty label selector matches all objects. A null
                      label selector matches no objects.
                    properties:
                      matchExpressions:
                        description: matchExpressions is a list of label selector
                          requirements. The requirements are ANDed.
                        items:
                          description: |-
                            A label selector requirement is a selector that contains values, a key, and an operator that
                            relates the key and values.
                          properties:
                            key:
                              description: key is the label key that the selector
                                applies to.
                              type: string
                            operator:
                              description: |-
                                operator represents a key's relationship to a set of values.
                                Valid operators are In, NotIn, Exists and DoesNotExist.
                              type: string
                            values:
                              description: |-
                                values is an array of string values. If the operator is In or NotIn,
                                the values array must be non-empty. If the operator is Exists or DoesNotExist,
                                the values array must be empty. This array is replaced during a strategic
                                merge patch.
                              items:
                                type: string
                              type: array
                              x-kubernetes-list-type: atomic
                          required:
                          - key
                          - operator
                          type: object
                        type: array
                        x-kubernetes-list-type: atomic
                      matchLabels:
                        additionalProperties:
                          type: string
                        description: |-
                          matchLabels is a map of {key,value} pairs. A single {key,value} in the matchLabels
                          map is equivalent to an element of matchExpressions, whose key field is "key", the
                          operator is "In", and the values array contains only "value". The requirements are ANDed.
                        type: object
                    type: object
                    x-kubernetes-map-type: atomic
                type: object
              kubeMacPoolConfiguration:
                description: MACRange is where machines' addresses come from. Give
                  both ends or neither.
                properties:
                  rangeEnd:
                    type: string
                  rangeStart:
                    type: string
                type: object
              kubeSecondaryDNSNameServerIP:
                type: string
              liveMigrationConfig:
                description: LiveMigration limits migrations.
                properties:
                  allowAutoConverge:
                    type: boolean
                  allowPostCopy:
                    type: boolean
                  allowWorkloadDisruption:
                    type: boolean
                  bandwidthPerMigration:
                    description: Quantity is an amount such as 64Mi.
                    x-kubernetes-int-or-string: true
                  completionTimeoutPerGiB:
                    description: 'Seconds. Default: 20.'
                    format: int64
                    type: integer
                  network:
                    type: string
                  parallelMigrationsPerCluster:
                    description: 'Default: 5.'
                    format: int64
                    type: integer
                  parallelOutboundMigrationsPerNode:
                    description: 'Default: 1.'
                    format: int64
                    type: integer
                  progressTimeout:
                    description: 'Seconds. Default: 150.'
                    format: int64
                    type: integer
                type: object
              liveUpdateConfiguration:
                description: LiveUpdate limits what can be added to a running machine.
                properties:
                  maxCpuSockets:
                    format: int64
                    type: integer
                  maxGuest:
                    description: Quantity is an amount such as 64Mi.
                    x-kubernetes-int-or-string: true
                  maxHotplugRatio:
                    format: int64
                    type: integer
                type: object
              localStorageClassName:
                description: Has no effect.
                type: string
              logVerbosityConfig:
                description: LogVerbosity sets log levels.
                properties:
                  cdi:
                    format: int64
                    type: integer
                  kubevirt:
                    description: KubeVirtVerbosity sets log levels by component and
                      by node.
                    properties:
                      nodeVerbosity:
                        additionalProperties:
                          format: int64
                          type: integer
                        type: object
                      virtAPI:
                        format: int64
                        type: integer
                      virtController:
                        format: int64
                        type: integer
                      virtHandler:
                        format: int64
                        type: integer
                      virtLauncher:
                        format: int64
                        type: integer
                      virtOperator:
                        format: int64
                        type: integer
                      virtSynchronizationController:
                        format: int64
                        type: integer
                    type: object
                type: object
              mediatedDevicesConfiguration:
                description: MediatedDevices lists the types of mediated device to
                  create.
                properties:
                  enabled:
                    type: boolean
                  mediatedDeviceTypes:
                    items:
                      type: string
                    type: array
                  mediatedDevicesTypes:
                    description: The old spelling of mediatedDeviceTypes.
                    items:
                      type: string
                    type: array
                  nodeMediatedDeviceTypes:
                    items:
                      description: NodeMediatedTypes replaces the list on some nodes.
                      properties:
                        mediatedDeviceTypes:
                          items:
                            type: string
                          type: array
                        mediatedDevicesTypes:
                          description: The old spelling of mediatedDeviceTypes.
                          items:
                            type: string
                          type: array
                        nodeSelector:
                          additionalProperties:
                            type: string
                          type: object
                      required:
                      - nodeSelector
                      type: object
                    type: array
                type: object
              networkBinding:
                additionalProperties:
                  description: NetworkBinding is a plug-in that connects a machine's
                    interface.
                  properties:
                    computeResourceOverhead:
                      description: Resources are a container's requests and limits.
                      properties:
                        claims:
                          items:
                            description: ResourceClaim references one entry in PodSpec.ResourceClaims.
                            properties:
                              name:
                                description: |-
                                  Name must match the name of one entry in pod.spec.resourceClaims of
                                  the Pod where this field is used. It makes that resource available
                                  inside a container.
                                type: string
                              request:
                                description: |-
                                  Request is the name chosen for a request in the referenced claim.
                                  If empty, everything from the claim is made available, otherwise
                                  only the result of this request.
                                type: string
                            required:
                            - name
                            type: object
                          type: array
                        limits:
                          additionalProperties:
                            description: Quantity is an amount such as 64Mi.
                            x-kubernetes-int-or-string: true
                          type: object
                        requests:
                          additionalProperties:
                            description: Quantity is an amount such as 64Mi.
                            x-kubernetes-int-or-string: true
                          type: object
                      type: object
                    domainAttachmentType:
                      type: string
                    downwardAPI:
                      type: string
                    migration:
                      description: BindingMigration says that a binding survives migration,
                        and how.
                      properties:
                        method:
                          type: string
                      type: object
                    networkAttachmentDefinition:
                      type: string
                    sidecarImage:
                      type: string
                  type: object
                type: object
              networking:
                description: Networking configures the network add-ons.
                properties:
                  kubeMacPoolConfiguration:
                    description: MACRange is where machines' addresses come from.
                      Give both ends or neither.
                    properties:
                      rangeEnd:
                        type: string
                      rangeStart:
                        type: string
                    type: object
                  kubeSecondaryDNSNameServerIP:
                    type: string
                  networkBinding:
                    additionalProperties:
                      description: NetworkBinding is a plug-in that connects a machine's
                        interface.
                      properties:
                        computeResourceOverhead:
                          description: Resources are a container's requests and limits.
                          properties:
                            claims:
                              items:
                                description: ResourceClaim references one entry in
                                  PodSpec.ResourceClaims.
                                properties:
                                  name:
                                    description: |-
                                      Name must match the name of one entry in pod.spec.resourceClaims of
                                      the Pod where this field is used. It makes that resource available
                                      inside a container.
                                    type: string
                                  request:
                                    description: |-
                                      Request is the name chosen for a request in the referenced claim.
                                      If empty, everything from the claim is made available, otherwise
                                      only the result of this request.
                                    type: string
                                required:
                                - name
                                type: object
                              type: array
                            limits:
                              additionalProperties:
                                description: Quantity is an amount such as 64Mi.
                                x-kubernetes-int-or-string: true
                              type: object
                            requests:
                              additionalProperties:
                                description: Quantity is an amount such as 64Mi.
                                x-kubernetes-int-or-string: true
                              type: object
                          type: object
                        domainAttachmentType:
                          type: string
                        downwardAPI:
                          type: string
                        migration:
                          description: BindingMigration says that a binding survives
                            migration, and how.
                          properties:
                            method:
                              type: string
                          type: object
                        networkAttachmentDefinition:
                          type: string
                        sidecarImage:
                          type: string
                      type: object
                    type: object
                type: object
              observability:
                description: Has no effect.
                type: object
                x-kubernetes-preserve-unknown-fields: true
              obsoleteCPUs:
                description: ObsoleteCPUs lists processor models that no machine may
                  ask for.
                properties:
                  cpuModels:
                    items:
                      type: string
                    type: array
                  minCPUModel:
                    description: Has no effect.
                    type: string
                type: object
              permittedHostDevices:
                description: HostDevices lists what may be passed to virtual machines.
                properties:
                  mediatedDevices:
                    items:
                      description: MediatedDevice is chosen by the name of its type.
                      properties:
                        disabled:
                          type: boolean
                        externalResourceProvider:
                          type: boolean
                        mdevNameSelector:
                          type: string
                        resourceName:
                          type: string
                      required:
                      - mdevNameSelector
                      - resourceName
                      type: object
                    type: array
                  pciHostDevices:
                    items:
                      description: PCIDevice is chosen by VENDOR:PRODUCT.
                      properties:
                        disabled:
                          type: boolean
                        externalResourceProvider:
                          type: boolean
                        pciDeviceSelector:
                          type: string
                        resourceName:
                          type: string
                      required:
                      - pciDeviceSelector
                      - resourceName
                      type: object
                    type: array
                  usbHostDevices:
                    items:
                      description: USBDevice is chosen by its selectors.
                      properties:
                        disabled:
                          type: boolean
                        externalResourceProvider:
                          type: boolean
                        resourceName:
                          type: string
                        selectors:
                          items:
                            description: USBSelector names one USB product.
                            properties:
                              product:
                                type: string
                              vendor:
                                type: string
                            required:
                            - product
                            - vendor
                            type: object
                          type: array
                      required:
                      - resourceName
                      type: object
                    type: array
                type: object
              resourceRequirements:
                description: OperandResources is the flat home of three grouped fields.
                properties:
                  autoCPULimitNamespaceLabelSelector:
                    description: |-
                      A label selector is a label query over a set of resources. The result of matchLabels and
                      matchExpressions are ANDed. An empty label selector matches all objects. A null
                      label selector matches no objects.
                    properties:
                      matchExpressions:
                        description: matchExpressions is a list of label selector
                          requirements. The requirements are ANDed.
                        items:
                          description: |-
                            A label selector requirement is a selector that contains values, a key, and an operator that
                            relates the key and values.
                          properties:
                            key:
                              description: key is the label key that the selector
                                applies to.
                              type: string
                            operator:
                              description: |-
                                operator represents a key's relationship to a set of values.
                                Valid operators are In, NotIn, Exists and DoesNotExist.
                              type: string
                            values:
                              description: |-
                                values is an array of string values. If the operator is In or NotIn,
                                the values array must be non-empty. If the operator is Exists or DoesNotExist,
                                the values array must be empty. This array is replaced during a strategic
                                merge patch.
                              items:
                                type: string
                              type: array
                              x-kubernetes-list-type: atomic
                          required:
                          - key
                          - operator
                          type: object
                        type: array
                        x-kubernetes-list-type: atomic
                      matchLabels:
                        additionalProperties:
                          type: string
                        description: |-
                          matchLabels is a map of {key,value} pairs. A single {key,value} in the matchLabels
                          map is equivalent to an element of matchExpressions, whose key field is "key", the
                          operator is "In", and the values array contains only "value". The requirements are ANDed.
                        type: object
                    type: object
                    x-kubernetes-map-type: atomic
                  storageWorkloads:
                    description: Resources are a container's requests and limits.
                    properties:
                      claims:
                        items:
                          description: ResourceClaim references one entry in PodSpec.ResourceClaims.
                          properties:
                            name:
                              description: |-
                                Name must match the name of one entry in pod.spec.resourceClaims of
                                the Pod where this field is used. It makes that resource available
                                inside a container.
                              type: string
                            request:
                              description: |-
                                Request is the name chosen for a request in the referenced claim.
                                If empty, everything from the claim is made available, otherwise
                                only the result of this request.
                              type: string
                          required:
                          - name
                          type: object
                        type: array
                      limits:
                        additionalProperties:
                          description: Quantity is an amount such as 64Mi.
                          x-kubernetes-int-or-string: true
                        type: object
                      requests:
                        additionalProperties:
                          description: Quantity is an amount such as 64Mi.
                          x-kubernetes-int-or-string: true
                        type: object
                    type: object
                  vmiCPUAllocationRatio:
                    description: 'Virtual CPUs per requested one. Default: 10.'
                    format: int64
                    type: integer
                type: object
              roleAggregationStrategy:
                description: Has no effect.
                type: string
              scratchSpaceStorageClass:
                type: string
              security:
                description: Security configures every operand's certificates and
                  TLS.
                properties:
                  certConfig:
                    description: CertConfig sets the lives of the stack's self-signed
                      certificates.
                    properties:
                      ca:
                        description: 'Default: 48h, renewed 24h before the end.'
                        properties:
                          duration:
                            type: string
                          renewBefore:
                            type: string
                        type: object
                      server:
                        description: 'Default: 24h, renewed 12h before the end.'
                        properties:
                          duration:
                            type: string
                          renewBefore:
                            type: string
                        type: object
                    type: object
                  tlsSecurityProfile:
                    description: 'Default: the OpenShift cluster''s profile, else
                      Intermediate.'
                    properties:
                      custom:
                        description: CustomTLS is a profile of the user's own.
                        properties:
                          ciphers:
                            description: In OpenSSL's spelling.
                            items:
                              type: string
                            type: array
                          minTLSVersion:
                            description: From VersionTLS10 to VersionTLS13.
                            type: string
                        type: object
                      intermediate:
                        description: Marker means something by being present.
                        type: object
                      modern:
                        description: Marker means something by being present.
                        type: object
                      old:
                        description: Marker means something by being present.
                        type: object
                      type:
                        description: One of Old, Intermediate, Modern and Custom.
                        type: string
                    type: object
                type: object
              storage:
                description: Storage configures CDI.
                properties:
                  filesystemOverhead:
                    description: FilesystemOverhead is the share of a volume, from
                      "0" to "1", that is kept free.
                    properties:
                      global:
                        type: string
                      storageClass:
                        additionalProperties:
                          type: string
                        type: object
                    type: object
                  persistentReservationConfiguration:
                    description: Switch turns one feature on or off.
                    properties:
                      enabled:
                        type: boolean
                    type: object
                  scratchSpaceStorageClass:
                    type: string
                  storageImport:
                    description: StorageImport configures the import of disk images.
                    properties:
                      insecureRegistries:
                        items:
                          type: string
                        type: array
                    type: object
                  vmStateStorageClass:
                    type: string
                  workloadResourceRequirements:
                    description: Resources are a container's requests and limits.
                    properties:
                      claims:
                        items:
                          description: ResourceClaim references one entry in PodSpec.ResourceClaims.
                          properties:
                            name:
                              description: |-
                                Name must match the name of one entry in pod.spec.resourceClaims of
                                the Pod where this field is used. It makes that resource available
                                inside a container.
                              type: string
                            request:
                              description: |-
                                Request is the name chosen for a request in the referenced claim.
                                If empty, everything from the claim is made available, otherwise
                                only the result of this request.
                              type: string
                          required:
                          - name
                          type: object
                        type: array
                      limits:
                        additionalProperties:
                          description: Quantity is an amount such as 64Mi.
                          x-kubernetes-int-or-string: true
                        type: object
                      requests:
                        additionalProperties:
                          description: Quantity is an amount such as 64Mi.
                          x-kubernetes-int-or-string: true
                        type: object
                    type: object
                type: object
              storageImport:
                description: StorageImport configures the import of disk images.
                properties:
                  insecureRegistries:
                    items:
                      type: string
                    type: array
                type: object
              tektonPipelinesNamespace:
                description: Has no effect.
                type: string
              tektonTasksNamespace:
                description: Has no effect.
                type: string
              tlsSecurityProfile:
                description: 'Default: the OpenShift cluster''s profile, else Intermediate.'
                properties:
                  custom:
                    description: CustomTLS is a profile of the user's own.
                    properties:
                      ciphers:
                        description: In OpenSSL's spelling.
                        items:
                          type: string
                        type: array
                      minTLSVersion:
                        description: From VersionTLS10 to VersionTLS13.
                        type: string
                    type: object
                  intermediate:
                    description: Marker means something by being present.
                    type: object
                  modern:
                    description: Marker means something by being present.
                    type: object
                  old:
                    description: Marker means something by being present.
                    type: object
                  type:
                    description: One of Old, Intermediate, Modern and Custom.
                    type: string
                type: object
              tuningPolicy:
                description: With "annotation", client rate limits come from the annotation
                  hco.kubevirt.io/tuningPolicy.
                type: string
              uninstallStrategy:
                description: 'Default: BlockUninstallIfWorkloadsExist.'
                enum:
                - BlockUninstallIfWorkloadsExist
                - RemoveWorkloads
                type: string
              vddkInitImage:
                description: Has no effect.
                type: string
              version:
                description: Has no effect.
                type: string
              virtualMachineOptions:
                description: MachineSwitches turn features off in every virtual machine.
                properties:
                  disableFreePageReporting:
                    type: boolean
                  disableSerialConsoleLog:
                    type: boolean
                type: object
              virtualization:
                description: Virtualization configures KubeVirt.
                properties:
                  autoCPULimitNamespaceLabelSelector:
                    description: |-
                      A label selector is a label query over a set of resources. The result of matchLabels and
                      matchExpressions are ANDed. An empty label selector matches all objects. A null
                      label selector matches no objects.
                    properties:
                      matchExpressions:
                        description: matchExpressions is a list of label selector
                          requirements. The requirements are ANDed.
                        items:
                          description: |-
                            A label selector requirement is a selector that contains values, a key, and an operator that
                            relates the key and values.
                          properties:
                            key:
                              description: key is the label key that the selector
                                applies to.
                              type: string
                            operator:
                              description: |-
                                operator represents a key's relationship to a set of values.
                                Valid operators are In, NotIn, Exists and DoesNotExist.
                              type: string
                            values:
                              description: |-
                                values is an array of string values. If the operator is In or NotIn,
                                the values array must be non-empty. If the operator is Exists or DoesNotExist,
                                the values array must be empty. This array is replaced during a strategic
                                merge patch.
                              items:
                                type: string
                              type: array
                              x-kubernetes-list-type: atomic
                          required:
                          - key
                          - operator
                          type: object
                        type: array
                        x-kubernetes-list-type: atomic
                      matchLabels:
                        additionalProperties:
                          type: string
                        description: |-
                          matchLabels is a map of {key,value} pairs. A single {key,value} in the matchLabels
                          map is equivalent to an element of matchExpressions, whose key field is "key", the
                          operator is "In", and the values array contains only "value". The requirements are ANDed.
                        type: object
                    type: object
                    x-kubernetes-map-type: atomic
                  changedBlockTrackingLabelSelectors:
                    description: Has no effect.
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                  evictionStrategy:
                    description: 'One of None, LiveMigrate, LiveMigrateIfPossible
                      and External. Default: LiveMigrate with two or more workers,
                      else None.'
                    type: string
                  higherWorkloadDensity:
                    description: Density overcommits memory.
                    properties:
                      memoryOvercommitPercentage:
                        description: 'Default: 100.'
                        format: int64
                        type: integer
                    type: object
                  hypervisors:
                    description: Has no effect.
                    items:
                      type: object
                      x-kubernetes-preserve-unknown-fields: true
                    type: array
                  ksmConfiguration:
                    description: KSM chooses the nodes that merge identical pages.
                      An empty selector chooses all.
                    properties:
                      nodeLabelSelector:
                        description: |-
                          A label selector is a label query over a set of resources. The result of matchLabels and
                          matchExpressions are ANDed. An empty label selector matches all objects. A null
                          label selector matches no objects.
                        properties:
                          matchExpressions:
                            description: matchExpressions is a list of label selector
                              requirements. The requirements are ANDed.
                            items:
                              description: |-
                                A label selector requirement is a selector that contains values, a key, and an operator that
                                relates the key and values.
                              properties:
                                key:
                                  description: key is the label key that the selector
                                    applies to.
                                  type: string
                                operator:
                                  description: |-
                                    operator represents a key's relationship to a set of values.
                                    Valid operators are In, NotIn, Exists and DoesNotExist.
                                  type: string
                                values:
                                  description: |-
                                    values is an array of string values. If the operator is In or NotIn,
                                    the values array must be non-empty. If the operator is Exists or DoesNotExist,
                                    the values array must be empty. This array is replaced during a strategic
                                    merge patch.
                                  items:
                                    type: string
                                  type: array
                                  x-kubernetes-list-type: atomic
                              required:
                              - key
                              - operator
                              type: object
                            type: array
                            x-kubernetes-list-type: atomic
                          matchLabels:
                            additionalProperties:
                              type: string
                            description: |-
                              matchLabels is a map of {key,value} pairs. A single {key,value} in the matchLabels
                              map is equivalent to an element of matchExpressions, whose key field is "key", the
                              operator is "In", and the values array contains only "value". The requirements are ANDed.
                            type: object
                        type: object
                        x-kubernetes-map-type: atomic
                    type: object
                  liveMigrationConfig:
                    description: LiveMigration limits migrations.
                    properties:
                      allowAutoConverge:
                        type: boolean
                      allowPostCopy:
                        type: boolean
                      allowWorkloadDisruption:
                        type: boolean
                      bandwidthPerMigration:
                        description: Quantity is an amount such as 64Mi.
                        x-kubernetes-int-or-string: true
                      completionTimeoutPerGiB:
                        description: 'Seconds. Default: 20.'
                        format: int64
                        type: integer
                      network:
                        type: string
                      parallelMigrationsPerCluster:
                        description: 'Default: 5.'
                        format: int64
                        type: integer
                      parallelOutboundMigrationsPerNode:
                        description: 'Default: 1.'
                        format: int64
                        type: integer
                      progressTimeout:
                        description: 'Seconds. Default: 150.'
                        format: int64
                        type: integer
                    type: object
                  liveUpdateConfiguration:
                    description: LiveUpdate limits what can be added to a running
                      machine.
                    properties:
                      maxCpuSockets:
                        format: int64
                        type: integer
                      maxGuest:
                        description: Quantity is an amount such as 64Mi.
                        x-kubernetes-int-or-string: true
                      maxHotplugRatio:
                        format: int64
                        type: integer
                    type: object
                  mediatedDevicesConfiguration:
                    description: MediatedDevices lists the types of mediated device
                      to create.
                    properties:
                      enabled:
                        type: boolean
                      mediatedDeviceTypes:
                        items:
                          type: string
                        type: array
                      mediatedDevicesTypes:
                        description: The old spelling of mediatedDeviceTypes.
                        items:
                          type: string
                        type: array
                      nodeMediatedDeviceTypes:
                        items:
                          description: NodeMediatedTypes replaces the list on some
                            nodes.
                          properties:
                            mediatedDeviceTypes:
                              items:
                                type: string
                              type: array
                            mediatedDevicesTypes:
                              description: The old spelling of mediatedDeviceTypes.
                              items:
                                type: string
                              type: array
                            nodeSelector:
                              additionalProperties:
                                type: string
                              type: object
                          required:
                          - nodeSelector
                          type: object
                        type: array
                    type: object
                  obsoleteCPUModels:
                    description: Added to the built-in list.
                    items:
                      type: string
                    type: array
                  permittedHostDevices:
                    description: HostDevices lists what may be passed to virtual machines.
                    properties:
                      mediatedDevices:
                        items:
                          description: MediatedDevice is chosen by the name of its
                            type.
                          properties:
                            disabled:
                              type: boolean
                            externalResourceProvider:
                              type: boolean
                            mdevNameSelector:
                              type: string
                            resourceName:
                              type: string
                          required:
                          - mdevNameSelector
                          - resourceName
                          type: object
                        type: array
                      pciHostDevices:
                        items:
                          description: PCIDevice is chosen by VENDOR:PRODUCT.
                          properties:
                            disabled:
                              type: boolean
                            externalResourceProvider:
                              type: boolean
                            pciDeviceSelector:
                              type: string
                            resourceName:
                              type: string
                          required:
                          - pciDeviceSelector
                          - resourceName
                          type: object
                        type: array
                      usbHostDevices:
                        items:
                          description: USBDevice is chosen by its selectors.
                          properties:
                            disabled:
                              type: boolean
                            externalResourceProvider:
                              type: boolean
                            resourceName:
                              type: string
                            selectors:
                              items:
                                description: USBSelector names one USB product.
                                properties:
                                  product:
                                    type: string
                                  vendor:
                                    type: string
                                required:
                                - product
                                - vendor
                                type: object
                              type: array
                          required:
                          - resourceName
                          type: object
                        type: array
                    type: object
                  roleAggregationStrategy:
                    description: Has no effect.
                    type: string
                  tuningPolicy:
                    description: With "annotation", client rate limits come from the
                      annotation hco.kubevirt.io/tuningPolicy.
                    type: string
                  virtualMachineOptions:
                    description: MachineOptions are defaults for every virtual machine.
                    properties:
                      defaultCPUModel:
                        type: string
                      defaultRuntimeClass:
                        type: string
                      disableFreePageReporting:
                        type: boolean
                      disableSerialConsoleLog:
                        type: boolean
                    type: object
                  vmiCPUAllocationRatio:
                    description: 'Virtual CPUs per requested one. Default: 10.'
                    format: int64
                    type: integer
                  workloadUpdateStrategy:
                    description: WorkloadUpdate says how running machines move to
                      a new KubeVirt.
                    properties:
                      batchEvictionInterval:
                        description: 'Default: 1m0s.'
                        type: string
                      batchEvictionSize:
                        description: 'Default: 10.'
                        format: int64
                        type: integer
                      workloadUpdateMethods:
                        description: 'LiveMigrate, Evict or both. An empty list means
                          never. Default: LiveMigrate.'
                        items:
                          type: string
                        type: array
                    type: object
                type: object
              vmStateStorageClass:
                type: string
              workloadSources:
                description: WorkloadSources configures templates, instance types
                  and boot images.
                properties:
                  commonBootImageNamespace:
                    type: string
                  commonInstancetypesDeployment:
                    description: Switch turns one feature on or off.
                    properties:
                      enabled:
                        type: boolean
                    type: object
                  commonTemplatesNamespace:
                    description: 'Default: openshift.'
                    type: string
                  dataImportCronTemplates:
                    items:
                      description: ImportTemplate imports a boot image on a schedule.
                      properties:
                        metadata:
                          description: ImportMetadata names an import template.
                          properties:
                            annotations:
                              additionalProperties:
                                type: string
                              type: object
                            finalizers:
                              items:
                                type: string
                              type: array
                            labels:
                              additionalProperties:
                                type: string
                              type: object
                            name:
                              type: string
                            namespace:
                              type: string
                          type: object
                        spec:
                          description: The spec of a CDI DataImportCron.
                          type: object
                          x-kubernetes-preserve-unknown-fields: true
                      type: object
                    type: array
                  enableCommonBootImageImport:
                    description: 'Default: true.'
                    type: boolean
                  enableMultiArchBootImageImport:
                    description: Has no effect.
                    type: boolean
                  instancetypeConfig:
                    description: InstancetypeConfig says how machines refer to instance
                      types.
                    properties:
                      referencePolicy:
                        description: One of reference, expand and expandAll.
                        type: string
                    type: object
                type: object
              workloadUpdateStrategy:
                description: WorkloadUpdate says how running machines move to a new
                  KubeVirt.
                properties:
                  batchEvictionInterval:
                    description: 'Default: 1m0s.'
                    type: string
                  batchEvictionSize:
                    description: 'Default: 10.'
                    format: int64
                    type: integer
                  workloadUpdateMethods:
                    description: 'LiveMigrate, Evict or both. An empty list means
                      never. Default: LiveMigrate.'
                    items:
                      type: string
                    type: array
                type: object
              workloads:
                description: Component is the flat form of a placement.
                properties:
                  nodePlacement:
                    description: Placement chooses nodes as a Pod's spec does.
                    properties:
                      affinity:
                        description: A Pod's affinity. The controller checks it.
                        type: object
                        x-kubernetes-preserve-unknown-fields: true
                      nodeSelector:
                        additionalProperties:
                          type: string
                        type: object
                      tolerations:
                        items:
                          description: |-
                            The pod this Toleration is attached to tolerates any taint that matches
                            the triple <key,value,effect> using the matching operator <operator>.
                          properties:
                            effect:
                              description: |-
                                Effect indicates the taint effect to match. Empty means match all taint effects.
                                When specified, allowed values are NoSchedule, PreferNoSchedule and NoExecute.
                              type: string
                            key:
                              description: |-
                                Key is the taint key that the toleration applies to. Empty means match all taint keys.
                                If the key is empty, operator must be Exists; this combination means to match all values and all keys.
                              type: string
                            operator:
                              description: |-
                                Operator represents a key's relationship to the value.
                                Valid operators are Exists, Equal, Lt, and Gt. Defaults to Equal.
                                Exists is equivalent to wildcard for value, so that a pod can
                                tolerate all taints of a particular category.
                                Lt and Gt perform numeric comparisons (requires feature gate TaintTolerationComparisonOperators).
                              type: string
                            tolerationSeconds:
                              description: |-
                                TolerationSeconds represents the period of time the toleration (which must be
                                of effect NoExecute, otherwise this field is ignored) tolerates the taint. By default,
                                it is not set, which means tolerate the taint forever (do not evict). Zero and
                                negative values will be treated as 0 (evict immediately) by the system.
                              format: int64
                              type: integer
                            value:
                              description: |-
                                Value is the taint value the toleration matches to.
                                If the operator is Exists, the value should be empty, otherwise just a regular string.
                              type: string
                          type: object
                        type: array
                    type: object
                type: object
            type: object
          status:
            description: Status folds the operands' health into one.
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
              dataImportCronTemplates:
                description: The import templates in effect.
                items:
                  description: ImportTemplateStatus is an import template and its
                    origin.
                  properties:
                    metadata:
                      description: ImportMetadata names an import template.
                      properties:
                        annotations:
                          additionalProperties:
                            type: string
                          type: object
                        finalizers:
                          items:
                            type: string
                          type: array
                        labels:
                          additionalProperties:
                            type: string
                          type: object
                        name:
                          type: string
                        namespace:
                          type: string
                      type: object
                    spec:
                      description: The spec of a CDI DataImportCron.
                      type: object
                      x-kubernetes-preserve-unknown-fields: true
                    status:
                      description: ImportOrigin says whether a template is a stock
                        one, and whether the spec replaces it.
                      properties:
                        commonTemplate:
                          type: boolean
                        modified:
                          type: boolean
                      type: object
                  type: object
                type: array
              dataImportSchedule:
                description: When the stock boot images are imported.
                type: string
              infrastructureHighlyAvailable:
                description: Whether two or more nodes are labelled as workers.
                type: boolean
              nodeInfo:
                description: NodeInfo lists the nodes' processor architectures.
                properties:
                  controlPlaneArchitectures:
                    items:
                      type: string
                    type: array
                  defaultWorkloadArchitecture:
                    type: string
                  workloadsArchitectures:
                    items:
                      type: string
                    type: array
                type: object
              observedGeneration:
                format: int64
                type: integer
              relatedObjects:
                description: The operands that exist and are managed now.
                items:
                  description: ObjectReference contains enough information to let
                    you inspect or modify the referred object.
                  properties:
                    apiVersion:
                      description: API version of the referent.
                      type: string
                    fieldPath:
                      description: |-
                        If referring to a piece of an object instead of an entire object, this string
                        should contain a valid JSON/Go field access statement, such as desiredState.manifest.containers[2].
                        For example, if the object reference is to a container within a pod, this would take on a value like:
                        "spec.containers{name}" (where "name" refers to the name of the container that triggered
                        the event) or if no container name is specified "spec.containers[2]" (container with
                        index 2 in this pod). This syntax is chosen only to have some well-defined way of
                        referencing a part of an object.
                      type: string
                    kind:
                      description: |-
                        Kind of the referent.
                        More info: https://git.k8s.io/community/contributors/devel/sig-architecture/api-conventions.md#types-kinds
                      type: string
                    name:
                      description: |-
                        Name of the referent.
                        More info: https://kubernetes.io/docs/concepts/overview/working-with-objects/names/#names
                      type: string
                    namespace:
                      description: |-
                        Namespace of the referent.
                        More info: https://kubernetes.io/docs/concepts/overview/working-with-objects/namespaces/
                      type: string
                    resourceVersion:
                      description: |-
                        Specific resourceVersion to which this reference is made, if any.
                        More info: https://git.k8s.io/community/contributors/devel/sig-architecture/api-conventions.md#concurrency-control-and-consistency
                      type: string
                    uid:
                      description: |-
                        UID of the referent.
                        More info: https://kubernetes.io/docs/concepts/overview/working-with-objects/names/#uids
                      type: string
                  type: object
                  x-kubernetes-map-type: atomic
                type: array
              systemHealthStatus:
                description: One of healthy, warning and error.
                type: string
              versions:
                description: The release that last finished an install or upgrade.
                items:
                  description: Version is the release of one component.
                  properties:
                    name:
                      type: string
                    version:
                      type: string
                  type: object
                type: array
            type: object
        type: object
    served: true
    storage: false
    subresources:
      status: {}
  - additionalPrinterColumns:
    - jsonPath: .metadata.annotations.rackwake\.dev/cluster
      name: Cluster
      type: string
    - jsonPath: .status.conditions[?(@.type=="Available")].status
      name: Available
      type: string
    - jsonPath: .status.systemHealthStatus
      name: Health
      type: string
    - jsonPath: .status.conditions[?(@.type=="ReconcileComplete")].reason
      name: Reconcile
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    name: v1beta1
    schema:
      openAPIV3Schema:
        description: HyperConverged configures a virtualization stack, and shows its
          health.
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
            description: |-
              Spec takes the grouped fields of v1, the flat ones of v1beta1 and the two of
              v1alpha1. A grouped field wins over its flat twin. Defaults are not shown.
            properties:
              BareMetalPlatform:
                description: Makes Block the default volume mode in the ConfigMap
                  of storage defaults.
                type: boolean
              CommonInstancetypesDeployment:
                description: Switch turns one feature on or off.
                properties:
                  enabled:
                    type: boolean
                type: object
              LocalStorageClassName:
                description: 'The local class in the ConfigMap of storage defaults.
                  Default: local-sc.'
                type: string
              applicationAwareConfig:
                description: Has no effect.
                type: object
                x-kubernetes-preserve-unknown-fields: true
              certConfig:
                description: CertConfig sets the lives of the stack's self-signed
                  certificates.
                properties:
                  ca:
                    description: 'Default: 48h, renewed 24h before the end.'
                    properties:
                      duration:
                        type: string
                      renewBefore:
                        type: string
                    type: object
                  server:
                    description: 'Default: 24h, renewed 12h before the end.'
                    properties:
                      duration:
                        type: string
                      renewBefore:
                        type: string
                    type: object
                type: object
              changedBlockTrackingLabelSelectors:
                description: Has no effect.
                type: object
                x-kubernetes-preserve-unknown-fields: true
              commonBootImageNamespace:
                type: string
              commonTemplatesNamespace:
                description: 'Default: openshift.'
                type: string
              dataImportCronTemplates:
                items:
                  description: ImportTemplate imports a boot image on a schedule.
                  properties:
                    metadata:
                      description: ImportMetadata names an import template.
                      properties:
                        annotations:
                          additionalProperties:
                            type: string
                          type: object
                        finalizers:
                          items:
                            type: string
                          type: array
                        labels:
                          additionalProperties:
                            type: string
                          type: object
                        name:
                          type: string
                        namespace:
                          type: string
                      type: object
                    spec:
                      description: The spec of a CDI DataImportCron.
                      type: object
                      x-kubernetes-preserve-unknown-fields: true
                  type: object
                type: array
              defaultCPUModel:
                type: string
              defaultRuntimeClass:
                type: string
              deployVmConsoleProxy:
                type: boolean
              deployment:
                description: Deployment says where and how the stack's own parts run.
                properties:
                  applicationAwareConfig:
                    description: Has no effect.
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                  deployNetworkResourcesInjector:
                    description: Has no effect.
                    type: boolean
                  deployVmConsoleProxy:
                    type: boolean
                  logVerbosityConfig:
                    description: LogVerbosity sets log levels.
                    properties:
                      cdi:
                        format: int64
                        type: integer
                      kubevirt:
                        description: KubeVirtVerbosity sets log levels by component
                          and by node.
                        properties:
                          nodeVerbosity:
                            additionalProperties:
                              format: int64
                              type: integer
                            type: object
                          virtAPI:
                            format: int64
                            type: integer
                          virtController:
                            format: int64
                            type: integer
                          virtHandler:
                            format: int64
                            type: integer
                          virtLauncher:
                            format: int64
                            type: integer
                          virtOperator:
                            format: int64
                            type: integer
                          virtSynchronizationController:
                            format: int64
                            type: integer
                        type: object
                    type: object
                  nodePlacements:
                    description: NodePlacements choose nodes for the stack's own parts,
                      and for virtual machines.
                    properties:
                      infra:
                        description: Placement chooses nodes as a Pod's spec does.
                        properties:
                          affinity:
                            description: A Pod's affinity. The controller checks it.
                            type: object
                            x-kubernetes-preserve-unknown-fields: true
                          nodeSelector:
                            additionalProperties:
                              type: string
                            type: object
                          tolerations:
                            items:
                              description: |-
                                The pod this Toleration is attached to tolerates any taint that matches
                                the triple <key,value,effect> using the matching operator <operator>.
                              properties:
                                effect:
                                  description: |-
                                    Effect indicates the taint effect to match. Empty means match all taint effects.
                                    When specified, allowed values are NoSchedule, PreferNoSchedule and NoExecute.
                                  type: string
                                key:
                                  description: |-
                                    Key is the taint key that the toleration applies to. Empty means match all taint keys.
                                    If the key is empty, operator must be Exists; this combination means to match all values and all keys.
                                  type: string
                                operator:
                                  description: |-
                                    Operator represents a key's relationship to the value.
                                    Valid operators are Exists, Equal, Lt, and Gt. Defaults to Equal.
                                    Exists is equivalent to wildcard for value, so that a pod can
                                    tolerate all taints of a particular category.
                                    Lt and Gt perform numeric comparisons (requires feature gate TaintTolerationComparisonOperators).
                                  type: string
                                tolerationSeconds:
                                  description: |-
                                    TolerationSeconds represents the period of time the toleration (which must be
                                    of effect NoExecute, otherwise this field is ignored) tolerates the taint. By default,
                                    it is not set, which means tolerate the taint forever (do not evict). Zero and
                                    negative values will be treated as 0 (evict immediately) by the system.
                                  format: int64
                                  type: integer
                                value:
                                  description: |-
                                    Value is the taint value the toleration matches to.
                                    If the operator is Exists, the value should be empty, otherwise just a regular string.
                                  type: string
                              type: object
                            type: array
                        type: object
                      workload:
                        description: Placement chooses nodes as a Pod's spec does.
                        properties:
                          affinity:
                            description: A Pod's affinity. The controller checks it.
                            type: object
                            x-kubernetes-preserve-unknown-fields: true
                          nodeSelector:
                            additionalProperties:
                              type: string
                            type: object
                          tolerations:
                            items:
                              description: |-
                                The pod this Toleration is attached to tolerates any taint that matches
                                the triple <key,value,effect> using the matching operator <operator>.
                              properties:
                                effect:
                                  description: |-
                                    Effect indicates the taint effect to match. Empty means match all taint effects.
                                    When specified, allowed values are NoSchedule, PreferNoSchedule and NoExecute.
                                  type: string
                                key:
                                  description: |-
                                    Key is the taint key that the toleration applies to. Empty means match all taint keys.
                                    If the key is empty, operator must be Exists; this combination means to match all values and all keys.
                                  type: string
                                operator:
                                  description: |-
                                    Operator represents a key's relationship to the value.
                                    Valid operators are Exists, Equal, Lt, and Gt. Defaults to Equal.
                                    Exists is equivalent to wildcard for value, so that a pod can
                                    tolerate all taints of a particular category.
                                    Lt and Gt perform numeric comparisons (requires feature gate TaintTolerationComparisonOperators).
                                  type: string
                                tolerationSeconds:
                                  description: |-
                                    TolerationSeconds represents the period of time the toleration (which must be
                                    of effect NoExecute, otherwise this field is ignored) tolerates the taint. By default,
                                    it is not set, which means tolerate the taint forever (do not evict). Zero and
                                    negative values will be treated as 0 (evict immediately) by the system.
                                  format: int64
                                  type: integer
                                value:
                                  description: |-
                                    Value is the taint value the toleration matches to.
                                    If the operator is Exists, the value should be empty, otherwise just a regular string.
                                  type: string
                              type: object
                            type: array
                        type: object
                    type: object
                  uninstallStrategy:
                    description: 'Default: BlockUninstallIfWorkloadsExist.'
                    enum:
                    - BlockUninstallIfWorkloadsExist
                    - RemoveWorkloads
                    type: string
                type: object
              enableApplicationAwareQuota:
                description: Has no effect.
                type: boolean
              enableCommonBootImageImport:
                description: 'Default: true.'
                type: boolean
              evictionStrategy:
                description: 'One of None, LiveMigrate, LiveMigrateIfPossible and
                  External. Default: LiveMigrate with two or more workers, else None.'
                type: string
              featureGates:
                description: A list of {name, state}, or a map of booleans.
                x-kubernetes-preserve-unknown-fields: true
              filesystemOverhead:
                description: FilesystemOverhead is the share of a volume, from "0"
                  to "1", that is kept free.
                properties:
                  global:
                    type: string
                  storageClass:
                    additionalProperties:
                      type: string
                    type: object
                type: object
              higherWorkloadDensity:
                description: Density overcommits memory.
                properties:
                  memoryOvercommitPercentage:
                    description: 'Default: 100.'
                    format: int64
                    type: integer
                type: object
              hypervisors:
                description: Has no effect.
                items:
                  type: object
                  x-kubernetes-preserve-unknown-fields: true
                type: array
              infra:
                description: Component is the flat form of a placement.
                properties:
                  nodePlacement:
                    description: Placement chooses nodes as a Pod's spec does.
                    properties:
                      affinity:
                        description: A Pod's affinity. The controller checks it.
                        type: object
                        x-kubernetes-preserve-unknown-fields: true
                      nodeSelector:
                        additionalProperties:
                          type: string
                        type: object
                      tolerations:
                        items:
                          description: |-
                            The pod this Toleration is attached to tolerates any taint that matches
                            the triple <key,value,effect> using the matching operator <operator>.
                          properties:
                            effect:
                              description: |-
                                Effect indicates the taint effect to match. Empty means match all taint effects.
                                When specified, allowed values are NoSchedule, PreferNoSchedule and NoExecute.
                              type: string
                            key:
                              description: |-
                                Key is the taint key that the toleration applies to. Empty means match all taint keys.
                                If the key is empty, operator must be Exists; this combination means to match all values and all keys.
                              type: string
                            operator:
                              description: |-
                                Operator represents a key's relationship to the value.
                                Valid operators are Exists, Equal, Lt, and Gt. Defaults to Equal.
                                Exists is equivalent to wildcard for value, so that a pod can
                                tolerate all taints of a particular category.
                                Lt and Gt perform numeric comparisons (requires feature gate TaintTolerationComparisonOperators).
                              type: string
                            tolerationSeconds:
                              description: |-
                                TolerationSeconds represents the period of time the toleration (which must be
                                of effect NoExecute, otherwise this field is ignored) tolerates the taint. By default,
                                it is not set, which means tolerate the taint forever (do not evict). Zero and
                                negative values will be treated as 0 (evict immediately) by the system.
                              format: int64
                              type: integer
                            value:
                              description: |-
                                Value is the taint value the toleration matches to.
                                If the operator is Exists, the value should be empty, otherwise just a regular string.
                              type: string
                          type: object
                        type: array
                    type: object
                type: object
              instancetypeConfig:
                description: InstancetypeConfig says how machines refer to instance
                  types.
                properties:
                  referencePolicy:
                    description: One of reference, expand and expandAll.
                    type: string
                type: object
              ksmConfiguration:
                description: KSM chooses the nodes that merge identical pages. An
                  empty selector chooses all.
                properties:
                  nodeLabelSelector:
                    description: |-
                      A label selector is a label query over a set of resources. The result of matchLabels and
                      matchExpressions are ANDed. An empty label selector matches all objects. A null
                      label selector matches no objects.
                    properties:
                      matchExpressions:
                        description: matchExpressions is a list of label selector
                          requirements. The requirements are ANDed.
                        items:
                          description: |-
                            A label selector requirement is a selector that contains values, a key, and an operator that
                            relates the key and values.
                          properties:
                            key:
                              description: key is the label key that the selector
                                applies to.
                              type: string
                            operator:
                              description: |-
                                operator represents a key's relationship to a set of values.
                                Valid operators are In, NotIn, Exists and DoesNotExist.
                              type: string
                            values:
                              description: |-
                                values is an array of string values. If the operator is In or NotIn,
                                the values array must be non-empty. If the operator is Exists or DoesNotExist,
                                the values array must be empty. This array is replaced during a strategic
                                merge patch.
                              items:
                                type: string
                              type: array
                              x-kubernetes-list-type: atomic
                          required:
                          - key
                          - operator
                          type: object
                        type: array
                        x-kubernetes-list-type: atomic
                      matchLabels:
                        additionalProperties:
                          type: string
                        description: |-
                          matchLabels is a map of {key,value} pairs. A single {key,value} in the matchLabels
                          map is equivalent to an element of matchExpressions, whose key field is "key", the
                          operator is "In", and the values array contains only "value". The requirements are ANDed.
                        type: object
                    type: object
                    x-kubernetes-map-type: atomic
                type: object
              kubeMacPoolConfiguration:
                description: MACRange is where machines' addresses come from. Give
                  both ends or neither.
                properties:
                  rangeEnd:
                    type: string
                  rangeStart:
                    type: string
                type: object
              kubeSecondaryDNSNameServerIP:
                type: string
              liveMigrationConfig:
                description: LiveMigration limits migrations.
                properties:
                  allowAutoConverge:
                    type: boolean
                  allowPostCopy:
                    type: boolean
                  allowWorkloadDisruption:
                    type: boolean
                  bandwidthPerMigration:
                    description: Quantity is an amount such as 64Mi.
                    x-kubernetes-int-or-string: true
                  completionTimeoutPerGiB:
                    description: 'Seconds. Default: 20.'
                    format: int64
                    type: integer
                  network:
                    type: string
                  parallelMigrationsPerCluster:
                    description: 'Default: 5.'
                    format: int64
                    type: integer
                  parallelOutboundMigrationsPerNode:
                    description: 'Default: 1.'
                    format: int64
                    type: integer
                  progressTimeout:
                    description: 'Seconds. Default: 150.'
                    format: int64
                    type: integer
                type: object
              liveUpdateConfiguration:
                description: LiveUpdate limits what can be added to a running machine.
                properties:
                  maxCpuSockets:
                    format: int64
                    type: integer
                  maxGuest:
                    description: Quantity is an amount such as 64Mi.
                    x-kubernetes-int-or-string: true
                  maxHotplugRatio:
                    format: int64
                    type: integer
                type: object
              localStorageClassName:
                description: Has no effect.
                type: string
              logVerbosityConfig:
                description: LogVerbosity sets log levels.
                properties:
                  cdi:
                    format: int64
                    type: integer
                  kubevirt:
                    description: KubeVirtVerbosity sets log levels by component and
                      by node.
                    properties:
                      nodeVerbosity:
                        additionalProperties:
                          format: int64
                          type: integer
                        type: object
                      virtAPI:
                        format: int64
                        type: integer
                      virtController:
                        format: int64
                        type: integer
                      virtHandler:
                        format: int64
                        type: integer
                      virtLauncher:
                        format: int64
                        type: integer
                      virtOperator:
                        format: int64
                        type: integer
                      virtSynchronizationController:
                        format: int64
                        type: integer
                    type: object
                type: object
              mediatedDevicesConfiguration:
                description: MediatedDevices lists the types of mediated device to
                  create.
                properties:
                  enabled:
                    type: boolean
                  mediatedDeviceTypes:
                    items:
                      type: string
                    type: array
                  mediatedDevicesTypes:
                    description: The old spelling of mediatedDeviceTypes.
                    items:
                      type: string
                    type: array
                  nodeMediatedDeviceTypes:
                    items:
                      description: NodeMediatedTypes replaces the list on some nodes.
                      properties:
                        mediatedDeviceTypes:
                          items:
                            type: string
                          type: array
                        mediatedDevicesTypes:
                          description: The old spelling of mediatedDeviceTypes.
                          items:
                            type: string
                          type: array
                        nodeSelector:
                          additionalProperties:
                            type: string
                          type: object
                      required:
                      - nodeSelector
                      type: object
                    type: array
                type: object
              networkBinding:
                additionalProperties:
                  description: NetworkBinding is a plug-in that connects a machine's
                    interface.
                  properties:
                    computeResourceOverhead:
                      description: Resources are a container's requests and limits.
                      properties:
                        claims:
                          items:
                            description: ResourceClaim references one entry in PodSpec.ResourceClaims.
                            properties:
                              name:
                                description: |-
                                  Name must match the name of one entry in pod.spec.resourceClaims of
                                  the Pod where this field is used. It makes that resource available
                                  inside a container.
                                type: string
                              request:
                                description: |-
                                  Request is the name chosen for a request in the referenced claim.
                                  If empty, everything from the claim is made available, otherwise
                                  only the result of this request.
                                type: string
                            required:
                            - name
                            type: object
                          type: array
                        limits:
                          additionalProperties:
                            description: Quantity is an amount such as 64Mi.
                            x-kubernetes-int-or-string: true
                          type: object
                        requests:
                          additionalProperties:
                            description: Quantity is an amount such as 64Mi.
                            x-kubernetes-int-or-string: true
                          type: object
                      type: object
                    domainAttachmentType:
                      type: string
                    downwardAPI:
                      type: string
                    migration:
                      description: BindingMigration says that a binding survives migration,
                        and how.
                      properties:
                        method:
                          type: string
                      type: object
                    networkAttachmentDefinition:
                      type: string
                    sidecarImage:
                      type: string
                  type: object
                type: object
              networking:
                description: Networking configures the network add-ons.
                properties:
                  kubeMacPoolConfiguration:
                    description: MACRange is where machines' addresses come from.
                      Give both ends or neither.
                    properties:
                      rangeEnd:
                        type: string
                      rangeStart:
                        type: string
                    type: object
                  kubeSecondaryDNSNameServerIP:
                    type: string
                  networkBinding:
                    additionalProperties:
                      description: NetworkBinding is a plug-in that connects a machine's
                        interface.
                      properties:
                        computeResourceOverhead:
                          description: Resources are a container's requests and limits.
                          properties:
                            claims:
                              items:
                                description: ResourceClaim references one entry in
                                  PodSpec.ResourceClaims.
                                properties:
                                  name:
                                    description: |-
                                      Name must match the name of one entry in pod.spec.resourceClaims of
                                      the Pod where this field is used. It makes that resource available
                                      inside a container.
                                    type: string
                                  request:
                                    description: |-
                                      Request is the name chosen for a request in the referenced claim.
                                      If empty, everything from the claim is made available, otherwise
                                      only the result of this request.
                                    type: string
                                required:
                                - name
                                type: object
                              type: array
                            limits:
                              additionalProperties:
                                description: Quantity is an amount such as 64Mi.
                                x-kubernetes-int-or-string: true
                              type: object
                            requests:
                              additionalProperties:
                                description: Quantity is an amount such as 64Mi.
                                x-kubernetes-int-or-string: true
                              type: object
                          type: object
                        domainAttachmentType:
                          type: string
                        downwardAPI:
                          type: string
                        migration:
                          description: BindingMigration says that a binding survives
                            migration, and how.
                          properties:
                            method:
                              type: string
                          type: object
                        networkAttachmentDefinition:
                          type: string
                        sidecarImage:
                          type: string
                      type: object
                    type: object
                type: object
              observability:
                description: Has no effect.
                type: object
                x-kubernetes-preserve-unknown-fields: true
              obsoleteCPUs:
                description: ObsoleteCPUs lists processor models that no machine may
                  ask for.
                properties:
                  cpuModels:
                    items:
                      type: string
                    type: array
                  minCPUModel:
                    description: Has no effect.
                    type: string
                type: object
              permittedHostDevices:
                description: HostDevices lists what may be passed to virtual machines.
                properties:
                  mediatedDevices:
                    items:
                      description: MediatedDevice is chosen by the name of its type.
                      properties:
                        disabled:
                          type: boolean
                        externalResourceProvider:
                          type: boolean
                        mdevNameSelector:
                          type: string
                        resourceName:
                          type: string
                      required:
                      - mdevNameSelector
                      - resourceName
                      type: object
                    type: array
                  pciHostDevices:
                    items:
                      description: PCIDevice is chosen by VENDOR:PRODUCT.
                      properties:
                        disabled:
                          type: boolean
                        externalResourceProvider:
                          type: boolean
                        pciDeviceSelector:
                          type: string
                        resourceName:
                          type: string
                      required:
                      - pciDeviceSelector
                      - resourceName
                      type: object
                    type: array
                  usbHostDevices:
                    items:
                      description: USBDevice is chosen by its selectors.
                      properties:
                        disabled:
                          type: boolean
                        externalResourceProvider:
                          type: boolean
                        resourceName:
                          type: string
                        selectors:
                          items:
                            description: USBSelector names one USB product.
                            properties:
                              product:
                                type: string
                              vendor:
                                type: string
                            required:
                            - product
                            - vendor
                            type: object
                          type: array
                      required:
                      - resourceName
                      type: object
                    type: array
                type: object
              resourceRequirements:
                description: OperandResources is the flat home of three grouped fields.
                properties:
                  autoCPULimitNamespaceLabelSelector:
                    description: |-
                      A label selector is a label query over a set of resources. The result of matchLabels and
                      matchExpressions are ANDed. An empty label selector matches all objects. A null
                      label selector matches no objects.
                    properties:
                      matchExpressions:
                        description: matchExpressions is a list of label selector
                          requirements. The requirements are ANDed.
                        items:
                          description: |-
                            A label selector requirement is a selector that contains values, a key, and an operator that
                            relates the key and values.
                          properties:
                            key:
                              description: key is the label key that the selector
                                applies to.
                              type: string
                            operator:
                              description: |-
                                operator represents a key's relationship to a set of values.
                                Valid operators are In, NotIn, Exists and DoesNotExist.
                              type: string
                            values:
                              description: |-
                                values is an array of string values. If the operator is In or NotIn,
                                the values array must be non-empty. If the operator is Exists or DoesNotExist,
                                the values array must be empty. This array is replaced during a strategic
                                merge patch.
                              items:
                                type: string
                              type: array
                              x-kubernetes-list-type: atomic
                          required:
                          - key
                          - operator
                          type: object
                        type: array
                        x-kubernetes-list-type: atomic
                      matchLabels:
                        additionalProperties:
                          type: string
                        description: |-
                          matchLabels is a map of {key,value} pairs. A single {key,value} in the matchLabels
                          map is equivalent to an element of matchExpressions, whose key field is "key", the
                          operator is "In", and the values array contains only "value". The requirements are ANDed.
                        type: object
                    type: object
                    x-kubernetes-map-type: atomic
                  storageWorkloads:
                    description: Resources are a container's requests and limits.
                    properties:
                      claims:
                        items:
                          description: ResourceClaim references one entry in PodSpec.ResourceClaims.
                          properties:
                            name:
                              description: |-
                                Name must match the name of one entry in pod.spec.resourceClaims of
                                the Pod where this field is used. It makes that resource available
                                inside a container.
                              type: string
                            request:
                              description: |-
                                Request is the name chosen for a request in the referenced claim.
                                If empty, everything from the claim is made available, otherwise
                                only the result of this request.
                              type: string
                          required:
                          - name
                          type: object
                        type: array
                      limits:
                        additionalProperties:
                          description: Quantity is an amount such as 64Mi.
                          x-kubernetes-int-or-string: true
                        type: object
                      requests:
                        additionalProperties:
                          description: Quantity is an amount such as 64Mi.
                          x-kubernetes-int-or-string: true
                        type: object
                    type: object
                  vmiCPUAllocationRatio:
                    description: 'Virtual CPUs per requested one. Default: 10.'
                    format: int64
                    type: integer
                type: object
              roleAggregationStrategy:
                description: Has no effect.
                type: string
              scratchSpaceStorageClass:
                type: string
              security:
                description: Security configures every operand's certificates and
                  TLS.
                properties:
                  certConfig:
                    description: CertConfig sets the lives of the stack's self-signed
                      certificates.
                    properties:
                      ca:
                        description: 'Default: 48h, renewed 24h before the end.'
                        properties:
                          duration:
                            type: string
                          renewBefore:
                            type: string
                        type: object
                      server:
                        description: 'Default: 24h, renewed 12h before the end.'
                        properties:
                          duration:
                            type: string
                          renewBefore:
                            type: string
                        type: object
                    type: object
                  tlsSecurityProfile:
                    description: 'Default: the OpenShift cluster''s profile, else
                      Intermediate.'
                    properties:
                      custom:
                        description: CustomTLS is a profile of the user's own.
                        properties:
                          ciphers:
                            description: In OpenSSL's spelling.
                            items:
                              type: string
                            type: array
                          minTLSVersion:
                            description: From VersionTLS10 to VersionTLS13.
                            type: string
                        type: object
                      intermediate:
                        description: Marker means something by being present.
                        type: object
                      modern:
                        description: Marker means something by being present.
                        type: object
                      old:
                        description: Marker means something by being present.
                        type: object
                      type:
                        description: One of Old, Intermediate, Modern and Custom.
                        type: string
                    type: object
                type: object
              storage:
                description: Storage configures CDI.
                properties:
                  filesystemOverhead:
                    description: FilesystemOverhead is the share of a volume, from
                      "0" to "1", that is kept free.
                    properties:
                      global:
                        type: string
                      storageClass:
                        additionalProperties:
                          type: string
                        type: object
                    type: object
                  persistentReservationConfiguration:
                    description: Switch turns one feature on or off.
                    properties:
                      enabled:
                        type: boolean
                    type: object
                  scratchSpaceStorageClass:
                    type: string
                  storageImport:
                    description: StorageImport configures the import of disk images.
                    properties:
                      insecureRegistries:
                        items:
                          type: string
                        type: array
                    type: object
                  vmStateStorageClass:
                    type: string
                  workloadResourceRequirements:
                    description: Resources are a container's requests and limits.
                    properties:
                      claims:
                        items:
                          description: ResourceClaim references one entry in PodSpec.ResourceClaims.
                          properties:
                            name:
                              description: |-
                                Name must match the name of one entry in pod.spec.resourceClaims of
                                the Pod where this field is used. It makes that resource available
                                inside a container.
                              type: string
                            request:
                              description: |-
                                Request is the name chosen for a request in the referenced claim.
                                If empty, everything from the claim is made available, otherwise
                                only the result of this request.
                              type: string
                          required:
                          - name
                          type: object
                        type: array
                      limits:
                        additionalProperties:
                          description: Quantity is an amount such as 64Mi.
                          x-kubernetes-int-or-string: true
                        type: object
                      requests:
                        additionalProperties:
                          description: Quantity is an amount such as 64Mi.
                          x-kubernetes-int-or-string: true
                        type: object
                    type: object
                type: object
              storageImport:
                description: StorageImport configures the import of disk images.
                properties:
                  insecureRegistries:
                    items:
                      type: string
                    type: array
                type: object
              tektonPipelinesNamespace:
                description: Has no effect.
                type: string
              tektonTasksNamespace:
                description: Has no effect.
                type: string
              tlsSecurityProfile:
                description: 'Default: the OpenShift cluster''s profile, else Intermediate.'
                properties:
                  custom:
                    description: CustomTLS is a profile of the user's own.
                    properties:
                      ciphers:
                        description: In OpenSSL's spelling.
                        items:
                          type: string
                        type: array
                      minTLSVersion:
                        description: From VersionTLS10 to VersionTLS13.
                        type: string
                    type: object
                  intermediate:
                    description: Marker means something by being present.
                    type: object
                  modern:
                    description: Marker means something by being present.
                    type: object
                  old:
                    description: Marker means something by being present.
                    type: object
                  type:
                    description: One of Old, Intermediate, Modern and Custom.
                    type: string
                type: object
              tuningPolicy:
                description: With "annotation", client rate limits come from the annotation
                  hco.kubevirt.io/tuningPolicy.
                type: string
              uninstallStrategy:
                description: 'Default: BlockUninstallIfWorkloadsExist.'
                enum:
                - BlockUninstallIfWorkloadsExist
                - RemoveWorkloads
                type: string
              vddkInitImage:
                description: Has no effect.
                type: string
              version:
                description: Has no effect.
                type: string
              virtualMachineOptions:
                description: MachineSwitches turn features off in every virtual machine.
                properties:
                  disableFreePageReporting:
                    type: boolean
                  disableSerialConsoleLog:
                    type: boolean
                type: object
              virtualization:
                description: Virtualization configures KubeVirt.
                properties:
                  autoCPULimitNamespaceLabelSelector:
                    description: |-
                      A label selector is a label query over a set of resources. The result of matchLabels and
                      matchExpressions are ANDed. An empty label selector matches all objects. A null
                      label selector matches no objects.
                    properties:
                      matchExpressions:
                        description: matchExpressions is a list of label selector
                          requirements. The requirements are ANDed.
                        items:
                          description: |-
                            A label selector requirement is a selector that contains values, a key, and an operator that
                            relates the key and values.
                          properties:
                            key:
                              description: key is the label key that the selector
                                applies to.
                              type: string
                            operator:
                              description: |-
                                operator represents a key's relationship to a set of values.
                                Valid operators are In, NotIn, Exists and DoesNotExist.
                              type: string
                            values:
                              description: |-
                                values is an array of string values. If the operator is In or NotIn,
                                the values array must be non-empty. If the operator is Exists or DoesNotExist,
                                the values array must be empty. This array is replaced during a strategic
                                merge patch.
                              items:
                                type: string
                              type: array
                              x-kubernetes-list-type: atomic
                          required:
                          - key
                          - operator
                          type: object
                        type: array
                        x-kubernetes-list-type: atomic
                      matchLabels:
                        additionalProperties:
                          type: string
                        description: |-
                          matchLabels is a map of {key,value} pairs. A single {key,value} in the matchLabels
                          map is equivalent to an element of matchExpressions, whose key field is "key", the
                          operator is "In", and the values array contains only "value". The requirements are ANDed.
                        type: object
                    type: object
                    x-kubernetes-map-type: atomic
                  changedBlockTrackingLabelSelectors:
                    description: Has no effect.
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                  evictionStrategy:
                    description: 'One of None, LiveMigrate, LiveMigrateIfPossible
                      and External. Default: LiveMigrate with two or more workers,
                      else None.'
                    type: string
                  higherWorkloadDensity:
                    description: Density overcommits memory.
                    properties:
                      memoryOvercommitPercentage:
                        description: 'Default: 100.'
                        format: int64
                        type: integer
                    type: object
                  hypervisors:
                    description: Has no effect.
                    items:
                      type: object
                      x-kubernetes-preserve-unknown-fields: true
                    type: array
                  ksmConfiguration:
                    description: KSM chooses the nodes that merge identical pages.
                      An empty selector chooses all.
                    properties:
                      nodeLabelSelector:
                        description: |-
                          A label selector is a label query over a set of resources. The result of matchLabels and
                          matchExpressions are ANDed. An empty label selector matches all objects. A null
                          label selector matches no objects.
                        properties:
                          matchExpressions:
                            description: matchExpressions is a list of label selector
                              requirements. The requirements are ANDed.
                            items:
                              description: |-
                                A label selector requirement is a selector that contains values, a key, and an operator that
                                relates the key and values.
                              properties:
                                key:
                                  description: key is the label key that the selector
                                    applies to.
                                  type: string
                                operator:
                                  description: |-
                                    operator represents a key's relationship to a set of values.
                                    Valid operators are In, NotIn, Exists and DoesNotExist.
                                  type: string
                                values:
                                  description: |-
                                    values is an array of string values. If the operator is In or NotIn,
                                    the values array must be non-empty. If the operator is Exists or DoesNotExist,
                                    the values array must be empty. This array is replaced during a strategic
                                    merge patch.
                                  items:
                                    type: string
                                  type: array
                                  x-kubernetes-list-type: atomic
                              required:
                              - key
                              - operator
                              type: object
                            type: array
                            x-kubernetes-list-type: atomic
                          matchLabels:
                            additionalProperties:
                              type: string
                            description: |-
                              matchLabels is a map of {key,value} pairs. A single {key,value} in the matchLabels
                              map is equivalent to an element of matchExpressions, whose key field is "key", the
                              operator is "In", and the values array contains only "value". The requirements are ANDed.
                            type: object
                        type: object
                        x-kubernetes-map-type: atomic
                    type: object
                  liveMigrationConfig:
                    description: LiveMigration limits migrations.
                    properties:
                      allowAutoConverge:
                        type: boolean
                      allowPostCopy:
                        type: boolean
                      allowWorkloadDisruption:
                        type: boolean
                      bandwidthPerMigration:
                        description: Quantity is an amount such as 64Mi.
                        x-kubernetes-int-or-string: true
                      completionTimeoutPerGiB:
                        description: 'Seconds. Default: 20.'
                        format: int64
                        type: integer
                      network:
                        type: string
                      parallelMigrationsPerCluster:
                        description: 'Default: 5.'
                        format: int64
                        type: integer
                      parallelOutboundMigrationsPerNode:
                        description: 'Default: 1.'
                        format: int64
                        type: integer
                      progressTimeout:
                        description: 'Seconds. Default: 150.'
                        format: int64
                        type: integer
                    type: object
                  liveUpdateConfiguration:
                    description: LiveUpdate limits what can be added to a running
                      machine.
                    properties:
                      maxCpuSockets:
                        format: int64
                        type: integer
                      maxGuest:
                        description: Quantity is an amount such as 64Mi.
                        x-kubernetes-int-or-string: true
                      maxHotplugRatio:
                        format: int64
                        type: integer
                    type: object
                  mediatedDevicesConfiguration:
                    description: MediatedDevices lists the types of mediated device
                      to create.
                    properties:
                      enabled:
                        type: boolean
                      mediatedDeviceTypes:
                        items:
                          type: string
                        type: array
                      mediatedDevicesTypes:
                        description: The old spelling of mediatedDeviceTypes.
                        items:
                          type: string
                        type: array
                      nodeMediatedDeviceTypes:
                        items:
                          description: NodeMediatedTypes replaces the list on some
                            nodes.
                          properties:
                            mediatedDeviceTypes:
                              items:
                                type: string
                              type: array
                            mediatedDevicesTypes:
                              description: The old spelling of mediatedDeviceTypes.
                              items:
                                type: string
                              type: array
                            nodeSelector:
                              additionalProperties:
                                type: string
                              type: object
                          required:
                          - nodeSelector
                          type: object
                        type: array
                    type: object
                  obsoleteCPUModels:
                    description: Added to the built-in list.
                    items:
                      type: string
                    type: array
                  permittedHostDevices:
                    description: HostDevices lists what may be passed to virtual machines.
                    properties:
                      mediatedDevices:
                        items:
                          description: MediatedDevice is chosen by the name of its
                            type.
                          properties:
                            disabled:
                              type: boolean
                            externalResourceProvider:
                              type: boolean
                            mdevNameSelector:
                              type: string
                            resourceName:
                              type: string
                          required:
                          - mdevNameSelector
                          - resourceName
                          type: object
                        type: array
                      pciHostDevices:
                        items:
                          description: PCIDevice is chosen by VENDOR:PRODUCT.
                          properties:
                            disabled:
                              type: boolean
                            externalResourceProvider:
                              type: boolean
                            pciDeviceSelector:
                              type: string
                            resourceName:
                              type: string
                          required:
                          - pciDeviceSelector
                          - resourceName
                          type: object
                        type: array
                      usbHostDevices:
                        items:
                          description: USBDevice is chosen by its selectors.
                          properties:
                            disabled:
                              type: boolean
                            externalResourceProvider:
                              type: boolean
                            resourceName:
                              type: string
                            selectors:
                              items:
                                description: USBSelector names one USB product.
                                properties:
                                  product:
                                    type: string
                                  vendor:
                                    type: string
                                required:
                                - product
                                - vendor
                                type: object
                              type: array
                          required:
                          - resourceName
                          type: object
                        type: array
                    type: object
                  roleAggregationStrategy:
                    description: Has no effect.
                    type: string
                  tuningPolicy:
                    description: With "annotation", client rate limits come from the
                      annotation hco.kubevirt.io/tuningPolicy.
                    type: string
                  virtualMachineOptions:
                    description: MachineOptions are defaults for every virtual machine.
                    properties:
                      defaultCPUModel:
                        type: string
                      defaultRuntimeClass:
                        type: string
                      disableFreePageReporting:
                        type: boolean
                      disableSerialConsoleLog:
                        type: boolean
                    type: object
                  vmiCPUAllocationRatio:
                    description: 'Virtual CPUs per requested one. Default: 10.'
                    format: int64
                    type: integer
                  workloadUpdateStrategy:
                    description: WorkloadUpdate says how running machines move to
                      a new KubeVirt.
                    properties:
                      batchEvictionInterval:
                        description: 'Default: 1m0s.'
                        type: string
                      batchEvictionSize:
                        description: 'Default: 10.'
                        format: int64
                        type: integer
                      workloadUpdateMethods:
                        description: 'LiveMigrate, Evict or both. An empty list means
                          never. Default: LiveMigrate.'
                        items:
                          type: string
                        type: array
                    type: object
                type: object
              vmStateStorageClass:
                type: string
              workloadSources:
                description: WorkloadSources configures templates, instance types
                  and boot images.
                properties:
                  commonBootImageNamespace:
                    type: string
                  commonInstancetypesDeployment:
                    description: Switch turns one feature on or off.
                    properties:
                      enabled:
                        type: boolean
                    type: object
                  commonTemplatesNamespace:
                    description: 'Default: openshift.'
                    type: string
                  dataImportCronTemplates:
                    items:
                      description: ImportTemplate imports a boot image on a schedule.
                      properties:
                        metadata:
                          description: ImportMetadata names an import template.
                          properties:
                            annotations:
                              additionalProperties:
                                type: string
                              type: object
                            finalizers:
                              items:
                                type: string
                              type: array
                            labels:
                              additionalProperties:
                                type: string
                              type: object
                            name:
                              type: string
                            namespace:
                              type: string
                          type: object
                        spec:
                          description: The spec of a CDI DataImportCron.
                          type: object
                          x-kubernetes-preserve-unknown-fields: true
                      type: object
                    type: array
                  enableCommonBootImageImport:
                    description: 'Default: true.'
                    type: boolean
                  enableMultiArchBootImageImport:
                    description: Has no effect.
                    type: boolean
                  instancetypeConfig:
                    description: InstancetypeConfig says how machines refer to instance
                      types.
                    properties:
                      referencePolicy:
                        description: One of reference, expand and expandAll.
                        type: string
                    type: object
                type: object
              workloadUpdateStrategy:
                description: WorkloadUpdate says how running machines move to a new
                  KubeVirt.
                properties:
                  batchEvictionInterval:
                    description: 'Default: 1m0s.'
                    type: string
                  batchEvictionSize:
                    description: 'Default: 10.'
                    format: int64
                    type: integer
                  workloadUpdateMethods:
                    description: 'LiveMigrate, Evict or both. An empty list means
                      never. Default: LiveMigrate.'
                    items:
                      type: string
                    type: array
                type: object
              workloads:
                description: Component is the flat form of a placement.
                properties:
                  nodePlacement:
                    description: Placement chooses nodes as a Pod's spec does.
                    properties:
                      affinity:
                        description: A Pod's affinity. The controller checks it.
                        type: object
                        x-kubernetes-preserve-unknown-fields: true
                      nodeSelector:
                        additionalProperties:
                          type: string
                        type: object
                      tolerations:
                        items:
                          description: |-
                            The pod this Toleration is attached to tolerates any taint that matches
                            the triple <key,value,effect> using the matching operator <operator>.
                          properties:
                            effect:
                              description: |-
                                Effect indicates the taint effect to match. Empty means match all taint effects.
                                When specified, allowed values are NoSchedule, PreferNoSchedule and NoExecute.
                              type: string
                            key:
                              description: |-
                                Key is the taint key that the toleration applies to. Empty means match all taint keys.
                                If the key is empty, operator must be Exists; this combination means to match all values and all keys.
                              type: string
                            operator:
                              description: |-
                                Operator represents a key's relationship to the value.
                                Valid operators are Exists, Equal, Lt, and Gt. Defaults to Equal.
                                Exists is equivalent to wildcard for value, so that a pod can
                                tolerate all taints of a particular category.
                                Lt and Gt perform numeric comparisons (requires feature gate TaintTolerationComparisonOperators).
                              type: string
                            tolerationSeconds:
                              description: |-
                                TolerationSeconds represents the period of time the toleration (which must be
                                of effect NoExecute, otherwise this field is ignored) tolerates the taint. By default,
                                it is not set, which means tolerate the taint forever (do not evict). Zero and
                                negative values will be treated as 0 (evict immediately) by the system.
                              format: int64
                              type: integer
                            value:
                              description: |-
                                Value is the taint value the toleration matches to.
                                If the operator is Exists, the value should be empty, otherwise just a regular string.
                              type: string
                          type: object
                        type: array
                    type: object
                type: object
            type: object
          status:
            description: Status folds the operands' health into one.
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
              dataImportCronTemplates:
                description: The import templates in effect.
                items:
                  description: ImportTemplateStatus is an import template and its
                    origin.
                  properties:
                    metadata:
                      description: ImportMetadata names an import template.
                      properties:
                        annotations:
                          additionalProperties:
                            type: string
                          type: object
                        finalizers:
                          items:
                            type: string
                          type: array
                        labels:
                          additionalProperties:
                            type: string
                          type: object
                        name:
                          type: string
                        namespace:
                          type: string
                      type: object
                    spec:
                      description: The spec of a CDI DataImportCron.
                      type: object
                      x-kubernetes-preserve-unknown-fields: true
                    status:
                      description: ImportOrigin says whether a template is a stock
                        one, and whether the spec replaces it.
                      properties:
                        commonTemplate:
                          type: boolean
                        modified:
                          type: boolean
                      type: object
                  type: object
                type: array
              dataImportSchedule:
                description: When the stock boot images are imported.
                type: string
              infrastructureHighlyAvailable:
                description: Whether two or more nodes are labelled as workers.
                type: boolean
              nodeInfo:
                description: NodeInfo lists the nodes' processor architectures.
                properties:
                  controlPlaneArchitectures:
                    items:
                      type: string
                    type: array
                  defaultWorkloadArchitecture:
                    type: string
                  workloadsArchitectures:
                    items:
                      type: string
                    type: array
                type: object
              observedGeneration:
                format: int64
                type: integer
              relatedObjects:
                description: The operands that exist and are managed now.
                items:
                  description: ObjectReference contains enough information to let
                    you inspect or modify the referred object.
                  properties:
                    apiVersion:
                      description: API version of the referent.
                      type: string
                    fieldPath:
                      description: |-
                        If referring to a piece of an object instead of an entire object, this string
                        should contain a valid JSON/Go field access statement, such as desiredState.manifest.containers[2].
                        For example, if the object reference is to a container within a pod, this would take on a value like:
                        "spec.containers{name}" (where "name" refers to the name of the container that triggered
                        the event) or if no container name is specified "spec.containers[2]" (container with
                        index 2 in this pod). This syntax is chosen only to have some well-defined way of
                        referencing a part of an object.
                      type: string
                    kind:
                      description: |-
                        Kind of the referent.
                        More info: https://git.k8s.io/community/contributors/devel/sig-architecture/api-conventions.md#types-kinds
                      type: string
                    name:
                      description: |-
                        Name of the referent.
                        More info: https://kubernetes.io/docs/concepts/overview/working-with-objects/names/#names
                      type: string
                    namespace:
                      description: |-
                        Namespace of the referent.
                        More info: https://kubernetes.io/docs/concepts/overview/working-with-objects/namespaces/
                      type: string
                    resourceVersion:
                      description: |-
                        Specific resourceVersion to which this reference is made, if any.
                        More info: https://git.k8s.io/community/contributors/devel/sig-architecture/api-conventions.md#concurrency-control-and-consistency
                      type: string
                    uid:
                      description: |-
                        UID of the referent.
                        More info: https://kubernetes.io/docs/concepts/overview/working-with-objects/names/#uids
                      type: string
                  type: object
                  x-kubernetes-map-type: atomic
                type: array
              systemHealthStatus:
                description: One of healthy, warning and error.
                type: string
              versions:
                description: The release that last finished an install or upgrade.
                items:
                  description: Version is the release of one component.
                  properties:
                    name:
                      type: string
                    version:
                      type: string
                  type: object
                type: array
            type: object
        type: object
    served: true
    storage: false
    subresources:
      status: {}
