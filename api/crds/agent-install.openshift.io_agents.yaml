---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.23.0
  name: agents.agent-install.openshift.io
spec:
  group: agent-install.openshift.io
  names:
    kind: Agent
    listKind: AgentList
    plural: agents
    singular: agent
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .spec.clusterDeploymentName.name
      name: Cluster
      type: string
    - jsonPath: .spec.approved
      name: Approved
      type: boolean
    - jsonPath: .status.role
      name: Role
      type: string
    - jsonPath: .status.progress.currentStage
      name: Stage
      type: string
    - jsonPath: .status.debugInfo.state
      name: State
      type: string
    - jsonPath: .status.inventory.hostname
      name: Hostname
      priority: 1
      type: string
    - jsonPath: .spec.hostname
      name: Requested Hostname
      priority: 1
      type: string
    name: v1beta1
    schema:
      openAPIV3Schema:
        description: Agent is a host that has booted a discovery image. The hub creates
          it.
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
            description: AgentSpec says what is to become of a host.
            properties:
              approved:
                description: Approved lets the install start, which erases the install
                  disk.
                type: boolean
              clusterDeploymentName:
                description: ClusterDeploymentName binds the host to a cluster.
                properties:
                  name:
                    type: string
                  namespace:
                    description: Namespace defaults to that of the referring object.
                    type: string
                type: object
              fencingCredentialsSecretRef:
                description: FencingCredentialsSecretRef is for new two-node clusters.
                type: string
              hostname:
                description: Hostname replaces the name that the host reports. It
                  becomes the Node's name.
                type: string
              ignitionConfigOverrides:
                description: IgnitionConfigOverrides is Ignition JSON for the installed
                  system.
                type: string
              ignitionEndpointHTTPHeaders:
                additionalProperties:
                  type: string
                description: IgnitionEndpointHTTPHeaders are sent to the cluster's
                  Ignition endpoint.
                type: object
              ignitionEndpointTokenReference:
                description: IgnitionEndpointTokenReference names a Secret with the
                  key ignition-token.
                properties:
                  name:
                    type: string
                  namespace:
                    type: string
                required:
                - name
                - namespace
                type: object
              installation_disk_id:
                description: InstallationDiskID chooses the disk by its id, byPath
                  or /dev name.
                type: string
              installation_disk_path:
                description: InstallationDiskPath does the same. Set at most one of
                  the two.
                type: string
              installerArgs:
                description: InstallerArgs is a JSON array of arguments for coreos-installer.
                type: string
              machineConfigPool:
                description: MachineConfigPool is the pool of an OpenShift node.
                type: string
              nodeLabels:
                additionalProperties:
                  type: string
                description: NodeLabels are put on the Node once it is Ready.
                type: object
              role:
                description: Role is worker, master, arbiter or auto-assign. Empty
                  means auto-assign, which gives worker.
                type: string
            required:
            - approved
            - role
            type: object
          status:
            description: AgentStatus is derived from the host's record, and can be
              rebuilt at any time.
            properties:
              bootstrap:
                type: boolean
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
              csrStatus:
                description: CSRStatus lists the node's approved certificate requests.
                properties:
                  approvedCSRs:
                    items:
                      description: ApprovedCSR is a request that we, or the cluster
                        itself, approved.
                      properties:
                        approvedAt:
                          format: date-time
                          type: string
                        name:
                          type: string
                        type:
                          description: Type is client or serving.
                          type: string
                      required:
                      - approvedAt
                      - name
                      - type
                      type: object
                    type: array
                  lastApprovalAttempt:
                    format: date-time
                    type: string
                type: object
              debugInfo:
                description: AgentDebugInfo gives the host's state in one word and
                  one sentence.
                properties:
                  eventsURL:
                    type: string
                  logsURL:
                    type: string
                  state:
                    description: HostState is the value of an Agent's status.debugInfo.state.
                    type: string
                  stateInfo:
                    type: string
                type: object
              deprovision_info:
                description: DeprovisionInfo names a Node that is still to be removed
                  after an unbind.
                properties:
                  cluster_name:
                    type: string
                  cluster_namespace:
                    type: string
                  message:
                    type: string
                  node_name:
                    type: string
                type: object
              installation_disk_id:
                description: InstallationDiskID is the id of the disk that an install
                  erases.
                type: string
              inventory:
                description: HostInventory is the hardware that a host reported.
                properties:
                  bmcAddress:
                    type: string
                  bmcV6Address:
                    type: string
                  boot:
                    description: HostBoot says how the host started.
                    properties:
                      currentBootMode:
                        description: CurrentBootMode is bios or uefi.
                        type: string
                      deviceType:
                        type: string
                      pxeInterface:
                        type: string
                    type: object
                  cpu:
                    description: HostCPU describes the processors.
                    properties:
                      architecture:
                        type: string
                      clockMegahertz:
                        format: int64
                        type: integer
                      count:
                        description: Count is the number of logical CPUs.
                        format: int64
                        type: integer
                      flags:
                        items:
                          type: string
                        type: array
                      modelName:
                        type: string
                    type: object
                  disks:
                    items:
                      description: |-
                        HostDisk is a block device. Its partitions are in the Agent's annotation
                        rackwake.dev/inventory.
                      properties:
                        bootable:
                          description: Bootable means that the first sector has a
                            boot signature.
                          type: boolean
                        byID:
                          type: string
                        byPath:
                          type: string
                        driveType:
                          type: string
                        hctl:
                          type: string
                        id:
                          description: ID is byID, else byPath, else path.
                          type: string
                        installationEligibility:
                          description: HostInstallationEligibility says whether a
                            disk can take an install.
                          properties:
                            eligible:
                              type: boolean
                            notEligibleReasons:
                              items:
                                type: string
                              type: array
                          required:
                          - notEligibleReasons
                          type: object
                        ioPerf:
                          description: HostIOPerf is the measured speed of a disk.
                          properties:
                            syncDurationMilliseconds:
                              format: int64
                              type: integer
                          type: object
                        model:
                          type: string
                        name:
                          type: string
                        path:
                          type: string
                        serial:
                          type: string
                        sizeBytes:
                          format: int64
                          type: integer
                        smart:
                          type: string
                        vendor:
                          type: string
                        wwn:
                          type: string
                      required:
                      - id
                      type: object
                    type: array
                  gpus:
                    items:
                      description: HostGPU is a display or 3D controller.
                      properties:
                        address:
                          type: string
                        deviceID:
                          type: string
                        name:
                          type: string
                        vendor:
                          type: string
                        vendorID:
                          type: string
                      type: object
                    type: array
                  hostname:
                    type: string
                  interfaces:
                    items:
                      description: HostInterface is a physical NIC, a bond or a VLAN.
                      properties:
                        biosDevName:
                          type: string
                        clientID:
                          type: string
                        flags:
                          items:
                            type: string
                          type: array
                        hasCarrier:
                          type: boolean
                        ipV4Addresses:
                          description: IPv4Addresses are in CIDR form.
                          items:
                            type: string
                          type: array
                        ipV6Addresses:
                          description: IPv6Addresses are in CIDR form.
                          items:
                            type: string
                          type: array
                        macAddress:
                          description: MACAddress is the permanent address.
                          type: string
                        mtu:
                          format: int64
                          type: integer
                        name:
                          type: string
                        product:
                          type: string
                        speedMbps:
                          format: int64
                          type: integer
                        vendor:
                          type: string
                      required:
                      - flags
                      - ipV4Addresses
                      - ipV6Addresses
                      type: object
                    type: array
                  memory:
                    description: HostMemory is the installed RAM and the part that
                      the kernel can use.
                    properties:
                      physicalBytes:
                        format: int64
                        type: integer
                      usableBytes:
                        format: int64
                        type: integer
                    type: object
                  reportTime:
                    format: date-time
                    type: string
                  systemVendor:
                    description: HostSystemVendor holds the DMI data.
                    properties:
                      manufacturer:
                        type: string
                      productName:
                        type: string
                      serialNumber:
                        type: string
                      virtual:
                        type: boolean
                    type: object
                type: object
              kind:
                description: Kind is Host, or AddToExistingClusterHost when bound
                  to a cluster.
                type: string
              ntpSources:
                items:
                  description: NTPSource is a time server as the host sees it.
                  properties:
                    sourceName:
                      type: string
                    sourceState:
                      type: string
                  type: object
                type: array
              progress:
                description: HostProgress follows an install.
                properties:
                  currentStage:
                    type: string
                  installationPercentage:
                    format: int64
                    type: integer
                  progressInfo:
                    type: string
                  progressStages:
                    items:
                      type: string
                    type: array
                  stageStartTime:
                    format: date-time
                    type: string
                  stageUpdateTime:
                    format: date-time
                    type: string
                type: object
              role:
                description: Role is the role in effect.
                type: string
              validationsInfo:
                additionalProperties:
                  items:
                    description: ValidationResult is the outcome of one check.
                    properties:
                      id:
                        type: string
                      message:
                        type: string
                      status:
                        description: Status is success, failure, pending, error or
                          disabled.
                        type: string
                    required:
                    - id
                    - message
                    - status
                    type: object
                  type: array
                description: ValidationsInfo holds the results of the checks, by category.
                type: object
            type: object
        type: object
    served: true
    storage: true
    subresources:
      status: {}
