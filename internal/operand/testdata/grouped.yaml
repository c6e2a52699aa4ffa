# Every field that has an effect, in the shape of v1. flat.yaml says the same in the shape of v1beta1.
apiVersion: hco.kubevirt.io/v1
kind: HyperConverged
metadata:
  name: full
  namespace: virt
  annotations:
    deployOVS: "true"
    hco.kubevirt.io/tuningPolicy: '{"qps": 100, "burst": 200}'
spec:
  featureGates:
  - name: DOWNWARDmetrics
  - {name: objectGraph, state: Enabled}
  - name: containerPathVolumes
  - name: incrementalBackup
  - name: alignCPUs
  - name: deployKubeSecondaryDNS
  - {name: declarativeHotplugVolumes, state: Disabled}
  - {name: template, state: Disabled}
  deployment:
    nodePlacements:
      infra:
        nodeSelector: {example.com/role: infra}
        tolerations: [{key: infra, operator: Exists}]
      workload:
        affinity:
          nodeAffinity:
            requiredDuringSchedulingIgnoredDuringExecution:
              nodeSelectorTerms: [{matchExpressions: [{key: kvm, operator: Exists}]}]
    uninstallStrategy: RemoveWorkloads
    logVerbosityConfig: {cdi: 3, kubevirt: {virtAPI: 4, nodeVerbosity: {node-1.example.com: 6}}}
    deployVmConsoleProxy: true
  virtualization:
    liveMigrationConfig: {parallelMigrationsPerCluster: 7, allowPostCopy: true, bandwidthPerMigration: 64Mi, network: fast}
    workloadUpdateStrategy: {workloadUpdateMethods: [], batchEvictionInterval: 90s}
    evictionStrategy: External
    permittedHostDevices:
      pciHostDevices:
      - {pciDeviceSelector: "10DE:1DB6", resourceName: example.com/gpu, externalResourceProvider: true}
      - {pciDeviceSelector: "10DE:1EB8", resourceName: example.com/off, disabled: true}
      mediatedDevices: [{mdevNameSelector: GRID T4-1Q, resourceName: example.com/vgpu}]
      usbHostDevices: [{resourceName: example.com/key, selectors: [{vendor: "1050", product: "0407"}]}]
    mediatedDevicesConfiguration:
      enabled: false
      mediatedDeviceTypes: [nvidia-222]
      nodeMediatedDeviceTypes: [{nodeSelector: {gpu: t4}, mediatedDeviceTypes: [nvidia-228]}]
    obsoleteCPUModels: [Penryn]
    virtualMachineOptions: {defaultCPUModel: EPYC, defaultRuntimeClass: fast, disableFreePageReporting: true, disableSerialConsoleLog: false}
    vmiCPUAllocationRatio: 4
    autoCPULimitNamespaceLabelSelector: {matchLabels: {limits: auto}}
    higherWorkloadDensity: {memoryOvercommitPercentage: 150}
    ksmConfiguration: {nodeLabelSelector: {}}
    liveUpdateConfiguration: {maxGuest: 68719476736, maxCpuSockets: 8}
    tuningPolicy: annotation
  storage:
    vmStateStorageClass: state
    scratchSpaceStorageClass: scratch
    filesystemOverhead: {global: "0.1", storageClass: {nfs: "0"}}
    storageImport: {insecureRegistries: ["registry.example.com:5000"]}
    workloadResourceRequirements: {limits: {cpu: 2, memory: 1Gi}}
    persistentReservationConfiguration: {enabled: true}
  networking:
    networkBinding:
      passt: {sidecarImage: example.com/passt, migration: {method: link-refresh}, computeResourceOverhead: {requests: {memory: 250Mi}}}
    kubeMacPoolConfiguration: {rangeStart: "02:00:00:00:00:00", rangeEnd: "02:00:00:00:FF:FF"}
    kubeSecondaryDNSNameServerIP: 192.0.2.53
  security:
    certConfig: {ca: {duration: 96h}, server: {renewBefore: 6h}}
    tlsSecurityProfile: {type: Custom, custom: {minTLSVersion: VersionTLS13}}
  workloadSources:
    commonTemplatesNamespace: default
    commonBootImageNamespace: images
    dataImportCronTemplates:
    - metadata: {name: centos-stream9-image-cron, annotations: {dataimportcrontemplate.kubevirt.io/enable: "false"}}
    - metadata: {name: fedora-image-cron}
      spec:
        managedDataSource: fedora
        template: {spec: {source: {registry: {url: "docker://registry.example.com/fedora"}}, storage: {resources: {requests: {storage: 9Gi}}}}}
    - metadata: {name: debian}
      spec:
        managedDataSource: debian
        schedule: 0 3 * * *
        template: {spec: {source: {registry: {url: "docker://registry.example.com/debian"}}, storage: {}}}
    instancetypeConfig: {referencePolicy: expand}
    commonInstancetypesDeployment: {enabled: false}
