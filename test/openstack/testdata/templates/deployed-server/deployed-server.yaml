heat_template_version: wallaby
parameters:
  name: {type: string}
  HostnameMap: {type: json}
  NodePortMap: {type: json}
resources:
  host:
    type: OS::Heat::Value
    properties:
      value: {get_param: [HostnameMap, {get_param: name}]}
  # Random on each run, as a real server's ID is.
  id:
    type: OS::Heat::RandomString
    properties: {length: 32, character_classes: [{class: lowercase}]}
outputs:
  id: {value: {get_attr: [id, value]}}
  name: {value: {get_attr: [host, value]}}
  ports: {value: {get_param: [NodePortMap, {get_attr: [host, value]}]}}
