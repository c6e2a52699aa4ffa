resource_registry:
  OS::TripleO::Server: OS::Heat::None
