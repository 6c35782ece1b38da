from agentclient.cli.main import main

main()
