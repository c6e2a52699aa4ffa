# The name or address at which hosts and BMCs reach the Service "rackwake", with no port.
# Images hold it, so prefer a name that will last.
advertise: ""

image:
  repository: localhost/rackwake
  # The default is the chart's appVersion.
  tag: ""
  pullPolicy: IfNotPresent
  pullSecrets: []
# The reclaim pod's image, which the target clusters pull.
agentImage: ""

replicas: 2
maxUnavailable: 1
# A replica that is told to stop lets downloads go on for this long.
drainSeconds: 25

service:
  type: LoadBalancer
  port: 8443
  # Plain HTTP for BMCs and iPXE, from 1024 up. 0 turns it off.
  httpPort: 0
  # Local keeps the hosts' own addresses in the hub's view.
  externalTrafficPolicy: Local
  annotations: {}
  # For a dual-stack cluster, as in a Service. The default is the cluster's first family.
  ipFamilyPolicy: ""
  ipFamilies: []

# The DNS names of the web page, besides that of its Service.
adminHosts: []

# A kubernetes.io/tls Secret to use in place of the hub's own CA.
tls:
  secretName: ""
  # The key of that Secret with the CA that hosts pin, such as ca.crt. Set it: the default is the
  # last certificate of tls.crt, and if that is the hub's own, its renewal cuts every host off.
  caKey: ""

# Timelines and logs. With no store, each replica keeps its own until it stops.
records:
  # s3://BUCKET/PREFIX
  store: ""
  s3Endpoint: ""
  # A Secret with AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY.
  secretName: ""

# Caps on the hosts that are installed or reclaimed at once, and removed in a minute. Null keeps the hub's default.
maxInstalls: null
maxReclaims: null
maxRemovals: null

# Each replica's cache of base images. A download that would pass 95% of it fails.
dataSizeLimit: 20Gi

# Lets a HyperConverged run its stack on this cluster, and not only on imported ones.
localVirtualization: true

# The image in which OpenStack generators run as Jobs, and the folder of the templates in it.
openstack:
  image: ""
  templates: ""
  # Lets the hub make Jobs in every namespace. No generator runs without it.
  jobs: true

# Subjects, as in a ClusterRoleBinding, who get a role in every namespace.
users:
  admin: []
  approver: []
  viewer: []

serviceMonitor:
  enabled: false
  labels: {}

# Further flags of "rackwake serve", which win over the values above.
extraArgs: []
extraEnv: []
# Further files for the hub, such as a CA that SSL_CERT_DIR names.
extraVolumes: []
extraVolumeMounts: []
resources:
  requests: {cpu: 100m, memory: 256Mi}
  limits: {memory: 2Gi}
# On OpenShift, set runAsUser, runAsGroup and fsGroup to null.
podSecurityContext:
  runAsNonRoot: true
  runAsUser: 65532
  runAsGroup: 65532
  fsGroup: 65532
  seccompProfile: {type: RuntimeDefault}
nodeSelector: {}
tolerations: []
