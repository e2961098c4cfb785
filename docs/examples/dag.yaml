# A DAG. Each task starts as soon as the condition in its `depends` is true.
apiVersion: argoproj.io/v1alpha1
kind: Workflow
metadata:
  generateName: dag-
spec:
  entrypoint: release
  templates:
    - name: release
      dag:
        tasks:
          - {name: compile, template: stage}
          - {name: manual, template: stage}
          - {name: unit-tests, template: stage, depends: compile}
          - {name: package, template: stage, depends: compile && manual}
          - {name: publish, template: stage, depends: unit-tests && package}
          # This one is omitted, because nothing fails.
          - {name: withdraw, template: stage, depends: publish.Failed}

    - name: stage
      container:
        image: alpine:3.23
        command: [echo, "finished {{node.name}}"]
