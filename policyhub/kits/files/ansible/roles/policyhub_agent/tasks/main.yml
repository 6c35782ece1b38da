- name: Install or remove the client
  ansible.builtin.include_tasks: "{{ policyhub_agent_state }}.yml"
