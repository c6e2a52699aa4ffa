image: {pullSecrets: [{name: registry}]}
agentImage: registry.example.com/rackwake-agent:1
service: {port: 443, httpPort: 8080, annotations: {example.com/pool: edge}}
adminHosts: [rackwake.example.com]
tls: {secretName: hub-tls, caKey: ca.crt}
records: {store: s3://logs/hub, s3Endpoint: "https://s3.example.com", secretName: s3}
maxInstalls: 1000000
maxReclaims: 0
maxRemovals: 3
openstack: {image: "registry.example.com/rackwake-heat:1", templates: /templates}
localVirtualization: false
extraArgs: [--log-level=debug]
extraEnv: [{name: NO_PROXY, value: "*"}]
nodeSelector: {role: infra}
tolerations: [{operator: Exists}]
