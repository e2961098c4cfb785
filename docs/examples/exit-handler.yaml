# The exit handler runs whether or not the workflow succeeds. Try Ctrl-C while it waits:
#   landfall run docs/examples/exit-handler.yaml -p seconds=60
apiVersion: argoproj.io/v1alpha1
kind: Workflow
metadata:
  generateName: exit-handler-
spec:
  entrypoint: survey
  onExit: weigh-anchor
  arguments:
    parameters:
      - {name: seconds, value: "1"}
  templates:
    - name: survey
      container:
        image: alpine:3.23
        command: [sh, -c, 'echo "at anchor for $1 s"; sleep "$1"', sh, "{{workflow.parameters.seconds}}"]

    - name: weigh-anchor
      container:
        image: alpine:3.23
        command: [echo, "anchor up; the survey has {{workflow.status}}"]
