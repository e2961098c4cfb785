# A WorkflowTemplate is a library of templates. `landfall run` takes it from the file; on a server,
# store it first with `landfall apply`.
apiVersion: argoproj.io/v1alpha1
kind: WorkflowTemplate
metadata:
  name: signals
spec:
  templates:
    - name: send
      inputs:
        parameters:
          - name: message
      container:
        image: alpine:3.23
        command: [echo, "{{workflow.parameters.ship}} signals: {{inputs.parameters.message}}"]
---
apiVersion: argoproj.io/v1alpha1
kind: Workflow
metadata:
  generateName: templates-
spec:
  entrypoint: voyage
  arguments:
    parameters:
      - {name: ship, value: Tern}
  # These defaults also apply to templates from the library.
  templateDefaults:
    timeout: 5m
  templates:
    - name: voyage
      steps:
        - - name: signal
            templateRef: {name: signals, template: send}
            arguments:
              parameters:
                - {name: message, value: "{{item}}"}
            withItems: [all is well, homeward bound]
