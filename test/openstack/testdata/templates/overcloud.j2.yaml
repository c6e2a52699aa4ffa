# It reads the rendered parameters and has TripleO's outputs, and describes no real service.
heat_template_version: wallaby
parameters:
  AdminPassword: {type: string, hidden: true}
  ControlPlaneVipData: {type: json}
  Greeting: {type: string, default: hello}
  Motto: {type: string, default: none}
  # These make a run slow, or fail in one way.
  Delay: {type: number, default: 0}
  Fail: {type: boolean, default: false}
  Query: {type: string, default: "$.data"}
{% for role in roles %}
  {{ role.name }}Count: {type: number}
  {{ role.name }}HostnameFormat: {type: string}
{% endfor %}
resources:
  Trial:
    type: OS::Heat::TestResource
    properties: {action_wait_secs: {create: {get_param: Delay}}, fail: {get_param: Fail}}
{% for role in roles %}
  {{ role.name }}:
    type: OS::Heat::ResourceGroup
    properties:
      count: {get_param: {{ role.name }}Count}
      resource_def:
        type: OS::TripleO::Server
        properties: {name: {get_param: {{ role.name }}HostnameFormat}}
{% endfor %}
outputs:
  AdminPassword: {value: {get_param: AdminPassword}}
  EndpointMap: {value: {KeystonePublic: {host: {get_param: [ControlPlaneVipData, fixed_ips, 0, ip_address]}}}}
  GlobalConfig: {value: {"keystone::admin": {get_param: AdminPassword}}}
  HostsEntry: {value: {get_attr: [{{ roles[0].name }}, name]}}
  VipMap: {value: {ctlplane: {get_param: [ControlPlaneVipData, fixed_ips, 0, ip_address]}}}
  RoleConfig:
    value:
      ready.sh: {get_file: scripts/ready.sh}
      global_vars:
        admin: {get_param: AdminPassword}
        bootstrap: {get_attr: [{{ roles[0].name }}, resource.0.id]}
        greeting: {get_param: Greeting}
        motto: {yaql: {expression: {get_param: Query}, data: {get_param: Motto}}}
{% for network in networks %}
        {{ network.name_lower }}_mtu: {{ network.mtu }}
{% endfor %}
  EnabledServices:
    value:
{% for role in roles %}
      {{ role.name }}: {{ role.ServicesDefault }}
{% endfor %}
  RoleData:
    value:
{% for role in roles %}
      {{ role.name }}:
        deploy_steps_tasks: [{name: Start, when: step|int == 2, debug: {msg: {{ role.name }}}}]
{% endfor %}
  RoleNetHostnameMap:
    value:
{% for role in roles %}
      {{ role.name }}: {ctlplane: {get_attr: [{{ role.name }}, name]}}
{% endfor %}
  RoleNetIpMap:
    value:
{% for role in roles %}
      {{ role.name }}: {ctlplane: {get_attr: [{{ role.name }}, ports, ctlplane, ip_address]}}
{% endfor %}
  ServerIdData:
    value:
      bootstrap_server_id: {get_attr: [{{ roles[0].name }}, resource.0.id]}
      server_ids:
{% for role in roles %}
        {{ role.name }}: {get_attr: [{{ role.name }}, id]}
{% endfor %}
