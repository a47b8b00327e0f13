"""What is known about each value on a target: learning it, weighing it and forgetting it."""
