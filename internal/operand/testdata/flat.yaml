apiVersion: hco.kubevirt.io/v1beta1
kind: HyperConverged
metadata:
  name: full
  namespace: virt
  annotations:
    deployOVS: "true"
    hco.kubevirt.io/tuningPolicy: '{"qps": 100, "burst": 200}'
spec:
  featureGates:
    downwardMetrics: true
    objectGraph: true
    containerPathVolumes: true
    incrementalBackup: true
    alignCPUs: true
    deployKubeSecondaryDNS: true
    declarativeHotplugVolumes: false
    template: false
    persistentReservation: true
    disableMDevConfiguration: true
  infra:
    nodePlacement:
      nodeSelector: {example.com/role: infra}
      tolerations: [{key: infra, operator: Exists}]
  workloads:
    nodePlacement:
      affinity:
        nodeAffinity:
          requiredDuringSchedulingIgnoredDuringExecution:
            nodeSelectorTerms: [{matchExpressions: [{key: kvm, operator: Exists}]}]
  uninstallStrategy: RemoveWorkloads
  logVerbosityConfig: {cdi: 3, kubevirt: {virtAPI: 4, nodeVerbosity: {node-1.example.com: 6}}}
  deployVmConsoleProxy: true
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
    mediatedDevicesTypes: [nvidia-222]
    nodeMediatedDeviceTypes: [{nodeSelector: {gpu: t4}, mediatedDevicesTypes: [nvidia-228]}]
  obsoleteCPUs: {cpuModels: [Penryn]}
  defaultCPUModel: EPYC
  defaultRuntimeClass: fast
  virtualMachineOptions: {disableFreePageReporting: true, disableSerialConsoleLog: false}
  resourceRequirements:
    vmiCPUAllocationRatio: 4
    autoCPULimitNamespaceLabelSelector: {matchLabels: {limits: auto}}
    storageWorkloads: {limits: {cpu: 2, memory: 1Gi}}
  higherWorkloadDensity: {memoryOvercommitPercentage: 150}
  ksmConfiguration: {nodeLabelSelector: {}}
  liveUpdateConfiguration: {maxGuest: 68719476736, maxCpuSockets: 8}
  tuningPolicy: annotation
  vmStateStorageClass: state
  scratchSpaceStorageClass: scratch
  filesystemOverhead: {global: "0.1", storageClass: {nfs: "0"}}
  storageImport: {insecureRegistries: ["registry.example.com:5000"]}
  networkBinding:
    passt: {sidecarImage: example.com/passt, migration: {method: link-refresh}, computeResourceOverhead: {requests: {memory: 250Mi}}}
  kubeMacPoolConfiguration: {rangeStart: "02:00:00:00:00:00", rangeEnd: "02:00:00:00:FF:FF"}
  kubeSecondaryDNSNameServerIP: 192.0.2.53
  certConfig: {ca: {duration: 96h}, server: {renewBefore: 6h}}
  tlsSecurityProfile: {type: Custom, custom: {minTLSVersion: VersionTLS13}}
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
  CommonInstancetypesDeployment: {enabled: false}
