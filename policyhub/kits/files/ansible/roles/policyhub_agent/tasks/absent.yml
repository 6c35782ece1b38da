- name: Remove the package, which restores the agents' files
  ansible.builtin.package: {name: policyhub-agent, state: absent}

- name: Remove the settings and the package's file
  ansible.builtin.file: {path: "{{ item }}", state: absent}
  loop: [/etc/policyhub/config.json, "{{ policyhub_agent_file }}"]
