policyhub_agent_state: present
policyhub_agent_format: "{{ 'deb' if ansible_facts['os_family'] == 'Debian' else 'rpm' }}"
policyhub_agent_file: /var/cache/policyhub-agent.{{ policyhub_agent_format }}
