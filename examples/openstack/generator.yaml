# Make the Secret first:
#   kubectl create secret generic git --from-literal=git_url=git@git.example.com:cloud/playbooks.git \
#     --from-file=git_ssh_identity=deploy-key --from-file=git_known_hosts=known_hosts
apiVersion: osp-director.openstack.org/v1beta1
kind: OpenStackConfigGenerator
metadata:
  name: default
spec:
  heatEnvConfigMap: heat-environments
  gitSecret: git
  enableFencing: false
---
# Each key is a Heat environment file. They apply in the order of their names, and the last wins.
apiVersion: v1
kind: ConfigMap
metadata:
  name: heat-environments
data:
  site.yaml: |
    parameter_defaults:
      NtpServer: [192.168.25.1]
