- name: Controller
  ServicesDefault: [keystone]
- name: Compute
  ServicesDefault: [nova_compute]
- name: CephStorage
  ServicesDefault: [ceph_osd]
