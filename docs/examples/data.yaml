# A data template lists what a step has stored, and a loop goes over part of the list.
apiVersion: argoproj.io/v1alpha1
kind: Workflow
metadata:
  generateName: data-
spec:
  entrypoint: main
  artifactGC: {strategy: OnWorkflowCompletion}
  templates:
  - name: main
    steps:
    - - {name: write, template: write}
    - - {name: find, template: find}
    - - name: read
        template: read
        withParam: "{{steps.find.outputs.result}}"
        arguments:
          artifacts:
          - {name: page, landfall: {key: "{{item}}"}}

  - name: write
    script:
      image: alpine:3.23
      command: [sh]
      source: |
        mkdir -p /tmp/outputs/logbook && cd /tmp/outputs/logbook
        echo "wind south-west, 4" > monday.log
        echo "buy rope" > notes.txt
    outputs:
      artifacts:
      - name: logbook
        path: /tmp/outputs/logbook
        archive: {none: {}}
        landfall: {key: "{{workflow.name}}/logbook"}

  - name: find
    data:
      source:
        artifactPaths:
          name: logbook
          landfall: {key: "{{workflow.name}}/logbook"}
      transformation:
      - expression: 'filter(data, {# endsWith ".log"})'

  - name: read
    inputs:
      artifacts:
      - {name: page, path: /tmp/logbook-page}
    container:
      image: alpine:3.23
      command: [cat, /tmp/logbook-page]
