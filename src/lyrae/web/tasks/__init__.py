"""The long jobs. Each module has `run(workspace, **arguments)`, which a worker process calls."""
