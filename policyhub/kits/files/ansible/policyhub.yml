- name: Deploy the policyhub client
  hosts: all
  become: true
  roles: [policyhub_agent]
