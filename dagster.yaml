# For `dagster dev` in this folder: it shares its run history with `lorehouse sync`.
storage:
  custom:
    module: pipelines.instance
    class: WorkspaceStorage

telemetry:
  enabled: false
