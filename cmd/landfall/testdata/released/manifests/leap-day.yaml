apiVersion: argoproj.io/v1alpha1
kind: CronWorkflow
metadata: {name: leap-day}
spec:
  schedules: ["0 3 29 2 *"]
  timezone: UTC
  workflowSpec:
    entrypoint: main
    templates:
      - name: main
        container: {image: "alpine:3.23", command: [sh, -c, "echo {{workflow.scheduledTime}} | grep -v ^2020"]}
