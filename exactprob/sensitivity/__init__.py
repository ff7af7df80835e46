"""How an answer depends on its inputs."""
