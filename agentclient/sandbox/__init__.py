"""Running a command with the policy's protected paths enforced by the operating system."""
