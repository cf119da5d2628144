"""From steps to a panel with its inputs."""
